"""Shape and type inference by trial.

Kernels declare no shape functions, so each operator that is free of side effects is run, alone, in
a scratch workspace. A blob whose values are unknown has two different stand-ins. A shape that is
not the same for both depends on the data, and is left out.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from opcore._errors import NetError, OpcoreError
from opcore.frontend._blob_reference import full_name
from opcore.graph._types import TensorType
from opcore.proto import NetDef, OperatorDef
from opcore.registry._registry import Registry
from opcore.runtime._workspace import Workspace, definition_of

# Not pure, though all that they change is a generator or a count of their own.
_SELF_CONTAINED = frozenset(
    {"Dropout", "GaussianFill", "MSRAFill", "UniformFill", "UniformIntFill", "UniqueUniformFill"}
    | {"SparseToDenseMask", "WeightedSample", "XavierFill"}
)
# These only advance a blob's value. A learning rate, and so every weight, depends on that blob.
_COUNTERS = ("AtomicIter", "Iter")

_Array: TypeAlias = NDArray[Any]
# A blob in each of the two trials. It is one array twice if its values are known.
_Trials: TypeAlias = tuple[_Array, _Array]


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
    operators = [operator for net in nets for operator in _operators_of(net)]
    operators = [operator for operator in operators if operator.type not in _COUNTERS]
    arrays: dict[str, _Trials] = {}
    for name, blob in workspace.blobs.items():
        value = blob.value if blob.is_empty or isinstance(blob.value, np.ndarray) else blob.fetch()
        if isinstance(value, np.ndarray):
            arrays[name] = value, value
    named_dtypes = {full_name(blob): dtype for blob, dtype in (dtypes or {}).items()}
    for key, shape in (shapes or {}).items():
        name = full_name(key)
        if not all(isinstance(size, int | np.integer) and size >= 0 for size in shape):
            raise NetError(f"{list(shape)} is not a possible shape for blob {name!r}")
        arrays[name] = _stand_ins(tuple(shape), np.dtype(named_dtypes.get(name, np.float32)))
    found = {name: _type_of(first) for name, (first, _) in arrays.items()}
    last_reader = {name: index for index, op in enumerate(operators) for name in op.input}
    for index, operator in enumerate(operators):
        results = _infer(operator, arrays, workspace.registry)
        for name in operator.output:
            if name in results:
                arrays[name], found[name] = results[name], _type_of(results[name][0])
            else:
                arrays.pop(name, None)
                found.pop(name, None)
        for name in (*operator.input, *operator.output):
            if last_reader.get(name, -1) <= index:
                arrays.pop(name, None)
    return found


def _operators_of(net: Any) -> Sequence[OperatorDef]:
    definition = definition_of(net)
    if not isinstance(definition, NetDef):
        raise NetError(f"a net is a Net or a NetDef, not {type(net).__name__}")
    return definition.op


def _type_of(array: _Array) -> TensorType:
    return TensorType(array.shape, array.dtype)


def _stand_ins(shape: tuple[int, ...], dtype: np.dtype[Any]) -> _Trials:
    """Values that most operators take: small indices and labels, and probabilities."""
    if dtype.kind == "f":
        varied = 0.1 + 0.8 * np.random.default_rng(0).random(shape, np.float32)
        return np.full(shape, 0.5, dtype), np.asarray(varied, dtype)
    pair = np.array([b"", b"a"], object) if dtype.kind in "OSU" else np.array([0, 1], dtype)
    varied = np.full(shape, pair[1], pair.dtype)
    if varied.size > 1:
        varied.flat[0] = pair[0]
    return np.full(shape, pair[0], pair.dtype), varied


def _infer(
    operator: OperatorDef, arrays: Mapping[str, _Trials], registry: Registry
) -> dict[str, _Trials]:
    if not registry.is_operator(operator.type) or not all(n in arrays for n in operator.input):
        return {}
    try:
        is_pure = registry.kernel(operator.type).pure
    except OpcoreError:
        return {}
    if not is_pure and operator.type not in _SELF_CONTAINED:
        return {}
    for inputs in _guesses({name: arrays[name] for name in operator.input}):
        first = _try(operator, inputs, 0, registry)
        is_known = is_pure and all(one is other for one, other in inputs.values())
        second = first if is_known or not first else _try(operator, inputs, 1, registry)
        if first and second:
            same = [n for n in first if n in second and _type_of(first[n]) == _type_of(second[n])]
            return {name: (first[name], second[name]) for name in same}
    return {}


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
    operator: OperatorDef, inputs: Mapping[str, _Trials], trial: int, registry: Registry
) -> dict[str, _Array]:
    """The tensors that the operator writes on the CPU; nothing if it refuses these inputs."""
    scratch, written = Workspace(registry=registry), set(operator.output)
    for name, trials in inputs.items():
        scratch.create_blob(name).value = trials[trial].copy() if name in written else trials[trial]
    net = NetDef(name="shape inference", op=[operator])
    net.op[0].ClearField("device_option")
    net.op[0].device_option.random_seed = trial
    try:
        scratch.run(net, enable_profiling=False)
    except Exception:
        return {}
    values = {name: scratch.blobs[name].value for name in written}
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
