"""A step: one call on its way from a program's graph to an operator of the net."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from opcore.proto import NetDef, OperatorDef, make_argument
from opcore_torch.export_kernels._encoding import DOMAIN, IMPURE, Input, encode, inputs_in


@dataclass
class Step:
    type: str
    # By parameter, with an `Input` for each blob.
    arguments: dict[str, Any]
    # "" stands for a result that is None.
    outputs: list[str]
    # The blobs that it writes into, and those whose memory its outputs may share.
    written: list[str] = field(default_factory=list)
    viewed: list[str] = field(default_factory=list)
    is_pure: bool = True
    # Whether it must keep its place among the other steps of which this is true.
    is_ordered: bool = False
    nets: dict[str, NetDef] = field(default_factory=dict)

    @property
    def inputs(self) -> list[str]:
        return self.blobs_of(self.arguments)

    def blobs_of(self, parameters: Iterable[str]) -> list[str]:
        return [blob for name in parameters for blob in inputs_in(self.arguments.get(name))]


class Names:
    """Gives each blob a name of its own. The first to ask for one gets it unchanged."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {"": 0}

    def new(self, wanted: str) -> str:
        name = wanted
        while name in self._counts:
            self._counts[wanted] += 1
            name = f"{wanted}_{self._counts[wanted]}"
        self._counts[name] = 0
        return name


def call(operator_type: str, source: str, result: str, **arguments: Any) -> Step:
    """A pure step whose first parameter is `self`."""
    return Step(operator_type, {"self": Input(source), **arguments}, [result])


def add_steps(
    net: NetDef, steps: Iterable[Step], names: Names, last: str, renamed: Mapping[str, str]
) -> str:
    """Ordered steps form a chain of control inputs from the blob `last`. Returns its new end.

    A control input also makes the passes leave an operator alone.
    """
    for step in steps:
        definition = OperatorDef(type=step.type, domain=DOMAIN, output=step.outputs)
        if step.nets:
            definition.input.extend(step.inputs)
            definition.arg.extend(make_argument(name, inner) for name, inner in step.nets.items())
        else:
            encode(definition, step.arguments)
            if not step.is_pure:
                definition.engine = IMPURE
        definition.input[:] = [renamed.get(name, name) for name in definition.input]
        if step.is_ordered:
            definition.control_input.extend([last] if last else [])
            if not any(step.outputs):
                definition.output[:1] = [names.new("done")]
            last = next(filter(None, definition.output))
        net.op.append(definition)
    return last
