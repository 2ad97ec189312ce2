"""The one form in which passes see a net, and the edits that they make to it."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

from opcore._errors import NetError
from opcore.graph._building import Environment, connect
from opcore.graph._naming import clashing_names
from opcore.graph._nodes import Node, Value
from opcore.graph._patterns import Pattern
from opcore.graph._uses import inner_nets
from opcore.proto import NetDef, OperatorDef, make_argument

# Takes the graph and the nodes that matched. Gives the nodes to put in their place, or the reason
# for leaving them, or None to leave them without a word.
Rule: TypeAlias = tuple[Pattern, Callable[..., Sequence[Node] | str | None]]


class Shortcut(NamedTuple):
    """What `Graph.offer_shortcut` was given, and the count of the graph's edits by then."""

    inputs: Sequence[str]
    outputs: Sequence[str]
    attempt: Callable[..., list[Any] | None]
    edits: int


class Graph:
    """A net as nodes and single-assignment values."""

    # What it reads from blobs, weights included.
    inputs: list[Value]
    # What it must leave in blobs.
    outputs: list[Value]

    def __init__(
        self, net: NetDef, environment: Environment, nodes: Sequence[Node] | None = None
    ) -> None:
        """Internal: `nodes`, if given, stand for the net's operators and have no values yet."""
        self._net = net
        self._environment = environment
        if nodes is None:
            nodes = [self._resolve(definition, index) for index, definition in enumerate(net.op)]
        for position, node in enumerate(nodes):
            node.order = (position,)
        self._nodes = dict.fromkeys(nodes)
        self.inputs, self.outputs = connect(nodes, environment)
        self._names = {value.name for node in nodes for value in (*node.reads, *node.writes)}
        # The names that passes have added, which are no blobs of the workspace.
        self.private_names: set[str] = set()
        # For the pass manager: the count of edits, and what the current pass has declined.
        self.edits = 0
        self.removed: list[Node] = []
        self.declined: dict[str, list[str]] = {}
        # What `fuse` has made: the positions that each function stands for.
        self.fusions: list[tuple[list[int], Callable[[], bool]]] = []
        self.shortcut: Shortcut | None = None
        """Internal: what `offer_shortcut` has made."""

    def __repr__(self) -> str:
        return f"<Graph {self._net.name!r}: {len(self._nodes)} nodes>"

    @property
    def nodes(self) -> list[Node]:
        """Its nodes, in an order in which they can run. Edits do not change this list."""
        return sorted(self._nodes, key=attrgetter("order"))

    @property
    def precision(self) -> str:
        """What the user allows. A node that uses less than float32 has it as an argument too."""
        return self._environment.precision

    def inner_graphs(self, node: Node) -> list["Graph"]:
        """The nets among a node's arguments, to be read. Editing them changes nothing."""
        environment = Environment(self._environment.kernel_of, self._environment.device_of)
        return [Graph(net, environment) for net in inner_nets(node.definition)]

    def value(self, name: str) -> Value:
        """A new value, for a new node to write. Its name is made unique."""
        return Value(self._new_name(name))

    def constant(self, name: str, data: Any) -> Value:
        """A new constant, which may be any object. It is kept with the program."""
        return Value(self._new_name(name), lambda: data)

    def node(
        self,
        type: str,
        inputs: Sequence[Value | None],
        outputs: Sequence[Value | None],
        /,
        *,
        like: Node,
        domain: str | None = None,
        version: int = 0,
        engine: str | None = None,
        **arguments: Any,
    ) -> Node:
        """A new node on the device of `like`, for `replace` to put in.

        `domain` and `version` choose its operator set, where "" is the default domain. Without
        them, a node of the type of `like` has its set and engine, and any other the default set.
        """
        old, definition = like.definition, OperatorDef(type=type)
        if old.HasField("device_option"):
            definition.device_option.CopyFrom(old.device_option)
        if domain is not None:
            definition.domain, definition.op_version = domain, version
        elif type == old.type:
            for field in ("engine", "domain", "op_version"):
                setattr(definition, field, getattr(old, field))
        if engine is not None:
            definition.engine = engine
        definition.arg.extend(make_argument(name, value) for name, value in arguments.items())
        node = self._resolve(definition, like.index)
        node.inputs, node.outputs = list(inputs), list(outputs)
        return node

    def replace(self, old: Iterable[Node], new: Iterable[Node] = ()) -> None:
        """Put nodes where the last of the old ones is. They must write what is still needed."""
        old = list(dict.fromkeys(old))
        place = max(node.order for node in old)
        for node in old:
            del self._nodes[node]
            self.removed.append(node)
            for value in node.reads:
                value.readers.remove(node)
        for position, node in enumerate(new):
            node.order = (*place, position)
            self._nodes[node] = None
            for value in node.reads:
                value.readers.append(node)
            for value in node.writes:
                value.producer = node
        self.edits += 1

    def redirect(self, old: Value, new: Value) -> None:
        """Make the readers of a value read another. The first must not be pinned."""
        if old.is_pinned:
            raise NetError(f"{old.name!r} is pinned, so no other value can stand in for it")
        for node in old.readers:
            node.inputs = [new if value is old else value for value in node.inputs]
        new.readers += old.readers
        old.readers = []
        self.edits += 1

    def rewrite(self, rules: Iterable[Rule]) -> None:
        """Visit each node in order, and replace the first match that ends in it.

        A match is left alone if a node in it has effects, or if a value within it is needed
        outside it.
        """
        rules = list(rules)
        for node in self.nodes:
            for pattern, function in rules:
                if node in self._nodes and (matched := pattern.match(node)):
                    result = _obstacle(matched) or function(self, *matched)
                    if isinstance(result, str):
                        self.decline(node, result)
                    elif result is not None:
                        self.replace(matched, result)

    def evaluate(self, node: Node) -> Sequence[Any]:
        """Run a node whose inputs are all constant. An output that it does not write is None."""
        inputs = node.inputs
        if self._environment.run is None or not all(x.is_constant for x in inputs if x):
            raise NetError(f"{node} can be run only with the net")
        definition = _renamed(node)
        definition.engine = (node.kernel.engine if node.kernel else "") or "DEFAULT"
        return self._environment.run(definition, [x.constant if x else None for x in inputs])

    def function(
        self, nodes: Sequence[Node], inputs: Sequence[Value], outputs: Sequence[Value]
    ) -> Callable[..., list[Any]]:
        """Pure nodes of a model on the CPU, as a function from these inputs to these outputs.

        It keeps copies of the constants that they read besides. Its results may be views.
        """
        if self._environment.function is None:
            raise NetError("only the nodes of a loaded model can become a function")
        return self._environment.function(nodes, inputs, outputs)

    def fuse(self, nodes: Sequence[Node], attempt: Callable[[], bool]) -> None:
        """In the stage "hot": try a function in place of consecutive nodes, in each run.

        It fills their blobs with the very same bits and returns True, or else changes nothing
        and returns False, upon which they run as usual.
        """
        first = nodes[0].order[0]
        if any(n not in self._nodes or n.order != (first + i,) for i, n in enumerate(nodes)):
            raise NetError("only consecutive nodes that no pass has replaced can be fused")
        fused, inside = Node(OperatorDef(type="Fused"), None, "cpu", nodes[0].index), set(nodes)
        fused.hidden_reads = [v for node in nodes for v in node.reads if v.producer not in inside]
        fused.hidden_writes = [value for node in nodes for value in node.writes]
        self.replace(nodes, [fused])
        self.fusions.append((list(range(first, first + len(nodes))), attempt))

    def offer_shortcut(
        self,
        inputs: Sequence[Value],
        outputs: Sequence[Value],
        attempt: Callable[..., list[Any] | None],
    ) -> None:
        """Let a model try a function of NumPy arrays in place of the whole graph as it is now.

        It gives new arrays of numbers with the very same bits, or else None. It has no effects,
        and takes well under a millisecond, since it is not cancelled and other calls wait for it.
        """
        names = [[value.name for value in values] for values in (inputs, outputs)]
        self.shortcut = Shortcut(names[0], names[1], attempt, self.edits)

    def decline(self, node: Node | None, reason: str) -> None:
        """Tell `explain` why the pass left a node, or the whole graph, as it was."""
        self.declined.setdefault(reason, []).extend([str(node)] if node else [])

    def to_net(self) -> NetDef:
        """The graph as a net. Constants that passes made are inputs of it."""
        self.check()
        net = NetDef()
        net.CopyFrom(self._net)
        del net.op[:]
        net.op.extend(map(_renamed, self.nodes))
        return net

    def with_net(self, net: NetDef) -> "Graph":
        """The graph of another net in the same surroundings, for a pass that edits definitions."""
        unchanged: dict[bytes, list[Node]] = {}
        for node in reversed(self.nodes):
            unchanged.setdefault(_renamed(node).SerializeToString(), []).append(node)
        nodes = []
        for index, definition in enumerate(net.op):
            if twins := unchanged.get(definition.SerializeToString()):
                twin = twins.pop()
                nodes.append(Node(definition, twin.kernel, twin.device, twin.index))
                nodes[-1].placement = twin.placement
            else:
                nodes.append(self._resolve(definition, index))
        made, outer = self.made_constants(), self._environment
        environment = outer._replace(
            is_weight=lambda name: name in made or outer.is_weight(name),
            read_weight=lambda name: made[name] if name in made else outer.read_weight(name),
        )
        graph = Graph(net, environment, nodes)
        graph.private_names = self.private_names.copy()
        graph.removed = [*self.removed, *self._nodes]
        graph.edits, graph.declined = self.edits + (net != self.to_net()), self.declined
        return graph

    def made_constants(self) -> dict[str, Any]:
        """Internal: the constants that passes made and that are still read."""
        read = (value for node in self._nodes for value in node.reads)
        return {v.name: v.constant for v in read if v.is_constant and v.name in self.private_names}

    def release(self) -> None:
        """Internal: free what only removed nodes read. They lie in cycles, which would keep it."""
        for node in self.removed:
            node.inputs = []

    def check(self) -> None:
        """Internal: rename values that would overwrite each other, and refuse a broken graph."""
        nodes = self.nodes
        clashes = clashing_names(nodes, self.outputs)
        for value in (value for node in nodes for value in node.writes) if clashes else ():
            if value.name in clashes and not value.is_pinned:
                value.name = self._new_name(value.name)
        if clashes := clashes and clashing_names(nodes, self.outputs):
            raise NetError(f"{min(clashes)!r} is needed where it is unwritten or overwritten")

    def _new_name(self, name: str) -> str:
        while name in self._names or self._environment.has_blob(name):
            name += "'"
        self._names.add(name)
        self.private_names.add(name)
        return name

    def _resolve(self, definition: OperatorDef, index: int) -> Node:
        kernel_of, device_of = self._environment.kernel_of, self._environment.device_of
        return Node(definition, kernel_of(definition), device_of(definition), index)


def _obstacle(matched: Sequence[Node]) -> str:
    if any(node.has_effects for node in matched):
        return "it has effects, control inputs or aliases"
    for node in matched[1:]:
        for value in node.writes:
            if value.is_pinned or not set(value.readers).issubset(matched):
                return f"the result of the {node.definition.type} before it is needed elsewhere too"
        if not all(value.lasts_until(matched[0]) for value in node.reads):
            return f"an input of the {node.definition.type} before it is overwritten"
    return ""


def _renamed(node: Node) -> OperatorDef:
    definition = OperatorDef()
    definition.CopyFrom(node.definition)
    definition.input[:] = [value.name if value else "" for value in node.inputs]
    definition.output[:] = [value.name if value else "" for value in node.outputs]
    return definition
