"""Rules for convolutions, pooling, and the other operators on images."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

import opcore
from opcore_onnx.writer._builder import Builder, Value, fixed, known
from opcore_onnx.writer.rules._common import (
    Rules,
    channels_first,
    in_order,
    is_channels_last,
    shaped_like,
)

# Values of `legacy_pad`.
_SAME, _ROUND_UP = 2, 3


def _sizes(arguments: Mapping[str, Any], name: str, count: int, default: int) -> list[int]:
    """`name` wins over a full set such as `name_h` and `name_w`, which wins over `names`."""
    if name in arguments:
        return [arguments[name]] * count
    sides = [f"{name}_{side}" for side in ("tlbr" if name == "pad" else "hw")]
    if all(each in arguments for each in sides):
        return [arguments[each] for each in sides]
    return list(arguments.get(f"{name}s") or [default] * count)


def _window(x: Value, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The attributes that all operators with windows have. `x` has its channels first."""
    rank = x.ndim - 2
    return {
        "kernel_shape": _sizes(arguments, "kernel", rank, 1),
        "strides": _sizes(arguments, "stride", rank, 1),
        "pads": _sizes(arguments, "pad", 2 * rank, 0),
    }


def _padded_window(g: Builder, x: Value, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Where the sizes are fixed, `legacy_pad` becomes plain pads, on which runtimes agree."""
    window, rank, legacy = _window(x, arguments), x.ndim - 2, arguments.get("legacy_pad")
    if max(dilations := _sizes(arguments, "dilation", rank, 1)) > 1:
        window["dilations"] = dilations
    if legacy not in (_SAME, _ROUND_UP):
        return window
    pads = window["pads"]
    if None in x.shape[2:] and legacy == _SAME:
        return window | {"pads": None, "auto_pad": "SAME_UPPER"}
    if None in x.shape[2:] and "Pool" in g.definition.type:
        return window | {"pads": pads[:rank] * 2, "ceil_mode": 1}
    result = g.results[0].shape
    counts = result[1:-1] if is_channels_last(arguments.get("order", "")) else result[2:]
    for axis, (size, count) in enumerate(zip(x.shape[2:], counts, strict=True)):
        covered = (fixed(count) - 1) * window["strides"][axis] + window["kernel_shape"][axis]
        missing = covered - fixed(size)
        pads[axis] = int(missing / 2) if legacy == _SAME else pads[axis]
        pads[rank + axis] = max(missing - pads[axis], 0)
    if min(pads) < 0:
        raise opcore.OperatorError("its legacy_pad crops the input")
    return window


def _convolution(g: Builder, x: Value, w: Value, b: Any = None, /, **arguments: Any) -> Value:
    order, group = arguments.get("order", "NCHW"), arguments.get("group", 1)
    x, w = channels_first(g, x, order), channels_first(g, w, order)
    return in_order(
        g, g.add("Conv", x, w, b, group=group, **_padded_window(g, x, arguments)), order
    )


def _transposed(g: Builder, x: Value, w: Value, b: Any = None, /, **arguments: Any) -> Value:
    order, group = arguments.get("order", "NCHW"), arguments.get("group", 1)
    x, w = channels_first(g, x, order), channels_first(g, w, order)
    window, rank = _window(x, arguments), x.ndim - 2
    extras = _sizes(arguments, "adj", rank, 0)
    # Caffe2 allows as much extra as the stride, and ONNX less. Less padding has the same effect.
    for axis in range(rank):
        traded = min(extras[axis], window["pads"][rank + axis])
        extras[axis] -= traded
        window["pads"][rank + axis] -= traded
        if extras[axis] >= window["strides"][axis]:
            raise opcore.OperatorError("its adj must be less than its stride")
    y = g.add("ConvTranspose", x, w, b, group=group, output_padding=extras, **window)
    return in_order(g, y, order)


def _pooling(kind: str, g: Builder, x: Value, /, **arguments: Any) -> Value:
    order = arguments.get("order", "NCHW")
    x = channels_first(g, x, order)
    if arguments.get("global_pooling"):
        return in_order(g, g.add(f"Global{kind}", x), order)
    window = _padded_window(g, x, arguments)
    if any(p >= k for p, k in zip(window["pads"] or (), window["kernel_shape"] * 2, strict=False)):
        raise opcore.OperatorError("it has a window that lies wholly in the padding")
    if kind == "AveragePool":
        window["count_include_pad"] = int(arguments.get("count_include_pad", 0))
    return in_order(g, g.add(kind, x, **window), order)


def _pad_image(g: Builder, x: Value, /, **arguments: Any) -> Value:
    sides = [arguments.get("pad", arguments.get(f"pad_{side}", 0)) for side in "tlbr"]
    top, left, bottom, right = arguments.get("pads") or sides
    pads = [0, 0, top, left, 0, 0, bottom, right]
    if is_channels_last(arguments.get("order", "")):
        pads = [0, top, left, 0, 0, bottom, right, 0]
    mode = arguments.get("mode", "constant")
    return g.add("Pad", x, pads, arguments.get("value") if mode == "constant" else None, mode=mode)


def _resize(is_nearest: bool, g: Builder, x: Value, scales: Any = None, /, **given: Any) -> Value:
    order = given.get("order", "NCHW")
    pair = known(scales) if scales else [given.get(f"{s}_scale", 1) for s in ("height", "width")]
    x, factors = channels_first(g, x, order), np.array([1, 1, *pair], np.float32)
    if is_nearest:
        how = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return in_order(g, g.add("Resize", x, None, factors, mode="nearest", **how), order)
    # With scales, runtimes differ on where the far corner lies if the new size is not whole.
    sizes = g.cast(g.add("Mul", g.cast(g.add("Shape", x), np.float32), factors), np.int64)
    how = {"coordinate_transformation_mode": "align_corners"}
    return in_order(g, g.add("Resize", x, None, None, sizes, mode="linear", **how), order)


def _channel_shuffle(g: Builder, x: Value, *, group: int = 1, order: str = "NCHW") -> Value:
    x = channels_first(g, x, order)
    grouped = g.add("Reshape", x, [0, group, fixed(x.shape[1]) // group, -1])
    return in_order(g, shaped_like(g, g.transpose(grouped, [0, 2, 1, 3]), x), order)


_RANKS = ("", "1D", "2D", "3D")
RULES: Rules = {
    **{f"Conv{rank}": _convolution for rank in _RANKS},
    **{k + rank: partial(_pooling, k) for k in ("AveragePool", "MaxPool") for rank in _RANKS},
    "ChannelShuffle": _channel_shuffle,
    "ConvTranspose": _transposed,
    "NCHW2NHWC": lambda g, x: in_order(g, x, "NHWC"),
    "NHWC2NCHW": lambda g, x: channels_first(g, x, "NHWC"),
    "PadImage": _pad_image,
    "ResizeNearest": partial(_resize, True),
    "UpsampleBilinear": partial(_resize, False),
}
