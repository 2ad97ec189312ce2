"""The operators of early files that no later opset has. The reader restates the others."""

from collections.abc import Sequence
from math import prod

import numpy as np

import opcore
from opcore_numpy.kit import Array, canonical_axis, formulas
from opcore_onnx._common import EARLY_DOMAIN, dtype_of, integers, kernel, require_floats, scalar
from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES


@kernel("LineUp", 1, domain=EARLY_DOMAIN, portable=True)
def line_up(x: Array, like: Array, *, axis: int) -> Array:
    """x with axes of size 1 at its end, so that it broadcasts over `like` from `axis` on."""
    if prod(x.shape) == 1:
        return x.reshape(())
    if x.ndim == like.ndim:
        return x
    extra = like.ndim - canonical_axis(axis, like.ndim) - x.ndim
    if extra < 0:
        raise opcore.OperatorError(
            f"{list(x.shape)} does not fit {list(like.shape)} at axis {axis}"
        )
    return x.reshape(*x.shape, *[1] * extra)


@kernel("Tile", 1, sized_by=(1, 2))
def tile(x: Array, tiles: Array, axis: Array) -> Array:
    """Repeat a tensor along one axis."""
    repeats = [1] * x.ndim
    repeats[canonical_axis(int(scalar("the axis", axis)), x.ndim)] = int(scalar("tiles", tiles))
    return np.tile(x, repeats)


@kernel("ConstantFill", 1, sized_by=(0,))
def constant_fill(
    like: Array | None = None,
    *,
    value: float = 0.0,
    dtype: int = 1,
    shape: Sequence[int] = (),
    extra_shape: Sequence[int] = (),
    input_as_shape: bool = False,
) -> Array:
    """One value, in the given shape or that of the input."""
    if like is not None:
        shape = integers("the shape", like) if input_as_shape else like.shape
    return np.full([*shape, *extra_shape], value).astype(dtype_of(dtype))


@kernel("GivenTensorFill", 1)
def given_tensor_fill(*, values: Sequence[float], shape: Sequence[int] = ()) -> Array:
    """These floats, in this shape."""
    return np.array(values, np.float32).reshape(shape)


@kernel("ImageScaler", 1)
def image_scaler(x: Array, *, scale: float = 1.0, bias: Sequence[float] = ()) -> Array:
    """Scale images, and add a bias to each channel."""
    require_floats(x)
    if x.ndim != 4 or len(bias) not in (0, x.shape[1]):
        raise opcore.OperatorError("it takes NCHW images, and one bias for each channel")
    return x * scale + np.array(bias or [0], x.dtype).reshape(-1, 1, 1)


@kernel("Crop", 1)
def crop(x: Array, *, border: Sequence[int], scale: Sequence[int] = ()) -> Array:
    """Cut a border (left, top, right, bottom) off images. `scale` sets the height and width."""
    (left, top, right, bottom), (_, _, height, width) = border, x.shape
    last_row, last_column = (
        (top + scale[0], left + scale[1]) if scale else (height - bottom, width - right)
    )
    if not (0 <= top <= last_row <= height and 0 <= left <= last_column <= width):
        raise opcore.OperatorError(f"the crop does not fit an image of {height} by {width}")
    return x[:, :, top:last_row, left:last_column]


@kernel("Affine", 1)
def affine(x: Array, *, alpha: float = 1.0, beta: float = 0.0) -> Array:
    """alpha * x + beta."""
    require_floats(x)
    return x * alpha + beta


@kernel("Scale", 1)
def scaled(x: Array, *, scale: float = 1.0) -> Array:
    """scale * x."""
    require_floats(x)
    return x * scale


@kernel("ScaledTanh", 1)
def scaled_tanh(x: Array, *, alpha: float, beta: float) -> Array:
    """alpha * tanh(beta * x)."""
    require_floats(x)
    return alpha * np.tanh(beta * x)


@kernel("ParametricSoftplus", 1)
def parametric_softplus(x: Array, *, alpha: float, beta: float) -> Array:
    """alpha * log(exp(beta * x) + 1)."""
    require_floats(x)
    return alpha * formulas.softplus(np, beta * x)
