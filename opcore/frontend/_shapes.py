"""Shape and type inference, by kernels' rules and by trial.

Where no rule answers, an operator that is free of side effects is run, alone, in a scratch
workspace. A blob whose values are unknown has two different stand-ins, and a shape that is not the
same for both is left out. That can miss a dependence on values, so an unknown input that the kernel
lists in `sized_by` shows it nothing but its type.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from opcore._errors import NetError
from opcore._misuse import explains_misuse
from opcore.compiler._arguments import parse_arguments
from opcore.frontend._blob_reference import full_name
from opcore.frontend._foreign_arrays import OpaqueArray, SealedArray
from opcore.graph._types import TensorType
from opcore.graph._uses import alias_groups, find_kernel, uses
from opcore.proto import NetDef, OperatorDef
from opcore.registry._kernel import Kernel, has_pair
from opcore.registry._registry import Registry
from opcore.runtime._workspace import Workspace, definition_of

_Array: TypeAlias = NDArray[Any]
# A blob in each of the two trials. It is one array twice if its values are known.
_Trials: TypeAlias = tuple[_Array, _Array]


@explains_misuse
def infer_shapes(
    nets: Iterable[Any],
    shapes: Mapping[Any, Sequence[int]] | None = None,
    dtypes: Mapping[Any, DTypeLike] | None = None,
    *,
    workspace: Workspace | None = None,
) -> dict[str, TensorType]:
    """The shape and dtype that each blob would have after the nets ran in turn, where known.

    Inputs are the tensors of `workspace`, which is left untouched, and those that `shapes`
    describes. The latter are float32 unless `dtypes` says otherwise.
    """
    workspace = workspace or Workspace()
    registry = workspace.registry
    operators = [operator for net in nets for operator in _operators_of(net)]
    arrays = _given_arrays(workspace, shapes or {}, dtypes or {})
    found = {name: type_of(first) for name, (first, _) in arrays.items()}
    all_uses = [uses(operator, lambda op: find_kernel(op, registry)) for operator in operators]
    groups = alias_groups(pair for each in all_uses for pair in each.aliases)
    aliases_of = {name: group for group in groups for name in group}
    last_reader = {name: index for index, op in enumerate(operators) for name in op.input}
    for index, (operator, used) in enumerate(zip(operators, all_uses, strict=True)):
        kernel = find_kernel(operator, registry)
        results = _infer(operator, kernel, arrays, found, registry) if kernel else {}
        for name in used.writes:
            # A write to memory that exists already may change the values under its other names.
            for alias in arrays.keys() & aliases_of.get(name, ()) if name in found else ():
                arrays[alias] = _stand_ins(*found[alias])
            if name in results:
                arrays[name], found[name] = results[name], type_of(results[name][0])
            else:
                arrays.pop(name, None)
                found.pop(name, None)
        for name in (*operator.input, *operator.output):
            if last_reader.get(name, -1) <= index:
                arrays.pop(name, None)
    return found


def type_of(array: _Array) -> TensorType:
    return TensorType(array.shape, array.dtype)


def types_by_rule(
    operator: OperatorDef, kernel: Kernel[..., Any], types: Mapping[str, TensorType]
) -> dict[str, TensorType]:
    """The types of those outputs that the kernel's `shape` rule can tell from the given ones."""
    if kernel.shape is None:
        return {}
    names = list(operator.input)
    # An output that is updated stands for its input, where the definition leaves that out.
    names += [y for o, y in enumerate(operator.output) if has_pair(kernel.updates, len(names), o)]
    try:
        arguments = parse_arguments(operator, kernel.signature, lambda warning: None)
        answers = kernel.shape([types.get(name) for name in names], arguments)
        return {
            name: TensorType(tuple(answer.shape), np.dtype(answer.dtype))
            for name, answer in zip(operator.output, answers, strict=False)
            if name and answer is not None
        }
    except Exception:
        return {}


def _operators_of(net: Any) -> Sequence[OperatorDef]:
    definition = definition_of(net)
    if not isinstance(definition, NetDef):
        raise NetError(f"a net is a Net or a NetDef, not {type(net).__name__}")
    return definition.op


def _given_arrays(
    workspace: Workspace, shapes: Mapping[Any, Sequence[int]], dtypes: Mapping[Any, DTypeLike]
) -> dict[str, _Trials]:
    arrays: dict[str, _Trials] = {}
    for name, blob in workspace.blobs.items():
        value = blob.value if blob.is_empty or isinstance(blob.value, np.ndarray) else blob.fetch()
        if isinstance(value, np.ndarray):
            arrays[name] = value, value
    named_dtypes = {full_name(blob): dtype for blob, dtype in dtypes.items()}
    for key, shape in shapes.items():
        name = full_name(key)
        if not all(isinstance(size, int | np.integer) and size >= 0 for size in shape):
            raise NetError(f"{list(shape)} is not a possible shape for blob {name!r}")
        arrays[name] = _stand_ins(tuple(shape), np.dtype(named_dtypes.get(name, np.float32)))
    return arrays


