"""Reverse-mode differentiation of a list of operators.

A name may be written many times, so a gradient belongs to a *version*: a name, with the position of
the operator that wrote it (-1 for an input). Operators are visited last to first. Each rule gives
a share of the gradient to the versions that its operator read, and a version's shares are added up
once its first reader has been visited.

A write inside an inner net or through an alias starts a version like any other. But a rule knows
only the blobs that its operator lists, so a gradient that would have to pass another is refused.
"""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from opcore._errors import NetError, OpcoreError, OpcoreWarning
from opcore.frontend._aliases import stops_gradient, uses_through_aliases
from opcore.frontend._scopes import current
from opcore.frontend.backward._rules import GradientName
from opcore.frontend.backward._sums import Share, add_up
from opcore.frontend.backward._values import GradientValue, Rows, Tape, Value, parts
from opcore.graph._uses import inner_nets
from opcore.proto import OperatorDef, make_argument
from opcore.registry._gradient import Backward, GradientSlice

ApplyRule: TypeAlias = Callable[[OperatorDef, Sequence[GradientName | None]], Backward]
_Version: TypeAlias = tuple[str, int]

# Rules know blobs by name alone. Where two things have one name, a rule sees one of them tagged.
_TAG = re.compile("\0[0-9]+\0")


class _UnusedStop(NetError, ValueError):
    """A ValueError too, which is what Caffe2's programs catch."""


