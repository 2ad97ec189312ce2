"""`Net`: a net under construction, with a method for every operator."""

import zlib
from collections.abc import Callable, Sequence
from functools import partial
from types import MethodType
from typing import TYPE_CHECKING, Any

import numpy as np

from opcore._errors import NetError, UnknownOperatorError
from opcore._misuse import explains_misuse
from opcore.frontend._blob_reference import BlobReference, blob_names, full_name
from opcore.frontend._gradients import differentiate
from opcore.frontend._operator_methods import NoSuchOperator, OperatorFunctions, UnlistedOperator
from opcore.frontend._operators import OperatorType, other_fields, split_type
from opcore.frontend._python import PythonSource, python_arguments
from opcore.frontend._scopes import current
from opcore.frontend.net_parts._copies import NetCopies
from opcore.graph._uses import boundary
from opcore.proto import DeviceOption, NetDef, OperatorDef, TensorProto, caffe2_pb2, make_argument
from opcore.registry._gradient import GradientSlice
from opcore.registry._registry import default_registry

if TYPE_CHECKING:
    from opcore.frontend._operator_stubs import OperatorMethods
else:
    OperatorMethods = object


class Net(NetCopies, OperatorMethods):
    """`net.SomeOp(inputs, outputs, **arguments)` appends an operator and returns its outputs.

    A definition is copied, unless `inplace` is set.
    """

    def __init__(self, name_or_proto: str | NetDef = "net", inplace: bool = False) -> None:
        if isinstance(name_or_proto, str):
            definition = NetDef(name="/".join(filter(None, (current.net_prefix, name_or_proto))))
        elif not isinstance(name_or_proto, NetDef):
            raise NetError(
                f"a Net is made from a name or a NetDef, not from {name_or_proto!r:.200}"
            )
        elif inplace:
            definition = name_or_proto
        else:
            definition = NetDef()
            definition.CopyFrom(name_or_proto)
        super().__init__(definition)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name[:1] == "_":
            raise AttributeError(name)
        registry = default_registry()
        providers = registry.providers("operator", name)
        if not providers:
            raise UnlistedOperator(name, registry, self._next_place())
        if function := self._functions.get(name, providers):
            return MethodType(function, self)
        try:
            registry.kernel(name)  # It knows how to say that the library is disabled.
        except UnknownOperatorError as error:
            raise NoSuchOperator(error.args[0], hint=error.hint, where=self._next_place()) from None
        raise AttributeError(name)

    def __repr__(self) -> str:
        from opcore.frontend._display import summary

        return summary(self._net)

    def _repr_html_(self) -> str:
        from opcore.frontend._display import as_html

        return as_html(self._net)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *default_registry().names()]

    def add_operator(
        self,
        operator_type: OperatorType,
        /,
        inputs: Any = (),
        outputs: Any = None,
        **arguments: Any,
    ) -> Any:
        """Like `net.SomeOp`, for a name, `(domain, name)` or `(domain, name, version)`."""
        name, fields = split_type(operator_type)
        domain, version = fields.get("domain") or "", fields.get("op_version") or 0
        if not default_registry().kernel_providers(name, domain, version):
            error = default_registry().missing_operator(name, domain=domain, version=version)
            error.where = self._next_place()
            raise error
        written = self._add(name, inputs, outputs, **arguments)
        self._net.op[-1].MergeFrom(OperatorDef(**fields))
        return written

    def _next_place(self) -> str:
        return f"net {self.Name()!r}, operator {len(self._net.op)}"

    def _net_around(self, definition: NetDef) -> "Net":
        return Net(definition, inplace=True)

    def _add(
        self, operator_type: str, /, inputs: Any = (), outputs: Any = None, **arguments: Any
    ) -> Any:
        """`outputs` may be a count, or None for one, to have names made up."""
        if outputs is None:
            outputs = self.NextName(operator_type)
        elif isinstance(outputs, int):
            outputs = [self.NextName(operator_type, index) for index in range(outputs)]
        reads, writes = blob_names(inputs), blob_names(outputs)
        defined, add = self._defined_names(), self._net.op.add
        if arguments or current.device is not None:
            count = len(self._net.op)
            try:
                add(type=operator_type, input=reads, output=writes, **other_fields(**arguments))
            except (TypeError, ValueError) as error:
                del self._net.op[count:]  # Protobuf leaves a half-filled operator behind.
                raise NetError(
                    f"a field of {operator_type} cannot take its value: {str(error)[:200]}",
                    hint="name, engine and debug_info are strings, random_seed is an integer, "
                    "device_option is a DeviceOption, and arg is a list of Arguments.",
                    where=self._next_place(),
                ) from None
        else:
            add(type=operator_type, input=reads, output=writes, name="")
        self._indexed += 1
        for name in reads:
            if name not in defined and name:
                self._add_external_input(name)
        defined.update(writes)
        if len(writes) == 1:
            return BlobReference(writes[0], self)
        return tuple([BlobReference(name, self) for name in writes]) or None

    _functions = OperatorFunctions(_add)

    def Const(self, array: Any, blob_out: Any = None, dtype: Any = None) -> BlobReference:
        """A blob that holds `array`, as float32 unless it is bool, int32, int64 or strings."""
        fill, arguments = _fill_for(array, dtype)
        blob: BlobReference = self._add(fill, [], 1 if blob_out is None else blob_out, **arguments)
        return blob

    def Python(
        self,
        f: PythonSource,
        grad_f: PythonSource | None = None,
        python_func_type: Callable[[Any], Any] | None = None,
        pass_workspace: bool = False,
        grad_output_indices: Sequence[int] | None = None,
        grad_input_indices: Sequence[int] | None = None,
    ) -> Callable[..., Any]:
        """`net.Python(f)(inputs, outputs)` appends an operator that calls `f(inputs, outputs)`."""
        return partial(
            self._add,
            "Python",
            grad_output_indices=grad_output_indices,
            grad_input_indices=grad_input_indices,
            **python_arguments(f, grad_f, python_func_type, pass_workspace),
        )

    def LogInfo(self, *msg_or_blobs: object) -> None:
        """Print messages, and the values of `BlobReference`s, when the net runs."""
        for each in msg_or_blobs:
            is_blob = isinstance(each, BlobReference)
            self._add("Print", each if is_blob else self.Const(str(each), self.NextName("log")), [])

    def AddArgument(self, arg_name: str, arg_value: Any) -> None:
        """Add an argument of the net itself, such as an executor option."""
        self._net.arg.append(make_argument(arg_name, arg_value))

    @explains_misuse
    def AddGradientOperators(self, ys: Any, skip: int = 0) -> dict[BlobReference, Any]:
        """Append the backward pass, leaving out the first `skip` operators.

        See `GradientRegistry.GetBackwardPass` for `ys` and for the map that is returned.
        """
        operators, gradients = differentiate(self.Proto().op[:], ys, self.Name(), skip)
        # An empty list of external inputs means that the net does not keep one.
        if self._net.external_input:
            # As for any operator, what only an inner net reads is not listed.
            listed = {name for operator in operators for name in operator.input[:]}
            reads = [name for name in boundary(operators).needed if name in listed]
            unknown = [name for name in reads if not self.BlobIsDefined(name)]
            for name in set(map(full_name, ys)).intersection(unknown):
                raise self._undefined(name)
            for name in unknown:
                self._add_external_input(name)
        self.extend_ops(operators)
        return gradients

    def DeduplicateGradientSlices(self, g: GradientSlice, aggregator: str = "sum") -> GradientSlice:
        """A sparse gradient in which the rows of each index are combined, by "sum" or "mean"."""
        if aggregator.lower() not in ("sum", "mean"):
            raise NetError(f"rows are combined by 'sum' or 'mean', not by {aggregator!r}")
        indices, groups = self._add("Unique", g.indices, 2)
        combine = f"UnsortedSegment{aggregator.capitalize()}"
        return GradientSlice(indices, self._add(combine, [g.values, groups], 1))

    def set_rand_seed(
        self, seed: int = 100, sequence_seed: bool = True, seed_on_op_def: bool = False
    ) -> None:
        """Seed the operators so far: with `seed` plus the position, or a hash of each, or alike."""
        if sequence_seed and seed_on_op_def:
            raise NetError("seed_on_op_def needs sequence_seed=False")
        for position, operator in enumerate(self._net.op):
            offset = position if sequence_seed else 0
            if seed_on_op_def:
                operator.device_option.random_seed = 0
                offset = zlib.crc32(operator.SerializeToString(deterministic=True))
            operator.device_option.random_seed = (seed + offset) % 2**32

    @explains_misuse
    def RunAllOnGPU(self, gpu_id: int = 0, use_cudnn: bool = False) -> None:
        """Place the net on a GPU. An operator with a device of its own stays there."""
        gpu = DeviceOption(device_type=caffe2_pb2.PROTO_CUDA, device_id=gpu_id)
        self._net.device_option.MergeFrom(gpu)
        for operator in self._net.op if use_cudnn else ():
            operator.engine = "CUDNN"


def _fill_for(array: Any, dtype: Any) -> tuple[str, dict[str, Any]]:
    if isinstance(array, bool) and dtype is None:
        return "ConstantFill", {"dtype": TensorProto.BOOL, "value": array}
    try:
        values = np.array(array, dtype)
        if values.dtype.kind in "SUO":
            # NumPy's own string types drop trailing zero bytes.
            kind, values = "String", np.array(array, object) if dtype is None else values
        else:
            kind = {"bool": "Bool", "int32": "Int", "int64": "Int64"}.get(values.dtype.name, "")
            values = values if kind else values.astype(np.float32, casting="same_kind")
    except (TypeError, ValueError, OverflowError) as error:
        raise NetError(f"Const cannot hold that value: {error}") from None
    if kind == "String" and not all(isinstance(each, str | bytes) for each in values.flat):
        raise NetError("Const holds numbers of up to 64 bits or strings, and no other objects")
    return f"GivenTensor{kind}Fill", {"shape": values.shape, "values": values}
