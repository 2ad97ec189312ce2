"""Writing one function in LLVM's assembly language, with Python's operators."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

# LLVM splits a vector into as many registers as the processor needs.
LANES = 16
INT, POINTER = "i64", "ptr"
FLOATS, DOUBLES, INTS, FLAGS = (f"<{LANES} x {item}>" for item in ("float", "double", "i32", "i1"))
Operand: TypeAlias = "Register | float"


def _operator(on_floats: str, on_integers: str) -> "Callable[[Register, Operand], Register]":
    def apply(a: "Register", b: Operand) -> "Register":
        name = on_floats if a.type in (FLOATS, DOUBLES) else on_integers
        result = (FLAGS if a.type.startswith("<") else "i1") if "cmp" in name else a.type
        return a.code.emit(result, f"{name} {a}, {a.like(b).name}")

    return apply


@dataclass(eq=False)
class Register:
    """A number beside one stands for a constant of its type. A comparison with NaN is false."""

    code: "Code"
    type: str
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    __add__ = __radd__ = _operator("fadd", "add")
    __mul__ = __rmul__ = _operator("fmul", "mul")
    __sub__, __truediv__ = _operator("fsub", "sub"), _operator("fdiv", "")
    __floordiv__, __mod__ = _operator("", "udiv"), _operator("", "urem")
    __and__, __or__ = _operator("", "and"), _operator("", "or")
    __lshift__, __rshift__ = _operator("", "shl"), _operator("", "ashr")
    __lt__, __gt__ = _operator("fcmp olt", "icmp slt"), _operator("fcmp ogt", "icmp sgt")
    __le__, __ge__ = _operator("fcmp ole", "icmp sle"), _operator("fcmp oge", "icmp sge")
    equals, differs = _operator("fcmp oeq", "icmp eq"), _operator("fcmp une", "icmp ne")

    def like(self, other: Operand) -> "Register":
        return other if isinstance(other, Register) else self.code.constant(self.type, other)

    def cast(self, how: str, to: str) -> "Register":
        return self.code.emit(to, f"{how} {self} to {to}")

    def choose(self, if_true: "Register", if_false: Operand) -> "Register":
        return self.code.emit(if_true.type, f"select {self}, {if_true}, {if_true.like(if_false)}")

    def splat(self, vector: str) -> "Register":
        first = self.code.emit(vector, f"insertelement {vector} poison, {self}, i32 0")
        spread = f"shufflevector {first}, {vector} poison, {INTS} zeroinitializer"
        return self.code.emit(vector, spread)

    def lanes(self, first: int, count: int, more: "Register | None" = None) -> "Register":
        """Some lanes of a vector of integers, in which those of `more` follow its own."""
        kind = f"<{count} x i32>"
        chosen = ", ".join(f"i32 {lane}" for lane in range(first, first + count))
        return self.code.emit(kind, f"shufflevector {self}, {more or self}, {kind} <{chosen}>")

    def at(self, index: Operand, item: str = "float") -> "Register":
        """A pointer to a later item."""
        offset = index if isinstance(index, Register) else f"{INT} {index}"
        return self.code.emit(POINTER, f"getelementptr {item}, {self}, {offset}")

    def word(self, index: Operand) -> "Register":
        return self.at(index, INT).load(INT)

    def load(self, type: str = FLOATS) -> "Register":
        return self.code.emit(type, f"load {type}, {self}, align 4")

    def store(self, value: "Register") -> None:
        self.code.lines.append(f"store {value}, {self}, align 4")

    def fetch_soon(self) -> None:
        """Start reading its cache line into the second level. Any address is safe."""
        hints = (self.code.constant("i32", each) for each in (0, 2, 1))
        self.code.call("void", "prefetch.p0", self, *hints)

    def count_up(self) -> "Register":
        """Add 1 to the word, which threads may share, and give what it was."""
        return self.code.emit(INT, f"atomicrmw add {self}, {INT} 1 monotonic")

    def at_least(self, limit: Operand) -> "Register":
        """NaN stays."""
        return (self < limit).choose(self.like(limit), self)

    def at_most(self, limit: Operand) -> "Register":
        """NaN stays."""
        return (self > limit).choose(self.like(limit), self)

    def load_some(self, count: "Register | None", padding: float = 0) -> "Register":
        """Touches no memory beyond the first `count` lanes. None is all of them."""
        if count is None:
            return self.load()
        rest = self.code.constant(FLOATS, padding)
        return self.code.call(FLOATS, "masked.load.v16f32.p0", self, *_masking(count), rest)

    def first_lanes(self, count: "Register | None") -> "Register":
        """With 0 in the others. None is all of them."""
        return self if count is None else _masking(count)[1].choose(self, 0)

    def store_some(self, value: "Register", count: "Register | None") -> None:
        if count is None:
            self.store(value)
        else:
            self.code.call("void", "masked.store.v16f32.p0", value, self, *_masking(count))


def _masking(count: Register) -> tuple[Register, Register]:
    """The alignment, and the flags of the first lanes."""
    code = count.code
    lanes = Register(code, INTS, f"<{', '.join(f'i32 {lane}' for lane in range(LANES))}>")
    narrow = (count < LANES).choose(count, LANES).cast("trunc", "i32")
    return code.constant("i32", 4), lanes < narrow.splat(INTS)


class Code:
    """The function `main`, which returns nothing."""

    def __init__(self, *parameters: str) -> None:
        self.parameters = [Register(self, each, f"%p{n}") for n, each in enumerate(parameters)]
        self.lines: list[str] = []
        self._variables: list[str] = []
        self._declarations: set[str] = set()

    def __str__(self) -> str:
        head = f"define void @main({', '.join(map(str, self.parameters))}) nounwind {{"
        return "\n".join([*self._declarations, head, *self._variables, *self.lines, "ret void }"])

    def emit(self, type: str, instruction: str) -> Register:
        name = f"%r{len(self.lines)}"
        self.lines.append(instruction if type == "void" else f"{name} = {instruction}")
        return Register(self, type, name)

    def constant(self, type: str, value: float) -> Register:
        # Floats of either width are written as the bits of a double.
        bits = f"0x{struct.pack('>d', np.float32(value)).hex()}"
        items = {FLOATS: f"float {bits}", DOUBLES: f"double {bits}", INTS: f"i32 {value}"}
        return Register(self, type, f"splat ({items[type]})" if type in items else str(value))

    def call(self, type: str, intrinsic: str, *arguments: Register, flags: str = "") -> Register:
        function = f"{type} @llvm.{intrinsic}"
        self._declarations.add(f"declare {function}({', '.join(x.type for x in arguments)})")
        return self.emit(type, f"call {flags} {function}({', '.join(map(str, arguments))})")

    def variable(self, initial: Register) -> Register:
        """A pointer to it. The compiler moves it into a register."""
        pointer = Register(self, POINTER, f"%v{len(self._variables)}")
        self._variables.append(f"{pointer.name} = alloca {initial.type}")
        pointer.store(initial)
        return pointer

    def buffer(self, vectors: int) -> Register:
        """A pointer to room on the stack."""
        pointer = Register(self, POINTER, f"%v{len(self._variables)}")
        self._variables.append(f"{pointer.name} = alloca [{vectors} x {FLOATS}]")
        return pointer

    @contextmanager
    def when(self, condition: Register) -> Iterator[None]:
        label = f"if{len(self.lines)}"
        self.lines += [f"br {condition}, label %{label}, label %end{label}", f"{label}:"]
        yield
        self.lines += [f"br label %end{label}", f"end{label}:"]

    @contextmanager
    def loop(self, start: Operand, stop: Register, step: Operand = 1) -> Iterator[Register]:
        counter, label = self.variable(stop.like(start)), f"loop{len(self.lines)}"
        self.lines += [f"br label %{label}", f"{label}:"]
        index = counter.load(INT)
        with self.when(index < stop):
            yield index
            counter.store(index + step)
            self.lines += [f"br label %{label}", f"after{label}:"]

    def sweep(self, size: Register, body: Callable[[Register, Register | None], None]) -> None:
        """Write `body(index, None)` for whole vectors, and `body(index, count)` for the rest."""
        whole = size & -LANES
        with self.loop(0, whole, LANES) as index:
            body(index, None)
        with self.when(whole < size):
            body(whole, size - whole)
