"""What the arguments of RecurrentNetwork and of its gradient say.

Each state has a *history*: its initial rows, followed by a row for each step. A *link* shows some
rows of a history, or of the input sequence, to the step net under a name of its own. An *alias*
makes the last rows of a history an output.

Copying a net renames an operator's blobs but not the strings among its arguments. So inputs and
outputs are found by position wherever their names do not match.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict

from google.protobuf import text_format

import opcore
from opcore.proto import NetDef, OperatorDef, argument_value

# The functional form allows the names with dots. Those and the other two about Caffe2's executor
# choose how steps overlap on threads, which changes no result.
LoopArguments = TypedDict(
    "LoopArguments",
    {
        "step_net": Any,
        "backward_step_net": Any,
        "timestep": str,
        "recurrent_states": Sequence[str],
        "initial_recurrent_state_ids": Sequence[int],
        "link_internal": Sequence[str],
        "link_external": Sequence[str],
        "link_offset": Sequence[int],
        "link_window": Sequence[int],
        "backward_link_internal": Sequence[str],
        "backward_link_external": Sequence[str],
        "backward_link_offset": Sequence[int],
        "alias_src": Sequence[str],
        "alias_dst": Sequence[str],
        "alias_offset": Sequence[int],
        "param": Sequence[int],
        "param_grads": Sequence[str],
        "outputs_with_grads": Sequence[int],
        "recompute_blobs_on_backward": Sequence[str],
        "enable_rnn_executor": bool,
        "rnn_executor_debug": bool,
        "rnn_executor.num_threads": int,
        "rnn_executor.max_cuda_streams": int,
    },
    total=False,
)


class Link(NamedTuple):
    name: str
    # The position of a state, or None for the input sequence.
    state: int | None
    offset: int
    window: int

    def rows(self, step: int) -> slice:
        return slice(step + self.offset, step + self.offset + self.window)

    def overlaps(self, other: "Link") -> bool:
        """Whether it is another link that shows some of the same rows."""
        mine, theirs = self.rows(0), other.rows(0)
        is_apart = mine.stop <= theirs.start or theirs.stop <= mine.start
        return self != other and self.state == other.state and not is_apart


class Alias(NamedTuple):
    state: int
    offset: int


class Layout:
    """`inputs` and `outputs` are the names of those of the forward operator."""

    def __init__(
        self, arguments: LoopArguments, inputs: Sequence[str], outputs: Sequence[str]
    ) -> None:
        self._arguments: dict[str, Any] = dict(arguments)
        self._inputs = inputs
        states = self._table("recurrent_states", "initial_recurrent_state_ids")
        self.state_names = [name for name, _ in states]
        # Positions among the inputs.
        self.initial_states: list[int] = [position for _, position in states]
        self.parameters = list(arguments.get("param", ()))
        if not all(0 <= each < len(inputs) for each in (*self.initial_states, *self.parameters)):
            raise opcore.NetError(
                f"param and initial_recurrent_state_ids must count among the {len(inputs)} inputs"
            )
        self.timestep = arguments.get("timestep", "timestep")
        self.links = self._links("link", "")
        self.backward_links = self._links("backward_link", "_grad")
        self.aliases = self._aliases(outputs[:-1])

    def _table(self, *names: str) -> list[tuple[Any, ...]]:
        columns = [self._arguments.get(name, ()) for name in names]
        if len(set(map(len, columns))) > 1:
            raise opcore.NetError(f"{', '.join(names)} must have the same length")
        return list(zip(*columns, strict=True))

    def _links(self, kind: str, suffix: str) -> list[Link]:
        columns = [f"{kind}_{part}" for part in ("internal", "external", "offset")]
        if self._arguments.get(f"{kind}_window"):
            columns.append(f"{kind}_window")
        states = {name + suffix: position for position, name in enumerate(self.state_names)}
        links, others = [], set()
        for name, source, offset, *window in self._table(*columns):
            links.append(Link(name, states.get(source), offset, *(window or [1])))
            if offset < 0 or links[-1].window < 1:
                raise opcore.NetError(f"link {name!r} has a negative offset or an empty window")
            if source not in states:
                others.add(source)
        if len(others) > 1 or others.intersection(
            name + suffix for name in self._inputs[1:] if name != self._inputs[0]
        ):
            raise opcore.NetError(
                f"{kind}_external may name only the states and the first input, "
                f"and names {sorted(others)}"
            )
        return links

    def _aliases(self, outputs: Sequence[str]) -> list[Alias]:
        """One for each output, in their order."""
        rows = self._table("alias_dst", "alias_src", "alias_offset")
        if len(rows) != len(outputs):
            raise opcore.NetError("alias_dst must list each output but the last")
        if sorted(name for name, _, _ in rows) == sorted(outputs):
            rows.sort(key=lambda row: outputs.index(row[0]))
        if unknown := [source for _, source, _ in rows if source not in self.state_names]:
            raise opcore.NetError(f"alias_src names {unknown}, which recurrent_states does not")
        return [Alias(self.state_names.index(source), offset) for _, source, offset in rows]


def as_net(stored: object, argument: str) -> NetDef:
    """Caffe2's earliest files hold a step net as text."""
    if isinstance(stored, NetDef):
        return stored
    if not isinstance(stored, bytes):
        raise opcore.NetError(f"it needs a net as its argument {argument!r}")
    try:
        return text_format.Parse(stored, NetDef())
    except (text_format.ParseError, UnicodeDecodeError) as error:
        raise opcore.NetError(f"argument {argument!r} is not a net: {error}") from None


def has_text_net(definition: OperatorDef) -> bool:
    """The core cannot look into such a net, so it must keep every blob for it."""
    return any(each.name == "step_net" and each.HasField("s") for each in definition.arg)


def shared_blobs(definition: OperatorDef) -> dict[str, str]:
    """The blobs that the step net finds outside. All its other names are its own."""
    arguments = {each.name: each for each in definition.arg}
    if "step_net" not in arguments:
        return {}
    net = as_net(argument_value(arguments["step_net"]), "step_net")
    own = {arguments["timestep"].s if "timestep" in arguments else b"timestep"}
    own.update(arguments["link_internal"].strings if "link_internal" in arguments else ())
    return {name: name for name in opcore.boundary(net.op).needed if name.encode() not in own}
