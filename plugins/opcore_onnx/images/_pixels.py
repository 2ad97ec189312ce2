"""Making images from their blocks, and from their files."""

import io
import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

import opcore
from opcore_numpy.kit import Array, require_dtype
from opcore_onnx._common import integers, kernel, narrowed, widened
from opcore_onnx._windows import Window, place

# Pillow knows more formats, and for some it would start another program.
_FORMATS = ("BMP", "JPEG", "JPEG2000", "PNG", "PPM", "TIFF", "WEBP")


@kernel("Col2Im", 18, sized_by=(1, 2))
def col2im(
    columns: Array,
    image_shape: Array,
    block_shape: Array,
    *,
    strides: Sequence[int] = (),
    dilations: Sequence[int] = (),
    pads: Sequence[int] = (),
) -> Array:
    """Put sliding blocks back in their places in an image, adding them where they overlap."""
    sizes = tuple(integers("image_shape", image_shape))
    block = tuple(integers("block_shape", block_shape))
    axes = place(Window(block, strides, dilations, pads), sizes, block)
    counts, area = [axis.windows for axis in axes], math.prod(block)
    if columns.ndim != 3 or columns.shape[1] % area or columns.shape[2] != math.prod(counts):
        raise opcore.OperatorError(
            f"the input must have shape [batch, channels * {area}, {math.prod(counts)}], "
            f"not {list(columns.shape)}"
        )
    planes = (len(columns), columns.shape[1] // area)
    blocks = widened(columns).reshape(*planes, *block, *counts)
    shape = (*planes, *(axis.head + axis.size + axis.tail for axis in axes))
    y = np.full(shape, b"" if blocks.dtype == object else 0, blocks.dtype)
    for offsets in np.ndindex(block) if blocks.size else ():
        places = (
            slice(n * a.dilation, n * a.dilation + a.windows * a.stride, a.stride)
            for n, a in zip(offsets, axes, strict=True)
        )
        y[:, :, *places] += blocks[:, :, *offsets]
    return narrowed(y[:, :, *(slice(axis.head, axis.head + axis.size) for axis in axes)], columns)


@kernel("ImageDecoder", 20, sized_by=(0,))
def image_decoder(
    encoded: Array, *, pixel_format: Literal["RGB", "BGR", "Grayscale"] = "RGB"
) -> Array:
    """The pixels of an image file as (height, width, channels), or none if it is unreadable."""
    try:
        from PIL import Image
    except ImportError:
        raise opcore.OperatorError(
            "decoding images needs the package Pillow", hint="Run pip install pillow."
        ) from None
    require_dtype(("uint8",), encoded)
    is_grey = pixel_format == "Grayscale"
    try:
        with Image.open(io.BytesIO(encoded.tobytes()), formats=_FORMATS) as file:
            image: Image.Image = file
            if image.mode.startswith("I"):
                # Pillow would clip 16-bit greys, although it scales 16-bit colours.
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            pixels = np.atleast_3d(np.array(image.convert("L" if is_grey else "RGB")))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        # The specification asks for an empty result, and not for an error.
        return np.empty((0, 0, 1 if is_grey else 3), np.uint8)
    return pixels[..., ::-1] if pixel_format == "BGR" else pixels


KERNELS = [col2im, image_decoder]
