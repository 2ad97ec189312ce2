"""Pooling quantized images over windows."""

from typing import Any, Unpack

import numpy as np

import opcore
from opcore_numpy.int8._tensor import AWAY_FROM_ZERO, QuantizedTensor, images, like, rounded
from opcore_numpy.int8._windows import Windows, placed
from opcore_numpy.kit import kernel
from opcore_numpy.kit.windows import window_maxima, window_sums


def _declare_pools(relu: bool) -> list[opcore.Kernel[..., Any]]:
    def maxima(x: QuantizedTensor, **given: Unpack[Windows]) -> QuantizedTensor:
        data = images(x).data
        for dim, axis in enumerate(placed(given, data.shape[1:3]), 1):
            data = window_maxima(np, data, dim, axis, lowest=0)
        return like(x, np.maximum(data, x.zero_point) if relu else data, given)

    def means(x: QuantizedTensor, **given: Unpack[Windows]) -> QuantizedTensor:
        down, across = placed(given, images(x).data.shape[1:3])
        sums = window_sums(np, window_sums(np, x.centred(np.int64), 1, down), 2, across)
        return rounded(sums, AWAY_FROM_ZERO * x.scale / (down.kernel * across.kernel), given, relu)

    name, ending = "Relu" * relu, ", or 0 if that is more" * relu
    where = f"each window of quantized NHWC images{ending}."
    return [
        kernel(f"Int8MaxPool{name}", doc=f"The largest value in {where}")(maxima),
        kernel(f"Int8AveragePool{name}", doc=f"The mean, padding included, of {where}")(means),
    ]


POOLS = _declare_pools(relu=False) + _declare_pools(relu=True)
