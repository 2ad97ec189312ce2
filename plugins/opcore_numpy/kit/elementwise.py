"""What element-wise operators share: applying a formula, broadcasting and integer division."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

import opcore
from opcore_numpy.kit import Array, namespace
from opcore_numpy.kit._blocks import blocks, buffer_like, is_large, store

__all__ = ["evaluate", "result_shape", "truncating_divide"]


def evaluate(
    formula: Callable[..., Array], inputs: Sequence[Array], out: Array | None, **arguments: Any
) -> Array:
    """Give `formula(xp, *inputs, **arguments)` without large temporaries.

    The inputs and the result have one shape and dtype. `out` may be any of the inputs.
    """
    if not is_large(inputs[0]):
        return store(formula(namespace(inputs[0]), *inputs, **arguments), inputs[0], out)
    out = buffer_like(inputs[0], out)
    for target, *parts in blocks(out, *inputs):
        target[:] = formula(np, *parts, **arguments)
    return out


@lru_cache(maxsize=1024)
def result_shape(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    """The shape to which NumPy's rule broadcasts two. Those that do not match are refused."""
    try:
        return np.broadcast_shapes(a, b)
    except ValueError:
        raise opcore.OperatorError(
            f"shapes {list(a)} and {list(b)} could not be broadcast together"
        ) from None


def truncating_divide(a: Array, b: Array) -> Array:
    """Divide integers, rounding toward zero. A divisor of 0 is refused."""
    if not b.all():
        raise opcore.OperatorError("integer division by zero")
    return (a - namespace(a).fmod(a, b)) // b
