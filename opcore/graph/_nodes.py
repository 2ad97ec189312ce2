"""The nodes of a graph, and the values that flow between them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from opcore.graph._types import TensorType
from opcore.proto import OperatorDef, argument_value
from opcore.registry._kernel import Kernel


class Value:
    """What one write leaves in a blob. A blob that is written twice has two values."""

    # The name of the blob that it is written to.
    name: str
    # The node that writes it. None for an input of the graph and for a constant.
    producer: "Node | None"
    # The nodes that read it. A node is listed once for each time that it does so.
    readers: "list[Node]"
    # Whether something looks for it in the blob of its name: the caller, the next run, or a node
    # with effects. A pass may compute such a value differently, but may not rename or drop it.
    is_pinned: bool
    # The names of the blobs that share memory with its own.
    aliases: frozenset[str]
    # In the stage "hot", the `Blob` that holds it.
    blob: Any

    def __init__(self, name: str, read_constant: Callable[[], Any] | None = None) -> None:
        """Internal: values come from `Graph.value` and `Graph.constant`."""
        self.name = name
        self.producer = self.blob = None
        self.readers = []
        self.is_pinned = False
        # The `order` of the node that overwrites it, if it is pinned. Others can be renamed.
        self.overwritten_at: tuple[int, ...] | None = None
        self.aliases = frozenset()
        self._read_constant = read_constant
        self._type: TensorType | None = None

    def __repr__(self) -> str:
        return f"<Value {self.name!r}>"

    def lasts_until(self, node: "Node") -> bool:
        """Whether that node could read it, if it is written by then."""
        return self.overwritten_at is None or self.overwritten_at > node.order

    @property
    def is_constant(self) -> bool:
        """Whether its data is known before the net runs."""
        return self._read_constant is not None

    @property
    def constant(self) -> Any:
        """Its data, or None. If that is a weight, the passes run again when the weight changes."""
        return self._read_constant() if self._read_constant else None

    @property
    def type(self) -> TensorType | None:
        """Its shape and dtype, where they are known."""
        return TensorType.of(self.constant) if self.is_constant else self._type

    @type.setter
    def type(self, known: TensorType | None) -> None:
        self._type = known


class Node:
    """One operator. Its `inputs` and `outputs` count, not the blob names in its `definition`."""

    # The operator's type and arguments.
    definition: OperatorDef
    # What runs it. None in the stage "source", which comes before kernels are chosen.
    kernel: Kernel[..., Any] | None
    # The type of the device on which it runs, such as "cpu".
    device: str
    # What it takes, in order. None is an omitted input, which the definition names "".
    inputs: list[Value | None]
    # What it gives, in order. None is an omitted output.
    outputs: list[Value | None]
    # Whether it does more than compute its outputs from its inputs.
    has_effects: bool

    def __init__(
        self, definition: OperatorDef, kernel: Kernel[..., Any] | None, device: str, index: int
    ) -> None:
        """Internal: nodes come from `Graph.node`."""
        self.definition, self.kernel, self.device = definition, kernel, device
        self.inputs, self.outputs = [], []
        self.has_effects = not (kernel and (kernel.pure or kernel.random))
        # The position, in the net as written, of the operator that it is or that it replaces.
        self.index = index
        # The compiler's choice of kernel and device, if it has made one for this very operator.
        self.placement: Any = None
        # Sorts the nodes of a graph. Those that replace a node extend its key.
        self.order: tuple[int, ...] = ()
        # What it uses through inner nets, control inputs and aliases.
        self.hidden_reads: Sequence[Value] = ()
        self.hidden_writes: Sequence[Value] = ()

    def __repr__(self) -> str:
        return f"<Node {self}>"

    def __str__(self) -> str:
        return f"{self.definition.type} (operator {self.index})"

    @property
    def computes(self) -> str:
        """The operation that its kernel declares, or ""."""
        return self.kernel.computes if self.kernel else ""

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """Its arguments by name, as they are stored, with strings as bytes."""
        return {each.name: argument_value(each) for each in self.definition.arg}

    @property
    def reads(self) -> list[Value]:
        """Its inputs, and what it reads through inner nets, control inputs and aliases."""
        return [*filter(None, self.inputs), *self.hidden_reads]

    @property
    def writes(self) -> list[Value]:
        """Its outputs, and what it writes through inner nets and aliases."""
        return [*filter(None, self.outputs), *self.hidden_writes]
