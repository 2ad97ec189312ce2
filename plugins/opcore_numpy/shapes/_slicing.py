"""Cutting a box out of a tensor."""

from collections.abc import Sequence
from types import EllipsisType

import opcore
from opcore_numpy._integers import read_integers
from opcore_numpy.kit import Array, kernel, namespace, require_shape


def _box(
    x: Array, bounds: Sequence[Array], starts: Sequence[int] | None, ends: Sequence[int] | None
) -> tuple[slice | EllipsisType, ...]:
    if len(bounds) == 2:
        starts, ends = read_integers("the starts", bounds[0]), read_integers("the ends", bounds[1])
    elif bounds or starts is None or ends is None:
        raise opcore.OperatorError("it needs starts and ends, both as arguments or both as inputs")
    if not len(starts) == len(ends) <= x.ndim:
        raise opcore.OperatorError(
            f"starts {list(starts)} and ends {list(ends)} must be as long as each other, "
            f"and no longer than the {x.ndim} dimensions"
        )
    box = []
    for axis, (size, start, end) in enumerate(zip(x.shape, starts, ends, strict=False)):
        first, last = (min(n, size) if n >= 0 else size + 1 + n for n in (start, end))
        if size and not 0 <= first <= last:
            raise opcore.OperatorError(
                f"{start} to {end} is not a range on axis {axis}, which has size {size}"
            )
        box.append(slice(first, last) if size else slice(None))
    return (*box, ...)


@kernel(
    "Slice",
    portable=True,
    host_inputs=(1, 2),
    sized_by=(1, 2),
    gradient="SliceGradient(x*, dy0) -> dx0",
)
def slice_(
    x: Array,
    starts_input: Array | None = None,
    ends_input: Array | None = None,
    *,
    starts: Sequence[int] | None = None,
    ends: Sequence[int] | None = None,
) -> Array:
    """Cut the leading axes from `starts` to before `ends`, where -1 lies past the last value."""
    bounds = [each for each in (starts_input, ends_input) if each is not None]
    return x[_box(x, bounds, starts, ends)]


@kernel("SliceGradient", inplace=True, portable=True)
def slice_gradient(
    x: Array,
    second: Array,
    *others: Array,
    starts: Sequence[int] | None = None,
    ends: Sequence[int] | None = None,
) -> Array:
    """The gradient of Slice, from Slice's inputs and then the gradient of its output."""
    *bounds, dy = second, *others
    box = _box(x, bounds, starts, ends)
    require_shape("the output's gradient", dy, tuple(x[box].shape))
    dx = namespace(dy).zeros(x.shape, dtype=dy.dtype, device=dy.device)
    dx[box] = dy
    return dx
