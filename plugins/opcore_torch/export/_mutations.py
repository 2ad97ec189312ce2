"""Making writes into tensors safe under passes and parallel runs.

A write that nothing else can see becomes a pure operator. Otherwise every step that makes, views,
reads or writes that memory keeps its place in the program's order.
"""

from collections.abc import Collection, Mapping, Sequence

import torch

from opcore_torch.export._steps import Step
from opcore_torch.export_kernels._encoding import AUTOCAST
from opcore_torch.export_kernels._operators import find_operator

# On operands of one dtype, these give what their in-place forms leave, in the same layout.
_PURE_FORMS = {
    f"aten.{name}_.{overload}": f"aten.{name}.{overload}"
    for overload, names in {
        "Tensor": "add sub mul div",
        "Scalar": "add sub mul div",
        "default": "relu relu6 hardtanh hardswish hardsigmoid leaky_relu elu selu celu silu gelu "
        "mish sigmoid tanh threshold clamp clamp_min clamp_max neg abs exp log sqrt rsqrt "
        "dropout feature_dropout detach squeeze unsqueeze t",
        "dim": "squeeze",
    }.items()
    for name in names.split()
}


def order_writes(
    steps: Sequence[Step], results: Collection[str], dtypes: Mapping[str, torch.dtype]
) -> set[str]:
    """Change or mark the steps. Returns the blobs whose memory is written, directly or by views."""
    last_read = {name: index for index, step in enumerate(steps) for name in step.inputs}
    last_read |= dict.fromkeys(results, len(steps))
    # For each blob, itself and those that it may be a view of.
    bases: dict[str, set[str]] = {}
    # For each blob that a step has made, the last step to read it or any of its views so far.
    needed_until: dict[str, int] = {}
    written: set[str] = set()

    def bases_of(names: Sequence[str]) -> set[str]:
        return {base for name in names for base in bases.get(name, [name])}

    for index, step in enumerate(steps):
        # What no step has made is an input or a weight, which outlives them all.
        targets = bases_of(step.written)
        if targets and all(needed_until.get(base, len(steps)) <= index for base in targets):
            _make_pure(step, dtypes)
        written |= bases_of(step.written)
        for name in filter(None, step.outputs):
            bases[name] = {name} | bases_of(step.viewed)
            needed_until[name] = index
            for base in bases[name] & needed_until.keys():
                needed_until[base] = max(needed_until[base], last_read.get(name, index))
    for step in steps:
        is_assertion = not any(step.outputs)
        touches_writes = not written.isdisjoint(bases_of([*step.inputs, *step.outputs]))
        step.is_ordered = touches_writes or is_assertion or not step.is_pure
    return written


def _make_pure(step: Step, dtypes: Mapping[str, torch.dtype]) -> None:
    operand_dtypes = {dtypes[name] for name in step.inputs if name in dtypes}
    if step.type not in _PURE_FORMS or len(operand_dtypes) > 1 or AUTOCAST in step.arguments:
        return
    operator = find_operator(_PURE_FORMS[step.type])
    # A random one stays, since its pure form may draw its numbers in another order.
    if operator.is_pure(step.arguments):
        # Dropout calls its operand `self` in one form and `input` in the other.
        step.arguments = {operator.positional[0]: step.arguments.pop("self"), **step.arguments}
        step.type, step.is_pure = _PURE_FORMS[step.type], True
        step.written, step.viewed = [], step.blobs_of(operator.viewed())