def _stand_ins(shape: tuple[int, ...], dtype: np.dtype[Any]) -> _Trials:
    """Values that most operators take: small indices and labels, and probabilities."""
    if 0 in shape:
        empty = np.empty(shape, object if dtype.kind in "SU" else dtype)
        return empty, empty
    if dtype.kind == "f":
        varied = 0.1 + 0.8 * np.random.default_rng(0).random(shape, np.float32)
        return np.full(shape, 0.5, dtype), np.asarray(varied, dtype)
    pair = np.array([b"", b"a"], object) if dtype.kind in "OSU" else np.array([0, 1], dtype)
    varied = np.full(shape, pair[1], pair.dtype)
    if varied.size > 1:
        varied.flat[0] = pair[0]
    return np.full(shape, pair[0], pair.dtype), varied


def _unknown(inputs: Mapping[str, _Trials]) -> set[str]:
    return {name for name, (first, second) in inputs.items() if first is not second}


def _infer(
    operator: OperatorDef,
    kernel: Kernel[..., Any],
    arrays: Mapping[str, _Trials],
    types: Mapping[str, TensorType],
    registry: Registry,
) -> dict[str, _Trials]:
    ruled = types_by_rule(operator, kernel, types)
    names = [name for name in operator.input if name]
    results: dict[str, _Trials] = {}
    if (kernel.pure or kernel.random) and all(name in arrays for name in names):
        inputs = {name: arrays[name] for name in names}
        # With known inputs it runs even so, since a later shape may depend on its values.
        if not _unknown(inputs) or not ruled.keys() >= set(operator.output) - {""}:
            results = _by_trial(operator, kernel, inputs, registry)
    for name, ruled_type in ruled.items():
        if name not in results or type_of(results[name][0]) != ruled_type:
            results[name] = _stand_ins(*ruled_type)
    return results


def _by_trial(
    operator: OperatorDef, kernel: Kernel[..., Any], given: dict[str, _Trials], registry: Registry
) -> dict[str, _Trials]:
    unknown = _unknown(given)
    opaque = {
        name: OpaqueArray(given[name][0])
        for position, name in enumerate(operator.input)
        if position in kernel.sized_by and name in unknown
    }

    def run(inputs: Mapping[str, _Trials], trial: int, is_sealed: bool = False) -> dict[str, Any]:
        values: dict[str, Any] = {
            name: trials[trial].copy() if name in operator.output else trials[trial]
            for name, trials in inputs.items()
        }
        sealed = {name: SealedArray(values[name]) for name in unknown if is_sealed}
        return _try(operator, values | sealed | opaque, trial, registry)

    for inputs in _guesses(given):
        first = run(inputs, 0)
        second = run(inputs, 1) if first and (unknown or not kernel.pure) else first
        if first and second:
            break
    else:
        return {}
    same = [name for name in first if name in second]
    same = [name for name in same if type_of(first[name]) == type_of(second[name])]
    # Values that agree may do so by chance. They are known if sealed inputs give them too.
    if kernel.pure and unknown and any(np.array_equal(first[n], second[n]) for n in same):
        second |= {name: first[name] for name in run(inputs, 0, is_sealed=True) if name in first}
    return {name: (first[name], second[name]) for name in same}


def _guesses(inputs: dict[str, _Trials]) -> Iterator[dict[str, _Trials]]:
    """The inputs, and then with an unknown integer vector as the lengths of another's segments."""
    yield inputs
    totals = dict.fromkeys(len(first) for first, _ in inputs.values() if first.ndim)
    for name, (first, second) in reversed(inputs.items()):
        if first is not second and first.ndim == 1 and first.size and first.dtype.kind == "i":
            for total in totals:
                lumped, spread = np.zeros_like(first), np.full_like(first, total // first.size)
                lumped[0] = total
                spread[-1] += total % first.size
                yield inputs | {name: (lumped, spread)}


def _try(
    operator: OperatorDef, inputs: Mapping[str, Any], seed: int, registry: Registry
) -> dict[str, _Array]:
    """The NumPy arrays that the operator writes on the CPU; nothing if it refuses these inputs."""
    scratch = Workspace(registry=registry)
    for name, value in inputs.items():
        scratch.create_blob(name).value = value
    net = NetDef(name="shape inference", op=[operator])
    net.op[0].ClearField("device_option")
    net.op[0].device_option.random_seed = seed
    try:
        scratch.run(net, enable_profiling=False)
    except Exception:
        return {}
    values = {name: scratch.blobs[name].value for name in operator.output if name}
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
