"""Reductions, running totals and ranks along axes."""

from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx.reductions import _ranking, _reducing, _running

KERNELS = [*_reducing.KERNELS, *_ranking.KERNELS, *_running.KERNELS]
