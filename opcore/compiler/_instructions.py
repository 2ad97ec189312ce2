"""An operator with all that can be settled about it before there are blobs to bind it to."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from opcore._errors import NetError
from opcore.compiler._arguments import parse_arguments
from opcore.compiler._resolution import Placement
from opcore.proto import OperatorDef
from opcore.registry._kernel import Kernel, has_pair
from opcore.registry._registry import Registry

_NO_ARGUMENTS: Mapping[str, Any] = MappingProxyType({})


class Instruction(NamedTuple):
    definition: OperatorDef
    placement: Placement
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    # The keywords to call the kernel with.
    arguments: Mapping[str, Any]
    # The position in the net as written, which errors give.
    position: int


class Checker:
    """Checks definitions against their kernels. Most of a large net asks the same few questions."""

    def __init__(self, registry: Registry) -> None:
        self._warn = registry.warn_once
        # Kernels that need no argument, each with counts of inputs and outputs that it takes.
        self._sound: set[tuple[Kernel[..., Any], int, int]] = set()

    def instruction(
        self, definition: OperatorDef, placement: Placement, position: int
    ) -> Instruction:
        kernel, arguments = placement.kernel, _NO_ARGUMENTS
        inputs, outputs = tuple(definition.input[:]), tuple(definition.output[:])
        key = kernel, len(inputs), len(outputs)
        if key not in self._sound or definition.arg:
            _check_counts(kernel, inputs, outputs)
            arguments = parse_arguments(definition, kernel.signature, self._warn)
            if not definition.arg:
                self._sound.add(key)
        if "" in inputs:
            _check_omissions(kernel, inputs)
        for name in outputs:
            if kernel.updates or name in inputs:
                _check_in_place(kernel, inputs, outputs)
                break
        # Not through the class's own constructor, which is Python code and takes twice as long.
        return tuple.__new__(
            Instruction, (definition, placement, inputs, outputs, arguments, position)
        )


def _check_counts(kernel: Kernel[..., Any], inputs: Sequence[str], outputs: Sequence[str]) -> None:
    signature = kernel.signature
    if not signature.inputs.admits(len(inputs)):
        names = f" ({', '.join(signature.input_names)})" if signature.input_names else ""
        raise NetError(f"the number of inputs must be {signature.inputs}{names}, not {len(inputs)}")
    if not signature.outputs.admits(len(outputs)):
        raise NetError(f"the number of outputs must be {signature.outputs}, not {len(outputs)}")


def _check_omissions(kernel: Kernel[..., Any], inputs: Sequence[str]) -> None:
    signature = kernel.signature
    if (index := inputs.index("")) < signature.inputs.least:
        raise NetError(f"input {index} ({signature.input_names[index]}) cannot be omitted")


def _check_in_place(
    kernel: Kernel[..., Any], inputs: Sequence[str], outputs: Sequence[str]
) -> None:
    positions: dict[str, list[int]] = {}
    for i, name in enumerate(inputs):
        positions.setdefault(name, []).append(i)
    positions.pop("", None)
    for o, name in enumerate(outputs):
        # A blob that is given as several inputs may be overwritten if any one of them may.
        if name in positions and not any(
            has_pair(kernel.inplace, i, o) or has_pair(kernel.updates, i, o)
            for i in positions[name]
        ):
            raise NetError(
                f"{name!r} cannot be both input {positions[name][0]} and output {o}",
                hint="Give the output another name; this kernel does not declare that `inplace`.",
            )
        for i, updated in enumerate(inputs) if kernel.updates else ():
            if updated != name and has_pair(kernel.updates, i, o):
                raise NetError(
                    f"input {i} is updated in place: output {o} must be {updated!r}, not {name!r}"
                )