class BackwardPass:
    def __init__(
        self,
        operators: Sequence[OperatorDef],
        outlines: Sequence[OperatorDef],
        skipped: int,
        apply_rule: ApplyRule,
        locate: Callable[[int], str],
    ) -> None:
        """`outlines` has what the rule is shown of each operator, which as a rule is itself."""
        self._locate = locate
        self._operators = outlines
        self._as_written = operators
        self._positions = range(len(operators))[skipped:]
        self._uses = uses_through_aliases(operators)
        self._apply_rule = apply_rule
        self._tape = Tape()
        self._shares: dict[_Version, list[Share]] = {}
        # By name: the gradient of the earliest version that has been reached.
        self._results: dict[str, GradientValue] = {}
        self._last_writer: dict[str, int] = {}
        self._first_reader: dict[_Version, int] = {}
        self._reads: dict[int, list[_Version]] = {}
        self._read_names: set[str] = set()
        for position in self._positions:
            reads = [(name, self._last_writer.get(name, -1)) for name in outlines[position].input]
            self._reads[position] = reads
            for version in reads:
                self._first_reader.setdefault(version, position)
            self._read_names.update(self._uses[position].reads)
            writes = [*self._uses[position].writes, *filter(None, outlines[position].output)]
            self._last_writer.update(dict.fromkeys(writes, position))

    def build(
        self, ys: Mapping[str, GradientName | None]
    ) -> tuple[list[OperatorDef], dict[str, GradientName]]:
        """The gradient operators, and the name of each blob's gradient."""
        for name, given in ys.items():
            self._seed(name, given)
        for position in reversed(self._positions):
            try:
                self._visit(position)
            except OpcoreError as error:
                error.where = error.where or self._locate(position)
                raise
        results = [value for gradient in self._results.values() for value in parts(gradient)]
        operators = self._tape.finish(results, [*self._last_writer, *self._read_names])
        return operators, {name: _named(gradient) for name, gradient in self._results.items()}

    def _seed(self, name: str, given: GradientName | None) -> None:
        tape = self._tape
        version = name, self._last_writer.get(name, -1)
        own: list[Value] = []
        gradient: GradientValue
        if given is None:
            fill = OperatorDef(type="ConstantFill", name="", device_option=current.device)
            fill.arg.append(make_argument("value", 1.0))
            own = tape.append(fill, [tape.existing(name)], [f"{name}_autogen_grad"])
            gradient = own[0]
        elif isinstance(given, str):
            gradient = tape.existing(given)
        else:
            gradient = Rows(*map(tape.existing, given))
        self._give(version, Share(gradient, own, None))

    def _give(self, version: _Version, share: Share) -> None:
        self._shares.setdefault(version, []).append(share)
        self._results[version[0]] = share.gradient

    def _visit(self, position: int) -> None:
        operator = self._operators[position]
        outputs = operator.output[:]
        for name in self._uses[position].writes:
            if name not in outputs and (name, position) in self._shares:
                raise _unlisted_write(operator, name)
        found = [self._shares.get((name, position)) for name in outputs]
        if any(found):
            self._differentiate(position, [each[0].gradient if each else None for each in found])
        elif stops_gradient(operator):
            self._check_stop_is_used(position)
        for version in dict.fromkeys(self._reads[position]):
            shares = self._shares.get(version, ())
            if len(shares) > 1 and self._first_reader[version] == position:
                total = add_up(self._tape, version[0], shares)
                del self._shares[version]
                self._give(version, Share(total, (), operator.device_option))

    def _check_stop_is_used(self, position: int) -> None:
        """A stop whose result is dropped stops nothing, and the net would train all the same."""
        operator = self._operators[position]
        for name in operator.output:
            if name not in operator.input and name not in self._read_names:
                raise _UnusedStop(
                    f"StopGradient's output {name!r} is an orphan: no operator reads it",
                    hint="Use that output, or stop the gradient in place with StopGradient(x, x).",
                )

    def _check_inner_reads(self, position: int) -> None:
        """A rule gives gradients only to the inputs that its operator lists."""
        operator = self._operators[position]
        for name in self._uses[position].reads:
            if name not in operator.input:
                message = f"blob {name!r} would get no gradient from the inner net that reads it"
                hint = f"List it among the inputs of {operator.type}."
                if any(name in each.input or name in each.output for each in self._operators):
                    raise NetError(message, hint=hint)
                # The name may be the inner net's own, with a kernel that declares no scope.
                warnings.warn(f"{message}. {hint}", OpcoreWarning, stacklevel=2)

    def _differentiate(self, position: int, gradients: Sequence[GradientValue | None]) -> None:
        operator, reads = self._operators[position], self._reads[position]
        forward = _with_distinct_blobs(operator)
        visible = dict(zip(forward.input, reads, strict=True))
        writes = [(name, position) for name in operator.output]
        visible.update(zip(forward.output, writes, strict=True))
        values: dict[str, Value] = {}

        def show(value: Value) -> str:
            name = value.name
            if name in visible or values.get(name, value) is not value:
                name += f"\0{len(reads) + len(values)}\0"
            values[name] = value
            return name

        def find(name: str) -> Value:
            if not name:
                return self._tape.existing(name)
            return values.get(name) or self._forward_value(name, visible.get(name))

        shown = [None if each is None else _named(each, show) for each in gradients]
        backward = self._apply_rule(forward, shown)
        if operator.arg and any(backward.input_gradients):
            self._check_inner_reads(position)
        first_write = self._tape.writes
        for added in backward.operators:
            inputs, outputs = [find(name) for name in added.input], added.output[:]
            written = self._tape.append(added, inputs, [_TAG.sub("", name) for name in outputs])
            values.update(zip(outputs, written, strict=True))
        for name in set(operator.output).intersection(self._as_written[position].input):
            self._results.pop(name, None)
        shares = []
        for version, named in zip(reads, backward.input_gradients, strict=True):
            if named is not None:
                gradient = find(named) if isinstance(named, str) else Rows(*map(find, named))
                own = [value for value in parts(gradient) if value.order >= first_write]
                shares.append((version, Share(gradient, own, operator.device_option)))
        # In the order of computing, which decides the share that keeps the plain name.
        for version, share in sorted(shares, key=lambda pair: [v.order for v in pair[1].own]):
            self._give(version, share)

    def _forward_value(self, shown: str, version: _Version | None) -> Value:
        if version is None:
            raise NetError(
                f"its gradient rule reads {_TAG.sub('', shown)!r}, which is not an input or output "
                "of the operator, the gradient of an output, or a blob that the rule wrote"
            )
        name, writer = version
        if not name:
            raise NetError('its gradient needs an output that is written ""', hint="Name it.")
        if self._last_writer.get(name, -1) != writer:
            raise NetError(
                f"the gradient needs blob {name!r}, which is overwritten by "
                f"{self._locate(self._last_writer[name])}",
                hint="Give the later output a name of its own.",
            )
        return self._tape.existing(name)


def _unlisted_write(operator: OperatorDef, name: str) -> NetError:
    if inner_nets(operator):
        return NetError(
            f"no gradient can pass blob {name!r}, which is overwritten by an inner net",
            hint=f"Pass it through StopGradient, or list it among the outputs of {operator.type}.",
        )
    return NetError(
        f"no gradient can pass blob {name!r}, which is overwritten through an alias",
        hint="Give this operator's output a name of its own.",
    )


def _named(
    gradient: GradientValue, name_of: Callable[[Value], str] = lambda value: value.name
) -> GradientName:
    if isinstance(gradient, Rows):
        return GradientSlice(*map(name_of, gradient))
    return name_of(gradient)


def _with_distinct_blobs(operator: OperatorDef) -> OperatorDef:
    """In `Mul(x, x)` each `x` gets its own gradient, and a dropped output is no omitted input."""
    inputs, outputs = operator.input[:], operator.output[:]
    if len(set(inputs)) == len(inputs) and all(outputs):
        return operator
    tagged = OperatorDef()
    tagged.CopyFrom(operator)
    seen = set()
    for index, name in enumerate(inputs):
        if name and name in seen:
            tagged.input[index] = f"{name}\0{index}\0"
        seen.add(name)
    tagged.output[:] = [name or f"\0{index}\0" for index, name in enumerate(outputs)]
    return tagged
