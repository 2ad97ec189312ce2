"""Resize and Upsample, one axis after another."""

import math
from collections.abc import Sequence
from typing import Literal, Unpack

import numpy as np

import opcore
from opcore_numpy.kit import Array, canonical_axis, dtype_kind, namespace
from opcore_onnx._common import integers, kernel
from opcore_onnx.images._blending import blendable, restored
from opcore_onnx.images._resize_axis import Change, Method, MethodAttributes, Sources, sources

# Early exporters wrote "bilinear".
_LegacyMode = Literal["nearest", "linear", "bilinear"]
# Of one axis. The tables of its pixels would otherwise fill the memory before anything failed.
_MOST_PIXELS = 1 << 27


def _is_given(x: Array | None) -> bool:
    """Opset 11 could not omit an input, and has an empty tensor in its place."""
    return x is not None and 0 not in x.shape


def _numbers(what: str, x: Array, count: int) -> list[float]:
    values: list[float] = x.tolist() if x.ndim == 1 else []
    if len(values) != count or not all(map(math.isfinite, values)):
        raise opcore.OperatorError(f"{what} must be {count} finite numbers, not {x.tolist()}")
    return values


def _by_scales(old: Sequence[int], scales: Array) -> list[Change]:
    factors = _numbers("scales", scales, len(old))
    if min(factors, default=1) <= 0:
        raise opcore.OperatorError(f"scales must be positive, not {factors}")
    # In float32, where 10 times 0.7 is 7 and not just under it.
    return [
        Change(size, size if factor == 1 else int(np.float32(size * factor)), factor)
        for size, factor in zip(old, factors, strict=True)
    ]


def _by_sizes(old: Sequence[int], sizes: Array, policy: str) -> list[Change]:
    new = integers("sizes", sizes)
    if len(new) != len(old) or any(n < 0 or (n and not o) for o, n in zip(old, new, strict=True)):
        raise opcore.OperatorError(f"it cannot resize axes of sizes {list(old)} to {new}")
    changes = [Change(o, n, n / o if o else 1) for o, n in zip(old, new, strict=True)]
    if policy == "stretch":
        return changes
    scale = (min if policy == "not_larger" else max)(change.scale for change in changes)
    return [Change(size, int(scale * size + 0.5), scale) for size in old]


def _resize(x: Array, changes: dict[int, Change], method: Method) -> Array:
    xp = namespace(x)
    changes = {dim: c for dim, c in changes.items() if c != Change(c.old, c.old, 1)}
    if not changes:
        return x
    shape = [changes[dim].new if dim in changes else size for dim, size in enumerate(x.shape)]
    if 0 in shape:
        return xp.empty(shape, dtype=x.dtype, device=x.device)
    if max(change.new for change in changes.values()) > _MOST_PIXELS:
        raise opcore.OperatorError(f"it resizes an axis to at most {_MOST_PIXELS}, not to {shape}")
    y = x if method.mode == "nearest" else blendable(x)
    # The last axis costs the most for each value, so it is resized while there are the fewest.
    for dim in sorted(changes, key=lambda d: (1, -d) if changes[d].scale > 1 else (0, d)):
        y = _along(y, dim, sources(method, changes[dim]))
    if method.mode != "nearest":
        y = restored(y, x, rounds=method.antialias or method.mode == "cubic")
    for dim, change in changes.items() if method.crops else ():
        outside = xp.asarray(sources(method, change).outside, device=x.device)
        is_text = dtype_kind(x.dtype) == "O"
        y[(*[slice(None)] * dim, outside)] = b"" if is_text else method.extrapolation_value
    return y


def _along(x: Array, dim: int, taken: Sources) -> Array:
    xp = namespace(x)
    parts = (xp.take(x, i, axis=dim) for i in xp.asarray(taken.indices, device=x.device))
    y = next(parts)
    if taken.weights is not None:
        shaped = taken.weights.reshape(*taken.weights.shape, *[1] * (x.ndim - dim - 1))
        weights = xp.asarray(shaped, dtype=x.dtype, device=x.device)
        y *= weights[0]
        for tap, part in enumerate(parts, 1):
            part *= weights[tap]
            y += part
    return y


@kernel("Resize", 11, portable=True, host_inputs=(1, 2, 3), sized_by=(2, 3))
def resize(
    x: Array,
    roi: Array | None = None,
    scales: Array | None = None,
    sizes: Array | None = None,
    *,
    axes: Sequence[int] = (),
    keep_aspect_ratio_policy: Literal["stretch", "not_larger", "not_smaller"] = "stretch",
    **attributes: Unpack[MethodAttributes],
) -> Array:
    """Resample to new sizes or by factors, from the nearest pixels or by interpolating."""
    method = Method(**attributes)
    dims = [canonical_axis(axis, x.ndim) for axis in axes or range(x.ndim)]
    if len(set(dims)) < len(dims):
        raise opcore.OperatorError(f"axes {list(axes)} name an axis twice")
    if _is_given(scales) == _is_given(sizes):
        raise opcore.OperatorError("it needs either scales or sizes, and not both")
    old = [x.shape[dim] for dim in dims]
    if _is_given(scales):
        changes = _by_scales(old, scales)
    else:
        changes = _by_sizes(old, sizes, keep_aspect_ratio_policy)
    if method.crops and _is_given(roi):
        ends = _numbers("roi", roi, 2 * len(dims))
        changes = [
            c._replace(start=ends[i], end=ends[len(dims) + i]) for i, c in enumerate(changes)
        ]
    return _resize(x, dict(zip(dims, changes, strict=True)), method)


def _resize_by_scales(x: Array, scales: Array, mode: str) -> Array:
    method = Method(mode.removeprefix("bi"), "asymmetric", "legacy")
    return _resize(x, dict(enumerate(_by_scales(x.shape, scales))), method)


@kernel("Upsample", 9, portable=True, host_inputs=(1,), sized_by=(1,))
@kernel("Resize", 10, portable=True, host_inputs=(1,), sized_by=(1,))
def resize_10(x: Array, scales: Array, *, mode: _LegacyMode = "nearest") -> Array:
    """Resample by a factor for each axis, keeping the first pixel in its place."""
    return _resize_by_scales(x, scales, mode)


@kernel("Upsample", 7, portable=True)
def upsample_7(x: Array, *, scales: Sequence[float], mode: _LegacyMode = "nearest") -> Array:
    """Enlarge by a fixed factor for each axis, keeping the first pixel in its place."""
    return _resize_by_scales(x, np.array(scales), mode)


KERNELS = [resize, resize_10, upsample_7]
