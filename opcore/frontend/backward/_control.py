"""Gradients through `If`, `While` and `Do`.

Each net of such an operator is a *block*, which is differentiated like any list of operators. The
operator is given `RecordValues` operators, which append to a *tape*: which blocks ran, and the
values that their gradients need. One `ControlGradient` then goes through the tape from its end.
So a block may run any number of times, and may overwrite its blobs.

Within a block's gradient each value has a name of its own: first `x`, then `x@1` and so on. The
gradient of `x` as the block leaves it is `@after/x`, and as the block finds it `@before/x`.
"""

import copy
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from opcore._errors import NetError
from opcore.frontend._aliases import stops_gradient, uses_through_aliases
from opcore.frontend.backward._pass import BackwardPass
from opcore.frontend.backward._rules import GradientName, Rules
from opcore.graph._uses import all_operators, boundary, find_kernel, uses
from opcore.proto import NetDef, OperatorDef, make_argument
from opcore.registry._gradient import Backward

# The arguments that hold each operator's blocks.
_BLOCKS = {"If": ("then_net", "else_net"), "While": ("cond_net", "loop_net"), "Do": ("net",)}


class _Control(NamedTuple):
    operator: OperatorDef
    tape: str
    # What its blocks call each of its outline's inputs, and each output but the tape.
    inputs: list[str]
    outputs: list[str]


class _Block(NamedTuple):
    """A block's gradient."""

    net: NetDef
    # The blobs that have a gradient where the block starts.
    reached: set[str]
    # The block's operators, and the blobs to record under each key after so many of them.
    forward: list[OperatorDef]
    records: dict[int, dict[str, str]]


