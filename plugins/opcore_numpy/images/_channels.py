"""Operators that treat each channel on its own. They serve NumPy and torch alike."""

import opcore
from opcore_numpy.images._layout import Order, channel_axis
from opcore_numpy.kit import FLOATS, Array, kernel, namespace, require_dtype, require_shape


def _by_channel(what: str, values: Array, x: Array, order: Order) -> Array:
    """A value for each channel, shaped to broadcast against `x`."""
    axis = channel_axis(x, order)
    require_dtype(FLOATS, x, values)
    flat = values.reshape(-1)
    require_shape(what, flat, (x.shape[axis],))
    return flat.reshape(x.shape[axis], *[1] * (x.ndim - 1 - axis))


def _channel_sums(x: Array, order: Order) -> Array:
    """In double precision, since NumPy adds along outer axes one value after another."""
    xp, kept = namespace(x), channel_axis(x, order)
    others = tuple(axis for axis in range(x.ndim) if axis != kept)
    return xp.astype(xp.sum(x, axis=others, dtype=xp.float64), x.dtype)


def _shuffle(x: Array, group: int, order: Order, inverse: bool) -> Array:
    axis = channel_axis(x, order)
    if group < 1 or x.shape[axis] % group:
        raise opcore.OperatorError(f"{x.shape[axis]} channels do not make {group} equal groups")
    members = x.shape[axis] // group
    grid = (members, group) if inverse else (group, members)
    grouped = x.reshape(*x.shape[:axis], *grid, *x.shape[axis + 1 :])
    return grouped.swapaxes(axis, axis + 1).reshape(x.shape)


@kernel("ChannelShuffle", gradient="ChannelShuffleGradient(dy0) -> dx0")
def channel_shuffle(x: Array, *, group: int = 1, order: Order = "NCHW", kernel: int = 1) -> Array:
    """Interleave the channels of equal groups. Older files give a `kernel`, which has no effect."""
    return _shuffle(x, group, order, inverse=False)


@kernel("ChannelShuffleGradient")
def channel_shuffle_gradient(dy: Array, *, group: int = 1, order: Order = "NCHW") -> Array:
    """The gradient of ChannelShuffle's input."""
    return _shuffle(dy, group, order, inverse=True)


def _affine_channel_rule(g: opcore.Backward) -> None:
    if g.arguments.get("is_learnable"):
        if g.x[0] == g.y[0]:
            raise opcore.NetError(
                "a learnable AffineChannel needs its input, so cannot overwrite it"
            )
        g.add("AffineChannelGradient", [g.dy(0), *g.x[:2]], [g.dx(0), g.dx(1), g.dx(2)])
    else:
        g.add("AffineChannelGradient", [g.dy(0), g.x[1]], [g.dx(0)])


@kernel("AffineChannel", inplace={0: 0}, gradient=_affine_channel_rule)
def affine_channel(
    x: Array, scale: Array, bias: Array, *, order: Order = "NCHW", is_learnable: bool = False
) -> Array:
    """Scale and shift each channel. The scale and the bias get gradients if `is_learnable`."""
    y = x * _by_channel("the scale", scale, x, order)
    y += _by_channel("the bias", bias, x, order)
    return y


@kernel("AffineChannelGradient", inplace={0: 0}, outputs=(1, 3))
def affine_channel_gradient(
    dy: Array,
    second: Array,
    third: Array | None = None,
    *,
    order: Order = "NCHW",
    is_learnable: bool = False,
) -> tuple[Array, ...]:
    """From (dY, scale), AffineChannel's dX; if learnable, all gradients from (dY, X, scale)."""
    if not is_learnable:
        return (dy * _by_channel("the scale", second if third is None else third, dy, order),)
    if third is None:
        raise opcore.OperatorError("with is_learnable the inputs are dY, X and the scale")
    require_dtype(None, dy, second)
    require_shape("X", second, tuple(dy.shape))
    dx = dy * _by_channel("the scale", third, dy, order)
    sums = _channel_sums(dy * second, order), _channel_sums(dy, order)
    return dx, *[each.reshape(third.shape) for each in sums]


@kernel("ChannelStats")
def channel_stats(x: Array, *, order: Order = "NCHW") -> tuple[Array, Array]:
    """Each channel's sum, and its sum of squares."""
    require_dtype(FLOATS, x)
    return _channel_sums(x, order), _channel_sums(x * x, order)


@kernel("ChannelBackpropStats")
def channel_backprop_stats(
    x: Array, mean: Array, inverse_deviation: Array, dy: Array, *, order: Order = "NCHW"
) -> tuple[Array, Array]:
    """The gradients of batch normalisation's scale and bias, to be summed over devices."""
    require_dtype(FLOATS, x, dy)
    require_shape("the gradient", dy, tuple(x.shape))
    centred = x - _by_channel("the mean", mean, x, order)
    normalised = centred * _by_channel("the inverse deviation", inverse_deviation, x, order)
    return _channel_sums(normalised * dy, order), _channel_sums(dy, order)
