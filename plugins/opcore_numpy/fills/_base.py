"""What the fills share: how the output's shape is given.

Fills read only the shapes of their inputs, or a few numbers, so those may be torch tensors. The
result is always a NumPy array.
"""

import math
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypedDict, TypeVar, Unpack

import numpy as np

import opcore
from opcore_numpy._integers import read_sizes
from opcore_numpy.kit import Array, kernel

P = ParamSpec("P")
R = TypeVar("R")
# A system that overcommits would grant more than it has, and then kill the process for using it.
_MEMORY = (
    sys.maxsize if os.name == "nt" else os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
)


class ShapeArguments(TypedDict, total=False):
    shape: Sequence[int]
    extra_shape: Sequence[int]
    input_as_shape: bool


class Fill:
    """The shape is `shape`, or else the first input's shape or values, then `extra_shape`."""

    _dtype: np.dtype[Any] = np.dtype(np.float32)

    def __init__(self, ctx: opcore.Context, **arguments: Unpack[ShapeArguments]) -> None:
        self._ctx = ctx
        self._given_shape = tuple(arguments.get("shape", ()))
        self._extra_shape = tuple(arguments.get("extra_shape", ()))
        self._input_as_shape = arguments.get("input_as_shape", False)
        if ctx.num_inputs and self._given_shape:
            raise opcore.OperatorError("it takes either the argument 'shape' or an input, not both")
        if not ctx.num_inputs and (self._extra_shape or self._input_as_shape):
            raise opcore.OperatorError("'extra_shape' and 'input_as_shape' need an input")
        sizes = self._given_shape + self._extra_shape
        if min(sizes, default=0) < 0:
            raise opcore.OperatorError(f"a shape cannot hold a negative size: {list(sizes)}")

    def _shape(self, like: Array | None) -> tuple[int, ...]:
        shape = self._given_shape
        if like is not None:
            leading = read_sizes("the shape", like) if self._input_as_shape else like.shape
            shape = (*leading, *self._extra_shape)
        if (size := math.prod(shape) * self._dtype.itemsize) > _MEMORY:
            raise opcore.OperatorError(
                f"a tensor of shape {list(shape)} takes {size >> 30:,} GiB, "
                f"and the machine has {_MEMORY >> 30:,} GiB of memory"
            )
        return shape


def fill(
    name: str, /, **options: Unpack[opcore.KernelOptions]
) -> Callable[[Callable[P, R]], opcore.Kernel[P, R]]:
    """`kernel` for a fill, which may replace the input that gives its shape."""
    defaults: opcore.KernelOptions = {
        "inplace": {0: 0},
        "sized_by": (0,),
        "gradient": opcore.no_gradient,
    }
    return kernel(name, **(defaults | options))


def only_value(what: str, x: Array) -> Any:
    if math.prod(x.shape) != 1:
        raise opcore.OperatorError(f"{what} must hold exactly one value")
    return x.item()
