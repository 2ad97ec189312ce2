"""The product of matrices that several sets of operators compute."""

import numpy as np

import opcore
from opcore_numpy.kit import Array, fitting, namespace

__all__ = ["matrix_product"]


def matrix_product(a: Array, b: Array, shape: tuple[int, ...], out: Array | None = None) -> Array:
    """The product of two matrices, in `shape`. It is written to `out` if that fits.

    BLAS reads a transposed view without a copy.
    """
    rows, inner = a.shape
    depth, columns = b.shape
    if inner != depth:
        raise opcore.OperatorError(
            f"a {rows} by {inner} matrix cannot be multiplied by a {depth} by {columns} one"
        )
    # NumPy's matmul leaves BLAS for a loop of its own when a dimension is 1, and its dot does not.
    # But dot skips a factor that is a single zero, and so misses the NaN of zero times infinity.
    use_dot = type(a) is np.ndarray and a.size != 1 and b.size != 1
    multiply = np.dot if use_dot else namespace(a).matmul
    if out is not None and fitting(out, shape, a.dtype) is not None:
        multiply(a, b, out=out.reshape(rows, columns))
        return out
    return multiply(a, b) if shape == (rows, columns) else multiply(a, b).reshape(shape)
