"""DequantizePacked, which reads the blocks of quantised weights that GGUF files hold.

A format is a record of fields and a function of them. Each field arrives as a matrix with a row for
each block, and floats arrive as float32, which is also the precision of all arithmetic.
"""

import importlib
from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import NamedTuple

import ml_dtypes
import numpy as np

import opcore
from opcore_numpy.kit import Array, require_dtype, require_shape
from opcore_onnx._common import dtype_of, kernel, widened

_NONLINEAR = np.array(
    [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113], np.int8
)
# The 4-bit floats are used at twice their value, which makes them integers, with half the scale.
_DOUBLED_FLOAT4 = (widened(np.arange(16, dtype="u1").view(ml_dtypes.float4_e2m1fn)) * 2).astype(
    "i1"
)


def _codes(packed: Array, bits: int, run: int, highs: Array | None = None) -> Array:
    """Each run of bytes gives the lowest codes of all its bytes, then the next, and so on.

    `highs` are further bits, which go above those.
    """
    shifts = np.arange(0, 8, bits, dtype=np.uint8)[:, None]
    codes = (packed.reshape(len(packed), -1, 1, run) >> shifts) & (2**bits - 1)
    codes = codes.reshape(len(packed), -1).view(np.int8)
    return codes if highs is None else codes | highs << bits


def _scaled(scales: Array, codes: Array) -> Array:
    """Each scale serves an equal share of its block."""
    return (scales[..., None] * codes.reshape(*scales.shape, -1)).reshape(codes.shape)


def _shifted(scales: Array, codes: Array, minima: Array) -> Array:
    return _scaled(scales, codes).reshape(*minima.shape, -1) - minima[..., None]


def _five_bits(high: Array, low: Array) -> Array:
    return _codes(low, 4, 16, _codes(high, 1, 1))


def _q2_k(groups: Array, packed: Array, scale: Array, minimum: Array) -> Array:
    return _shifted(scale * (groups & 15), _codes(packed, 2, 32), minimum * (groups >> 4))


def _q3_k(high: Array, low: Array, groups_low: Array, groups_high: Array, scale: Array) -> Array:
    groups = _codes(groups_low, 4, 8, _codes(groups_high, 2, 4)) - 32
    return _scaled(scale * groups, _codes(low, 2, 32, _codes(high, 1, 32)) - 4)


def _q4_k(scale: Array, minimum: Array, groups: Array, low: Array, highs: Array = None) -> Array:
    # Eight scales and eight minima of 6 bits share 12 bytes. The last four of each are in pieces.
    first, second, rest = np.split(groups, 3, axis=1)
    scales = np.hstack([first & 63, rest & 15 | first >> 6 << 4])
    minima = np.hstack([second & 63, rest >> 4 | second >> 6 << 4])
    return _shifted(scale * scales, _codes(low, 4, 32, highs), minimum * minima)


def _q5_k(scale: Array, minimum: Array, groups: Array, high: Array, low: Array) -> Array:
    return _q4_k(scale, minimum, groups, low, _codes(high, 1, 32))


def _q6_k(low: Array, high: Array, groups: Array, scale: Array) -> Array:
    return _scaled(scale * groups, _codes(low, 4, 64, _codes(high, 2, 32)) - 32)


def _iq4_xs(scale: Array, groups_high: Array, groups_low: Array, packed: Array) -> Array:
    groups = _codes(groups_low, 4, 1, _codes(groups_high, 2, 1)) - 32
    return _scaled(scale * groups, _NONLINEAR[_codes(packed, 4, 16)])


def _tq1_0(first: Array, second: Array, third: Array, scale: Array) -> Array:
    # A byte is a fraction of 256 in base 3. Multiplying by 3 drops its leading digit by overflow.
    runs = (first, 5), (second, 5), (third, 4)
    fractions = np.hstack([run * 3**place for run, digits in runs for place in range(digits)])
    return scale * ((fractions.astype(np.int16) * 3 >> 8) - 1)


def _mxfp4(exponent: Array, packed: Array) -> Array:
    half_scale = np.ldexp(np.float32(1), exponent.astype(np.int32) - 128)
    return half_scale * _DOUBLED_FLOAT4[_codes(packed, 4, 16)]


def _nvfp4(groups: Array, packed: Array) -> Array:
    # The scales have no sign. The code that would be NaN means 0, unless its spare bit is set.
    scales = widened((groups & 127).view(ml_dtypes.float8_e4m3fn))
    scales[groups == 127], scales[groups == 255] = 0, 480
    return _scaled(scales / 2, _DOUBLED_FLOAT4[_codes(packed, 4, 8)])


