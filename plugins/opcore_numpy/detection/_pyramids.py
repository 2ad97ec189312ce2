"""Feature pyramids: gathering regions from their levels, sharing them out, and restoring order."""

from typing import TypedDict, Unpack

import numpy as np

import opcore
from opcore_numpy.detection._coding import require_columns
from opcore_numpy.kit import Array, kernel, require_dtype, require_shape
from opcore_numpy.kit.indexing import require_indices

# Each level halves an image's sides, so no pyramid has more.
_MOST_LEVELS = 16


class _Levels(TypedDict, total=False):
    roi_canonical_scale: int
    roi_canonical_level: int
    roi_min_level: int
    roi_max_level: int
    legacy_plus_one: bool


@kernel("CollectRpnProposals")
def collect(
    *inputs: Array, rpn_min_level: int = 2, rpn_max_level: int = 6, rpn_post_nms_topN: int = 2000
) -> Array:
    """The best regions of all levels. It takes each level's regions, then each level's scores."""
    return _collected(inputs, rpn_max_level - rpn_min_level + 1, rpn_post_nms_topN)


@kernel("DistributeFpnProposals", outputs=(2, None), sized_by=(0,))
def distribute(rois: Array, *, ctx: opcore.Context, **levels: Unpack[_Levels]) -> tuple[Array, ...]:
    """The regions whose size suits each level, and the indices that restore their order."""
    return _distributed(rois, ctx.num_outputs - 1, **levels)


@kernel(
    "CollectAndDistributeFpnRpnProposals",
    outputs=(3, None),
    sized_by=tuple(range(2 * _MOST_LEVELS)),
)
def collect_and_distribute(
    *inputs: Array,
    ctx: opcore.Context,
    rpn_min_level: int = 2,
    rpn_max_level: int = 6,
    rpn_post_nms_topN: int = 2000,
    **levels: Unpack[_Levels],
) -> tuple[Array, ...]:
    """The result of CollectRpnProposals, followed by what DistributeFpnProposals makes of it."""
    rois = _collected(inputs, rpn_max_level - rpn_min_level + 1, rpn_post_nms_topN)
    return rois, *_distributed(rois, ctx.num_outputs - 2, **levels)


def _collected(inputs: tuple[Array, ...], levels: int, limit: int) -> Array:
    if not 1 <= levels <= _MOST_LEVELS:
        raise opcore.OperatorError(f"a pyramid has 1 to {_MOST_LEVELS} levels, not {levels}")
    if len(inputs) != 2 * levels:
        raise opcore.OperatorError(
            f"rpn_min_level to rpn_max_level are {levels} levels, which take regions and scores "
            f"each, and there are {len(inputs)} inputs"
        )
    require_dtype(("float32",), *inputs)
    for rois, scores in zip(inputs[:levels], inputs[levels:], strict=True):
        require_columns("the regions", rois, 5)
        require_shape("a level's scores", scores.ravel(), (len(rois),))
    order = np.argsort(-np.concatenate(inputs[levels:], axis=None), kind="stable")
    return np.concatenate(inputs[:levels])[order[:limit] if limit > 0 else order]


def _distributed(
    rois: Array,
    outputs: int,
    *,
    roi_canonical_scale: int = 224,
    roi_canonical_level: int = 4,
    roi_min_level: int = 2,
    roi_max_level: int = 5,
    legacy_plus_one: bool = True,
) -> tuple[Array, ...]:
    require_dtype(("float32",), rois)
    require_columns("the regions", rois, 5)
    levels = range(roi_min_level, roi_max_level + 1)
    if not levels or len(levels) != outputs:
        raise opcore.OperatorError(
            f"roi_min_level to roi_max_level are {len(levels)} levels, and {outputs} have an output"
        )
    sides = np.sqrt((rois[:, 3:] - rois[:, 1:3] + legacy_plus_one).prod(1))
    # The small term keeps a side of exactly a level's size from being rounded to the level below.
    suited = np.floor(roi_canonical_level + np.log2(sides / roi_canonical_scale + 1e-6))
    suited = np.fmin(np.fmax(suited, roi_min_level), roi_max_level)
    restoring = np.argsort(np.argsort(suited, kind="stable")).astype(np.int32)
    return *(rois[suited == level] for level in levels), restoring


@kernel(
    "BatchPermutation",
    shape=lambda inputs, arguments: inputs[:1],
    gradient="BatchPermutationGradient(x1, dy0) -> dx0",
)
def batch_permutation(x: Array, indices: Array) -> Array:
    """Reorder the rows: row i of the result is row indices[i]."""
    _check_order(x, indices)
    return x[indices]


@kernel("BatchPermutationGradient")
def batch_permutation_gradient(indices: Array, dy: Array) -> Array:
    _check_order(dy, indices)
    dx = np.zeros_like(dy)
    for index, row in zip(indices, dy, strict=True):
        dx[index] += row
    return dx


def _check_order(x: Array, indices: Array) -> None:
    if not x.ndim:
        raise opcore.OperatorError("a scalar has no rows to reorder")
    require_shape("the indices", indices, x.shape[:1])
    require_indices(indices, len(x))


@kernel("UpsampleNearest", gradient="UpsampleNearestGradient(x0, dy0) -> dx0")
def upsample_nearest(x: Array, *, scale: int = 2) -> Array:
    """Repeat each pixel `scale` times along the last two axes."""
    if scale < 1 or x.ndim < 2:
        raise opcore.OperatorError("it takes a positive scale, and at least two dimensions")
    return x.repeat(scale, -1).repeat(scale, -2)


@kernel("UpsampleNearestGradient")
def upsample_nearest_gradient(x: Array, dy: Array, *, scale: int = 2) -> Array:
    return dy.reshape(*x.shape[:-1], scale, x.shape[-1], scale).sum((-3, -1))
