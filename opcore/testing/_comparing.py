"""The assertions that the checks share."""

from typing import Any

import numpy as np

from opcore.runtime.blobs._blob import describe


def require(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def compare(actual: Any, expected: Any, rtol: float, atol: float, what: str) -> None:
    """The expected floats may be wider, so that a reference can work in double precision."""
    if not isinstance(actual, np.ndarray):
        require(np.all(actual == expected), f"{what} is {actual!r}, not {expected!r}")
        return
    expected = np.asarray(expected)
    if (actual.dtype, actual.shape) == (expected.dtype, expected.shape) and _same(actual, expected):
        return
    same_kind = actual.dtype.kind == expected.dtype.kind or actual.dtype == object
    problem = f"{what} is {describe(actual)}, not {describe(expected)}"
    require(same_kind and actual.shape == expected.shape, problem)
    if actual.dtype.kind in "fc":
        require(actual.itemsize <= expected.itemsize, problem)
        np.testing.assert_allclose(actual, expected, rtol, atol, err_msg=f"{what} differs")
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=f"{what} differs")


def _same(actual: Any, expected: Any) -> bool:
    """Most comparisons are of equal bits, and NumPy's assertions take far longer to see that."""
    return bool(actual.tobytes() == expected.tobytes())


def copied(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value