def _by_codebook(name: str, blocks: Array) -> Array:
    """These formats index tables of thousands of entries, which their makers' package holds."""
    try:
        gguf = importlib.import_module("gguf")
    except ImportError:
        raise opcore.OperatorError(f"the format {name} needs: pip install gguf") from None
    return gguf.dequantize(np.ascontiguousarray(blocks), gguf.GGMLQuantizationType[name.upper()])


class _Format(NamedTuple):
    values: int
    fields: str
    decode: Callable[..., Array]


_CODEBOOK_BYTES = {
    "iq1_s": 50,
    "iq1_m": 56,
    "iq2_xxs": 66,
    "iq2_xs": 74,
    "iq2_s": 82,
    "iq3_xxs": 98,
    "iq3_s": 110,
}
# In the short functions d is the scale, m the minimum, h the high bits and q the codes.
_FORMATS = {
    "q1_0": _Format(128, "<f2,16u1", lambda d, q: np.where(_codes(q, 1, 1), d, -d)),
    "q2_0": _Format(64, "<f2,16u1", lambda d, q: d * (_codes(q, 2, 1) - 1)),
    "q4_0": _Format(32, "<f2,16u1", lambda d, q: d * (_codes(q, 4, 16) - 8)),
    "q4_1": _Format(32, "<f2,<f2,16u1", lambda d, m, q: d * _codes(q, 4, 16) + m),
    "q5_0": _Format(32, "<f2,4u1,16u1", lambda d, h, q: d * (_five_bits(h, q) - 16)),
    "q5_1": _Format(32, "<f2,<f2,4u1,16u1", lambda d, m, h, q: d * _five_bits(h, q) + m),
    "q8_0": _Format(32, "<f2,32i1", lambda d, q: d * q),
    "q8_1": _Format(32, "<f2,<f2,32i1", lambda d, _sum, q: d * q),
    "q2_k": _Format(256, "16u1,64u1,<f2,<f2", _q2_k),
    "q3_k": _Format(256, "32u1,64u1,8u1,4u1,<f2", _q3_k),
    "q4_k": _Format(256, "<f2,<f2,12u1,128u1", _q4_k),
    "q5_k": _Format(256, "<f2,<f2,12u1,32u1,128u1", _q5_k),
    "q6_k": _Format(256, "128u1,64u1,16i1,<f2", _q6_k),
    "q8_k": _Format(256, "<f4,256i1,32u1", lambda d, q, _sums: d * q),
    "iq4_nl": _Format(32, "<f2,16u1", lambda d, q: d * _NONLINEAR[_codes(q, 4, 16)]),
    "iq4_xs": _Format(256, "<f2,2u1,4u1,128u1", _iq4_xs),
    "tq1_0": _Format(256, "32u1,16u1,4u1,<f2", _tq1_0),
    "tq2_0": _Format(256, "64u1,<f2", lambda q, d: d * (_codes(q, 2, 32) - 1)),
    "mxfp4": _Format(32, "u1,16u1", _mxfp4),
    "nvfp4": _Format(64, "4u1,32u1", _nvfp4),
    **{
        name: _Format(256, f"{size}u1,", partial(_by_codebook, name))
        for name, size in _CODEBOOK_BYTES.items()
    },
}


@kernel("DequantizePacked", 29)
def dequantize_packed(
    x: Array, *, format: str, shape: Sequence[int], output_dtype: int = 1
) -> Array:
    """Decode bytes in one of GGUF's formats of quantised blocks, such as "gguf:q4_0"."""
    require_dtype(("uint8",), x)
    family, _, name = format.partition(":")
    if family != "gguf" or name not in _FORMATS:
        known = ", ".join(f"gguf:{each}" for each in _FORMATS)
        raise opcore.OperatorError(f"{format!r} is not a format; those are {known}")
    values, fields, decode = _FORMATS[name]
    if not shape or min(shape) < 0 or shape[-1] % values:
        raise opcore.OperatorError(f"the shape {list(shape)} must end in whole blocks of {values}")
    record, count = np.dtype(fields), prod(shape) // values
    require_shape("the packed bytes", x, (count * record.itemsize,))
    if not count:
        return np.empty(shape, dtype_of(output_dtype))
    blocks = np.ascontiguousarray(x).view(record)
    y = decode(*(widened(blocks[field].reshape(count, -1)) for field in record.names or ()))
    return y.reshape(shape).astype(dtype_of(output_dtype), copy=False)