class Differentiation:
    """The backward pass of a list of operators, some of which may hold blocks."""

    def __init__(self, operators: Sequence[OperatorDef], rules: Rules, taken: set[str]) -> None:
        """`taken` has the names that are in use around these operators."""
        self._operators, self._rules, self._taken = operators, rules, taken
        self._controls: dict[str, _Control] = {}
        self._changes: list[tuple[OperatorDef, OperatorDef]] = []
        self._outlines = [self._outline(operator) for operator in operators]

    def build(
        self, ys: Mapping[str, GradientName | None], skipped: int, locate: Callable[[int], str]
    ) -> tuple[list[OperatorDef], dict[str, GradientName]]:
        backward = BackwardPass(self._operators, self._outlines, skipped, self._apply, locate)
        return self._committed(backward.build(ys))

    def _committed(
        self, result: tuple[list[OperatorDef], dict[str, GradientName]]
    ) -> tuple[list[OperatorDef], dict[str, GradientName]]:
        """Operators are changed last of all, so that a refusal leaves them as they were."""
        for operator, recording in self._changes:
            operator.CopyFrom(recording)
        return result

    def _outline(self, operator: OperatorDef) -> OperatorDef:
        """A stand-in with no nets, which lists all that the operator uses, and its tape.

        What it writes is an input too, since the old value stays if no block that runs writes it.
        """
        if operator.type not in _BLOCKS or operator.domain or self._rules.has_rule(operator.type):
            return operator
        for each in all_operators(self._operators if not self._controls else ()):
            self._taken.update(each.input, each.output)
        used = uses(operator)
        inputs = list(dict.fromkeys([*used.reads, *used.writes]))
        outputs = list(dict.fromkeys(used.writes))
        tapes = (f"{(outputs or inputs or [''])[0]}_tape_{n}" for n in itertools.count())
        tape = next(name for name in tapes if name not in self._taken)
        self._taken.add(tape)
        inner = {outer: name for name, outer in _bindings(operator).items()}
        inside = ([inner.get(name, name) for name in names] for names in (inputs, outputs))
        self._controls[tape] = _Control(operator, tape, *inside)
        return OperatorDef(
            type=operator.type,
            name=tape,
            input=inputs,
            output=[*outputs, tape],
            device_option=operator.device_option,
        )

    def _apply(self, outline: OperatorDef, gradients: Sequence[GradientName | None]) -> Backward:
        control = self._controls.get(outline.name) if outline.type in _BLOCKS else None
        if control is None:
            return self._rules.apply(outline, gradients)
        operator, backward = control.operator, Backward(outline, gradients)
        if operator.is_gradient_op or any(
            argument.name == "reuse_workspace" and argument.i for argument in operator.arg
        ):
            raise NetError("a Do that continues an earlier run has no gradient")
        given = {name: backward.dy(i) for i, name in enumerate(control.outputs) if gradients[i]}
        blocks, reached = self._blocks(operator, set(given))
        wanted = {name: backward.dx(i) for i, name in enumerate(control.inputs) if name in reached}
        if wanted:
            self._changes.append((operator, _recording(control, blocks, wanted)))
            backward.add(
                "ControlGradient",
                [backward.y[-1], *given.values()],
                list(wanted.values()),
                nets=[block.net for block in blocks],
                wanted=list(wanted),
                given=list(given),
            )
        return backward

    def _blocks(self, operator: OperatorDef, active: set[str]) -> tuple[list[_Block], set[str]]:
        """Its blocks' gradients, and the blobs with a gradient before it, given those after it."""
        nets = [_net_of(operator, name) for name in _BLOCKS[operator.type]]

        def through(net: NetDef, active: set[str]) -> _Block:
            inner = Differentiation(copy.deepcopy(net).op[:], self._rules, set(self._taken))
            return inner.as_block(net, active, repeats=operator.type == "While")

        if operator.type != "While":
            blocks = [through(net, active) for net in nets]
            return blocks, {name for block in blocks for name in block.reached}
        # Each further round may carry a gradient to more blobs.
        while True:
            test = through(nets[0], active)
            body = through(nets[1], test.reached)
            if body.reached <= active:
                return [test, body], test.reached
            active = active | body.reached

    def as_block(self, net: NetDef, active: set[str], repeats: bool) -> _Block:
        """The gradient of these operators, which are a copy of `net`'s, by the blobs `active`."""

        def locate(position: int) -> str:
            return f"net {net.name!r}, operator {position}, {net.op[position].type}"

        for position, used in enumerate(uses_through_aliases(self._operators)):
            for name in sorted(set(used.writes).difference(self._outlines[position].output)):
                raise NetError(
                    f"no gradient can pass {locate(position)}, which overwrites {name!r} through "
                    "an alias or an inner net",
                    hint="Give that write a name of its own.",
                )
        operators, origins, last = _single_assignments(self._outlines)
        written = {name for name, key in last.items() if origins[key][0]}
        seeds = {last[name]: f"@after/{name}" for name in sorted(active & written)}
        backward = BackwardPass(operators, operators, 0, self._apply, locate)
        added, gradients = self._committed(backward.build(seeds))
        results = {key: each for key, each in gradients.items() if origins[key][0] == 0}
        for name, result in results.items():
            # A sparse gradient is made dense, as which block runs must not decide its kind.
            inputs = [result] if isinstance(result, str) else [*result, name]
            kind = "Copy" if isinstance(result, str) else "SparseToDense"
            added.append(OperatorDef(type=kind, input=inputs, output=[f"@before/{name}"]))
        needed = [key for key in boundary(added).needed if key in origins]
        records: dict[int, dict[str, str]] = {0: {}}
        for key in needed:
            records.setdefault(origins[key][0], {})[key] = origins[key][1]
        if repeats:
            # For the shape of its zeros, in a round where a blob has no gradient.
            ends = records.setdefault(len(operators), {})
            ends.update({seed: origins[key][1] for key, seed in seeds.items()})
        gradient = NetDef(name=f"{net.name}_grad", op=added, device_option=net.device_option)
        gradient.external_input.extend([*needed, *seeds.values()])
        gradient.external_output.extend(f"@before/{name}" for name in results)
        return _Block(gradient, (active - written).union(results), list(self._operators), records)


