"""Proposals, boxes and regions, for detection models."""

from opcore_numpy.detection import _detections, _keypoints, _proposals, _pyramids, _regions

# A library's kernels are found among its globals and in its global dicts.
_DETECTIONS, _KEYPOINTS, _PROPOSALS, _PYRAMIDS, _REGIONS = map(
    vars, (_detections, _keypoints, _proposals, _pyramids, _regions)
)
