"""Running totals along an axis."""

import numpy as np

from opcore_numpy.kit import INDICES, Array, canonical_axis, namespace, require_dtype
from opcore_onnx._common import AnyKernel, kernel, narrowed, scalar, widened
from opcore_onnx._elementwise import FLOATS, NUMBERS, require_kind


def _running(name: str, version: int, function: str, noun: str) -> AnyKernel:
    summary = f"The running {noun} along an axis. With `exclusive`, each value's own is left out."

    @kernel(name, version, portable=True, host_inputs=(1,), doc=summary)
    def run(x: Array, axis: Array, *, exclusive: bool = False, reverse: bool = False) -> Array:
        require_kind(NUMBERS, x)
        require_dtype(INDICES, axis)
        xp, along = namespace(x), canonical_axis(scalar("the axis", axis), x.ndim)
        terms = widened(xp.flip(x, axis=along) if reverse else x)
        y = getattr(xp, function)(terms, axis=along, dtype=terms.dtype, include_initial=exclusive)
        if exclusive:
            y = y[*[slice(None)] * along, :-1]
        return narrowed(xp.flip(y, axis=along) if reverse else y, x)

    return run


@kernel("LogCumSumExp", 29)
def log_cum_sum_exp(x: Array, *, axis: int = 0) -> Array:
    """The logarithm of the running sum of exponentials along an axis, with no overflow."""
    require_kind(FLOATS, x)
    # In float32, each late term of a long axis would add less than the total's rounding.
    y = np.logaddexp.accumulate(x.astype(np.float64), canonical_axis(axis, x.ndim))
    return narrowed(y, x)


KERNELS = [
    _running("CumSum", 11, "cumulative_sum", "sum"),
    _running("CumProd", 26, "cumulative_prod", "product"),
    log_cum_sum_exp,
]