def _single_assignments(
    operators: Sequence[OperatorDef],
) -> tuple[list[OperatorDef], dict[str, tuple[int, str]], dict[str, str]]:
    """Copies in which each value has a name of its own, its key.

    Also, for each key, after how many operators which blob holds it; and each blob's last key.
    """
    renamed, origins, last = [], {}, {}
    versions: Counter[str] = Counter()

    def new_key(name: str, count: int) -> str:
        key = last[name] = f"{name}@{versions[name]}" if versions[name] else name
        versions[name] += 1
        origins[key] = count, name
        return key

    for count, operator in enumerate(operators, 1):
        apart = copy.deepcopy(operator)
        apart.input[:] = [name and (last.get(name) or new_key(name, 0)) for name in operator.input]
        apart.output[:] = [name and new_key(name, count) for name in operator.output]
        if stops_gradient(operator):
            # Its result may be read outside the block. With no writer, no gradient passes it.
            del apart.output[:]
        renamed.append(apart)
    return renamed, origins, last


def _recording(control: _Control, blocks: Sequence[_Block], wanted: Iterable[str]) -> OperatorDef:
    """The operator, changed so that it writes its tape."""
    operator, tape = copy.deepcopy(control.operator), control.tape

    def record(inputs: list[str], blobs: Mapping[str, str], **arguments: Any) -> OperatorDef:
        added = OperatorDef(type="RecordValues", input=inputs, output=[tape])
        # Not as inputs, since a blob that only a skipped block writes may have no value.
        added.control_input.extend(blobs.values())
        arguments |= {"keys": list(blobs)} if blobs else {}
        added.arg.extend(make_argument(name, value) for name, value in arguments.items())
        return added

    # What the operator never changes is recorded once, however often its blocks run.
    constant = {name for block in blocks for name in block.records[0].values()}
    constant = constant.difference(control.outputs)
    start = record([], {name: name for name in sorted(constant.union(wanted))})
    for number, (argument, block) in enumerate(zip(_BLOCKS[operator.type], blocks, strict=True)):
        changing = {key: name for key, name in block.records[0].items() if name not in constant}
        operators = [] if operator.type == "While" else [start]
        operators.append(record([tape], changing, block=number))
        for count, each in enumerate(block.forward, 1):
            operators.append(each)
            if block.records.get(count):
                operators.append(record([tape], block.records[count]))
        net = _net_of(operator, argument, add=True)
        del net.op[:]
        net.op.extend(operators)
        if operator.type == "While" and net.external_input:
            net.external_input.append(tape)
    if operator.type == "While":
        _net_of(operator, "start_net", add=True).op.append(start)
    if operator.type == "Do":
        # Its last output is its scope, and it binds the others by their positions.
        for name in {"inner_blobs", "outer_blobs_idx"} - {each.name for each in operator.arg}:
            operator.arg.add(name=name)
        arguments = {each.name: each for each in operator.arg}
        arguments["inner_blobs"].strings.append(tape.encode())
        arguments["outer_blobs_idx"].ints.append(len(operator.input) + len(operator.output) - 2)
        operator.output.insert(len(operator.output) - 1, tape)
    else:
        operator.output.append(tape)
    return operator


def _net_of(operator: OperatorDef, name: str, add: bool = False) -> NetDef:
    """The net in an argument. One that is left out is empty, and with `add` becomes an argument."""
    for argument in operator.arg:
        if argument.name == name:
            return argument.n
    return operator.arg.add(name=name, n=NetDef(name=name)).n if add else NetDef(name=name)


def _bindings(operator: OperatorDef) -> Mapping[str, str]:
    kernel = find_kernel(operator)
    return kernel.scope(operator) if kernel and kernel.scope else {}
