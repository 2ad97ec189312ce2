"""How a library declares the operators that compute an operator's gradient."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from opcore._errors import NetError

if TYPE_CHECKING:
    from opcore.proto import OperatorDef

_BLOB = r"(?:x|y|dy)(?:\d+|\*)"
_RESULT = r"dx(?:\d+|\*)"
_FORMULA = re.compile(rf"(\w+)\(((?:{_BLOB},?)*)\)->((?:{_RESULT},?)+)")


class GradientSlice(NamedTuple):
    """A sparse gradient: the names of the blobs that hold row indices, and those rows."""

    indices: Any
    values: Any


class Backward:
    """What a gradient rule reads and fills in. Blobs are named by strings.

    `x` and `y` are the forward operator's inputs and outputs. `output_gradients` and
    `input_gradients` hold a name, a `GradientSlice` or None for each of them.
    """

    def __init__(
        self, forward: "OperatorDef", output_gradients: Sequence[str | GradientSlice | None]
    ) -> None:
        from opcore.proto import argument_value

        self.forward = forward
        self.x: list[str] = list(forward.input)
        self.y: list[str] = list(forward.output)
        self.arguments: dict[str, Any] = {a.name: argument_value(a) for a in forward.arg}
        self.output_gradients = list(output_gradients)
        self.input_gradients: list[str | GradientSlice | None] = [None] * len(self.x)
        self.operators: list[OperatorDef] = []

    def dy(self, index: int) -> str:
        """The dense gradient of an output."""
        found = self.output_gradients[index]
        if not isinstance(found, str):
            problem = "none" if found is None else "a sparse one"
            raise NetError(
                f"the gradient of {self.forward.type} needs a dense gradient of its output "
                f"{self.y[index]!r}, and there is {problem}"
            )
        return found

    def dx(self, index: int) -> str:
        """Give an input a dense gradient under the usual name, and return that name."""
        name = self.input_gradients[index] = f"{self.x[index]}_grad"
        return name

    def add(
        self,
        type: str,
        inputs: Sequence[str],
        outputs: Sequence[str],
        /,
        *,
        inherit_arguments: bool = True,
        **arguments: Any,
    ) -> "OperatorDef":
        """Add an operator, with the forward one's device, engine, domain and arguments."""
        from opcore.proto import OperatorDef, make_argument

        added = OperatorDef(type=type, name="", input=inputs, output=outputs, is_gradient_op=True)
        added.arg.extend(make_argument(name, value) for name, value in arguments.items())
        if inherit_arguments:
            added.arg.extend(a for a in self.forward.arg if a.name not in arguments)
        if self.forward.HasField("device_option"):
            added.device_option.CopyFrom(self.forward.device_option)
        for field in ("engine", "domain", "op_version"):
            if self.forward.HasField(field):
                setattr(added, field, getattr(self.forward, field))
        self.operators.append(added)
        return added


# A function that fills in a Backward, or a formula such as "ReluGradient(y0, dy0) -> dx0".
GradientRule: TypeAlias = Callable[[Backward], None] | str


@dataclass(frozen=True, eq=False)
class Gradient:
    """The gradient rule of the operator `name`."""

    name: str
    rule: Callable[[Backward], None]
    overrides: bool = False
    domain: str = ""

    def __call__(self, backward: Backward) -> None:
        self.rule(backward)


def gradient(
    name: str, /, *, overrides: bool = False, domain: str = ""
) -> Callable[[GradientRule], Gradient]:
    """Declare a function to be the gradient rule of the operator `name`, in all its versions."""
    if not isinstance(domain, str):
        raise TypeError(f"the gradient of {name!r}: domain must be a string, not {domain!r}")
    return lambda rule: Gradient(
        name, _compile(name, rule) if isinstance(rule, str) else rule, overrides, domain
    )


def no_gradient(backward: Backward) -> None:
    """The rule of an operator through which, on purpose, no gradient flows."""


def _compile(name: str, formula: str) -> Callable[[Backward], None]:
    match = _FORMULA.fullmatch(formula.replace(" ", ""))
    if match is None:
        form = "SomeGradient(x0, y0, dy0) -> dx0"
        raise ValueError(f"the gradient of {name!r}, {formula!r}, is not of the form {form!r}")
    gradient_type, inputs, outputs = match.groups()

    def rule(backward: Backward) -> None:
        backward.add(gradient_type, _blobs(backward, inputs), _blobs(backward, outputs))

    return rule


def _blobs(backward: Backward, terms: str) -> list[str]:
    readers: dict[str, Callable[[int], str]] = {
        "x": backward.x.__getitem__,
        "y": backward.y.__getitem__,
        "dx": backward.dx,
        "dy": backward.dy,
    }
    names: list[str] = []
    for kind, index in re.findall(r"(d?[xy])(\d+|\*)", terms):
        present = range(len(backward.x if "x" in kind else backward.y))
        # An index past the end names an optional blob that this operator does not have.
        names += [readers[kind](i) for i in present if index in ("*", str(i))]
    return names
