"""Operators that rearrange a tensor's values without computing new ones."""

from opcore_onnx._common import OPCORE_REQUIRES
from opcore_onnx.shapes._joining import concat, expand, split, split_2, tile
from opcore_onnx.shapes._padding import center_crop_pad, pad, pad_2
from opcore_onnx.shapes._reordering import (
    depth_to_space,
    reverse_sequence,
    space_to_depth,
    transpose,
)
from opcore_onnx.shapes._reshaping import (
    flatten,
    identity,
    reshape,
    shape_of,
    size_of,
    squeeze,
    squeeze_1,
    unsqueeze,
    unsqueeze_1,
)
from opcore_onnx.shapes._slicing import slice_, slice_1, trilu

__all__ = [
    "OPCORE_REQUIRES",
    "center_crop_pad",
    "concat",
    "depth_to_space",
    "expand",
    "flatten",
    "identity",
    "pad",
    "pad_2",
    "reshape",
    "reverse_sequence",
    "shape_of",
    "size_of",
    "slice_",
    "slice_1",
    "space_to_depth",
    "split",
    "split_2",
    "squeeze",
    "squeeze_1",
    "tile",
    "transpose",
    "trilu",
    "unsqueeze",
    "unsqueeze_1",
]
