"""Stand-ins for arrays, on which a portable kernel writes down its formula as it runs.

They have only the part of the array API for which there are steps. A kernel that needs more
raises, and is then left as it is.
"""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np

from opcore_jit.loops._formula import Constant, Instruction, Shape, broadcast
from opcore_jit.native.maths import FUNCTIONS


class _DataType(str):
    """Not NumPy's own, so that kernels take the path that they have for other libraries."""

    itemsize = 4


FLOAT32, _BOOL = _DataType("float32"), _DataType("bool")


def _method(step: str, is_swapped: bool = False) -> "Callable[..., Tracer]":
    return lambda x, *others: x.tape.apply(step, *((*others, x) if is_swapped else (x, *others)))


class Tracer:
    __array_ufunc__ = None
    device = "cpu"

    def __init__(self, tape: "Tape", name: Hashable, shape: Shape, dtype: str = FLOAT32) -> None:
        self.tape, self.name, self.dtype = tape, name, dtype
        self.shape, self.ndim = shape, len(shape)

    def __array_namespace__(self) -> "Tape":
        return self.tape

    def __bool__(self, *_: object) -> bool:
        raise TypeError("a traced array has no values")

    # Python's defaults would answer these wrongly, or lose a write to an array with two names.
    __eq__ = __ne__ = __iadd__ = __isub__ = __imul__ = __itruediv__ = __bool__
    __add__, __radd__ = _method("add"), _method("add", True)
    __sub__, __rsub__ = _method("subtract"), _method("subtract", True)
    __mul__, __rmul__ = _method("multiply"), _method("multiply", True)
    __truediv__, __rtruediv__ = _method("divide"), _method("divide", True)
    __lt__, __gt__ = _method("less"), _method("less", True)
    __le__, __ge__ = _method("less_equal"), _method("less_equal", True)
    __neg__, __abs__ = _method("negative"), _method("absolute")

    def clip(self, low: Any, high: Any) -> "Tracer":
        # In this order a tie keeps the sign of a zero, as NumPy's does.
        raised = self if low == -np.inf else self.tape.apply("maximum", low, self)
        return raised if high == np.inf else self.tape.apply("minimum", high, raised)


class Tape:
    """The namespace of its tracers."""

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []

    def __getattr__(self, name: str) -> Callable[..., Tracer]:
        step = "absolute" if name == "abs" else name
        if step not in FUNCTIONS:
            raise AttributeError(f"there is no step for {name}")
        return partial(self.apply, step)

    def reciprocal(self, x: Tracer) -> Tracer:
        return self.apply("divide", 1, x)

    def square(self, x: Tracer) -> Tracer:
        return x * x

    def apply(self, step: str, *operands: Any) -> Tracer:
        tracers = [x if isinstance(x, Tracer) else self._number(x) for x in operands]
        shape = broadcast(*(x.shape for x in tracers))
        numbers = operands[1:] if step == "where" else operands
        if shape is None or not any(isinstance(x, Tracer) and x.dtype is FLOAT32 for x in numbers):
            raise TypeError("the result would not be a float32 array")
        result = Tracer(self, object(), shape, _BOOL if step.startswith("less") else FLOAT32)
        self.instructions.append(Instruction(step, [x.name for x in tracers], result.name))
        return result

    def _number(self, x: Any) -> Tracer:
        if type(x) not in (int, float, np.float32):
            raise TypeError(f"{type(x).__name__} is no number that keeps to float32")
        with np.errstate(over="ignore"):
            return Tracer(self, Constant(np.array(x, np.float32)), ())
