"""Fourier transforms, windows and mel filters. A complex number is a last axis of two floats."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import opcore
from opcore_numpy.kit import INDICES, Array, canonical_axis, require_dtype, require_shape
from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx._common import (
    AnyKernel,
    dtype_of,
    kernel,
    narrowed,
    require_floats,
    scalar,
    widened,
)


def _count(what: str, x: Array, least: int) -> int:
    require_dtype(INDICES, x)
    count: int = scalar(what, x)
    if count < least:
        raise opcore.OperatorError(f"{what} must be at least {least}, and is {count}")
    return count


def _numbers(x: Array) -> Array:
    """Real or complex numbers, without the last axis."""
    if x.ndim < 2 or x.shape[-1] not in (1, 2):
        raise opcore.OperatorError(f"a signal needs a last axis of 1 or 2, not {list(x.shape)}")
    x = widened(x)
    if x.shape[-1] == 2:
        x = np.ascontiguousarray(x).view(np.result_type(x, np.complex64))
    return x[..., 0]


def _parts(z: Array, like: Array) -> Array:
    """The reverse of `_numbers`."""
    return narrowed(np.ascontiguousarray(z)[..., None].view(z.real.dtype), like)


def _spectrum(z: Array, length: int | None, axis: int, onesided: bool) -> Array:
    if onesided and z.dtype.kind != "c":
        return np.fft.rfft(z, length, axis)
    whole = np.fft.fft(z, length, axis)
    return whole.take(np.arange(whole.shape[axis] // 2 + 1), axis) if onesided else whole


def _dft(x: Array, length: Array | None, axis: int, inverse: bool, onesided: bool) -> Array:
    require_floats(x)
    z, axis = _numbers(x), canonical_axis(axis, x.ndim)
    if axis == z.ndim:
        raise opcore.OperatorError("it cannot transform the axis of real and imaginary parts")
    size = None if length is None else _count("the length", length, 1)
    if inverse:
        return _parts(np.fft.irfft(z, size, axis) if onesided else np.fft.ifft(z, size, axis), x)
    return _parts(_spectrum(z, size, axis, onesided), x)


@kernel("DFT", 17, sized_by=(1,))
def dft_17(
    x: Array,
    length: Array | None = None,
    *,
    axis: int = 1,
    inverse: bool = False,
    onesided: bool = False,
) -> Array:
    """The discrete Fourier transform along the attribute `axis`, or its inverse."""
    return _dft(x, length, axis, inverse, onesided)


@kernel("DFT", 20, sized_by=(1, 2))
def dft(
    x: Array,
    length: Array | None = None,
    axis: Array | None = None,
    *,
    inverse: bool = False,
    onesided: bool = False,
) -> Array:
    """The discrete Fourier transform along an axis, or its inverse."""
    return _dft(x, length, -2 if axis is None else scalar("the axis", axis), inverse, onesided)


@kernel("STFT", 17, sized_by=(1, 3))
def stft(
    x: Array,
    step: Array,
    window: Array | None = None,
    length: Array | None = None,
    *,
    onesided: bool = True,
) -> Array:
    """The Fourier transform of each frame of a batch of signals, with a frame every `step`."""
    require_floats(x, window)
    # torch's exporter leaves out the last axis of a real signal.
    z = _numbers(x[..., None] if x.ndim == 2 else x)
    if z.ndim != 2:
        raise opcore.OperatorError(f"it takes a batch of signals, not {list(x.shape)}")
    size = z.shape[1] if window is None else window.size
    size = size if length is None else _count("the length of a frame", length, 1)
    if size > z.shape[1]:
        raise opcore.OperatorError(f"a frame of {size} is longer than the signal, {z.shape[1]}")
    frames = sliding_window_view(z, size, axis=1)[:, :: _count("the step", step, 1)]
    if window is not None:
        require_shape("the window", window, (size,))
        frames = frames * widened(window)
    return _parts(_spectrum(frames, None, -1, onesided), x)


def _cosines(size: Array, coefficients: Sequence[float], periodic: bool, datatype: int) -> Array:
    """A window that is a sum of cosines, of 0, 1, 2 and so on periods."""
    count = _count("the size", size, 0)
    angles = 2 * np.pi * np.arange(count) / (count if periodic else count - 1)
    y = np.cos(np.outer(angles, range(len(coefficients)))) @ coefficients
    return y.astype(dtype_of(datatype))


def _window(name: str, *coefficients: float) -> AnyKernel:
    @kernel(f"{name}Window", 17, sized_by=(0,), doc=f"A {name} window, periodic or symmetric.")
    def window(size: Array, *, output_datatype: int = 1, periodic: bool = True) -> Array:
        return _cosines(size, coefficients, periodic, output_datatype)

    return window


windows = [
    _window("Hann", 0.5, -0.5),
    _window("Hamming", 25 / 46, -21 / 46),
    _window("Blackman", 0.42, -0.5, 0.08),
]


@kernel("HammingWindow", 29, sized_by=(0,))
def hamming_window(
    size: Array,
    *,
    alpha: float = 0.54,
    beta: float = 0.46,
    output_datatype: int = 1,
    periodic: bool = True,
) -> Array:
    """A window of alpha less beta times one period of a cosine, periodic or symmetric."""
    return _cosines(size, (alpha, -beta), periodic, output_datatype)


@kernel("MelWeightMatrix", 17, sized_by=(0, 1))
def mel_weight_matrix(
    bands: Array,
    dft_length: Array,
    sample_rate: Array,
    lowest: Array,
    highest: Array,
    *,
    output_datatype: int = 1,
) -> Array:
    """Triangular filters on the mel scale, as a matrix of frequencies by bands."""
    require_floats(lowest, highest)
    count, length = _count("the number of bands", bands, 0), _count("the length", dft_length, 1)
    bins, bins_per_hertz = length // 2 + 1, (length + 1) / _count("the sample rate", sample_rate, 1)
    edges = np.array([scalar("an edge", lowest), scalar("an edge", highest)], np.float64)
    if not 0 <= edges[0] <= edges[1] <= bins / bins_per_hertz:
        raise opcore.OperatorError("the edges must rise from 0 to at most half the sample rate")
    # As in ONNX Runtime, the corners are whole bins, and the last is one step below the top edge.
    bottom, top = 2595 * np.log10(1 + edges / 700)
    mels = np.linspace(bottom, top, count + 2, endpoint=False)
    corners = np.floor(700 * (10 ** (mels / 2595) - 1) * bins_per_hertz)
    left, peak, right = corners[:-2], corners[1:-1], corners[2:]
    rows = np.arange(bins)[:, None]
    slopes = np.where(rows < peak, (rows - left) / (peak - left), (right - rows) / (right - peak))
    return np.where(rows == peak, 1, np.maximum(slopes, 0)).astype(dtype_of(output_datatype))
