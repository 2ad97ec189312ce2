"""Tests of a whole tensor, which give a truth value or stop the run."""

import math

import numpy as np

import opcore
from opcore_numpy.kit import FLOATS, INDICES, Array, kernel, namespace, require_dtype


@kernel("HasElements", portable=True, inputs_anywhere=(0,), host_outputs=True)
def has_elements(first: Array, *others: Array) -> Array:
    """Whether any of the tensors holds a value."""
    return np.array(any(math.prod(x.shape) for x in (first, *others)))


@kernel("IsEmpty", portable=True, inputs_anywhere=(0,), host_outputs=True)
def is_empty(x: Array) -> Array:
    """Whether a tensor holds no values."""
    return np.array(not math.prod(x.shape))


def _first_failure(x: Array, passes: Array) -> str | None:
    if passes.all():
        return None
    index = int(namespace(x).nonzero(~passes.reshape(-1))[0][0])
    return f"the value at flat index {index} is {x.reshape(-1)[index].item()}"


@kernel("Assert", pure=False)
def assert_true(x: Array, *, error_msg: str = "") -> None:
    """Fail unless every value is true, or not zero."""
    require_dtype(("bool", *INDICES), x)
    if failure := _first_failure(x, x != 0):
        raise opcore.OperatorError(f"{error_msg or 'the assertion failed'}: {failure}")


@kernel("EnforceFinite", pure=False)
def enforce_finite(x: Array) -> None:
    """Fail if a value is NaN or infinite."""
    require_dtype(FLOATS, x)
    if failure := _first_failure(x, namespace(x).isfinite(x)):
        raise opcore.OperatorError(f"{failure}, which is not finite")


@kernel(
    "NanCheck",
    pure=False,
    inplace={0: 0},
    portable=True,
    shape=lambda inputs, arguments: inputs[:1],
    gradient="NanCheck(dy0) -> dx0",
)
def nan_check(x: Array, *related: Array) -> Array:
    """Pass the first input on, and fail if one of its values is NaN or infinite."""
    require_dtype(FLOATS, x)
    if failure := _first_failure(x, namespace(x).isfinite(x)):
        raise opcore.OperatorFailedError(f"{failure}, which is not finite")
    return x
