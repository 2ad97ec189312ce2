"""Element-wise functions of vectors, named as in NumPy and with its NaNs and infinities.

Each is within a few units in the last place. Comparisons give 1 or 0.
"""

import math
import operator
from collections.abc import Callable, Sequence

from opcore_jit.native.ir import FLOATS, INTS, Register

_SIGN = -(1 << 31)
# Adding this rounds a float to a whole number, which its low bits then hold.
_ROUNDER = 1.5 * 2**23
# Its first part has so few bits that a product with an exponent is exact.
_LN2_HIGH = round(math.log(2) * 2**12) / 2**12
_LN2_LOW = math.log(2) - _LN2_HIGH
# x P(x²) / Q(x²), lowest powers first, and the x from which the function rounds to 1. They were
# fitted by reweighted least squares, to a relative error of 2.2e-8.
_TANH = (
    (1, 0.133839796, 0.0034989953, 2.06612496e-05, 1.34198036e-08),
    (1, 0.467173011, 0.0258902034, 0.000329103709, 7.80472195e-07),
    9.0,
)
_ERF = (
    (1.12837917, 0.189160514, 0.0526018234, 0.00371658045, 0.000284564124, 2.070407e-06),
    (1, 0.50097211, 0.113610155, 0.0148710572, 0.00115206105, 3.82843825e-05),
    3.9,
)


def _intrinsic(name: str) -> Callable[..., Register]:
    return lambda x, *others: x.code.call(FLOATS, f"{name}.v16f32", x, *map(x.like, others))


multiply_add, _absolute = _intrinsic("fmuladd"), _intrinsic("fabs")


def _bits(x: Register) -> Register:
    return x.cast("bitcast", INTS)


def _floats(bits: Register) -> Register:
    return bits.cast("bitcast", FLOATS)


def _with_sign_of(x: Register, size: Register) -> Register:
    return _floats(_bits(size) | (_bits(x) & _SIGN))


def _polynomial(x: Register, coefficients: Sequence[float]) -> Register:
    y = x.like(coefficients[-1])
    for each in reversed(coefficients[:-1]):
        y = multiply_add(y, x, each)
    return y


def _saturating(
    x: Register, above: Sequence[float], below: Sequence[float], limit: float
) -> Register:
    size, square = _absolute(x), x * x
    y = size * _polynomial(square, above) / _polynomial(square, below)
    y = (size >= limit).choose(x.like(1), y.at_most(1))
    return _with_sign_of(x, y)


def _small_expm1(x: Register) -> Register:
    """By Taylor's series, up to a size of ln(2) / 2."""
    return x * _polynomial(x, [1 / math.factorial(n) for n in range(1, 8)])


def _exp(x: Register) -> Register:
    # Beyond these, the result is 0 or infinite all the same.
    x = x.at_least(-104).at_most(89)
    rounded = multiply_add(x, 1 / math.log(2), _ROUNDER)
    whole = rounded - _ROUNDER
    rest = multiply_add(whole, -_LN2_LOW, multiply_add(whole, -_LN2_HIGH, x))
    power = _bits(rounded) - _bits(x.like(_ROUNDER))
    # In two factors, since the power of two itself may be no normal float.
    half = power >> 1
    first, second = (_floats((each + 127) << 23) for each in (half, power - half))
    return (_small_expm1(rest) + 1) * first * second


def _tanh(x: Register) -> Register:
    """GELU takes it from 1, so near 1 it needs a slower form, which is rounded only once."""
    code, size = x.code, _absolute(x)
    y, is_near_one = code.variable(_saturating(x, *_TANH)), size > 2.5
    with code.when(code.call("i1", "vector.reduce.or.v16i1", is_near_one)):
        exact = x.like(1) - x.like(2) / (_exp(size.at_most(10) * 2) + 1)
        y.store(is_near_one.choose(_with_sign_of(x, exact), y.load()))
    return y.load()


def _log(x: Register) -> Register:
    is_subnormal = x < 2.0**-126
    bits = _bits(is_subnormal.choose(x * 2.0**23, x))
    # The power of two that leaves a factor between the roots of 1/2 and of 2.
    power = (bits - _bits(x.like(math.sqrt(0.5)))) >> 23
    factor = _floats(bits - (power << 23))
    whole = power.cast("sitofp", FLOATS) - is_subnormal.choose(x.like(23), 0)
    ratio = (factor - 1) / (factor + 1)
    y = ratio * _polynomial(ratio * ratio, [2 / n for n in (1, 3, 5, 7, 9)])
    y = multiply_add(whole, _LN2_HIGH, multiply_add(whole, _LN2_LOW, y))
    y = (x > 0).choose((x < math.inf).choose(y, x), math.nan)
    return x.equals(0).choose(x.like(-math.inf), y)


def _log1p(x: Register) -> Register:
    """The quotient makes up for the rounding of 1 + x."""
    total = x + 1
    is_own_result = total.equals(1) | x.equals(math.inf)
    return is_own_result.choose(x, _log(total) * (x / (total - 1)))


FUNCTIONS: dict[str, Callable[..., Register]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": lambda x: x.code.emit(FLOATS, f"fneg {x}"),
    "absolute": _absolute,
    **{name: _intrinsic(name) for name in ("sqrt", "floor", "ceil")},
    "maximum": lambda a, b: ((a > b) | a.differs(a)).choose(a, b),
    "minimum": lambda a, b: ((a < b) | a.differs(a)).choose(a, b),
    "less": lambda a, b: (a < b).choose(a.like(1), 0),
    "less_equal": lambda a, b: (a <= b).choose(a.like(1), 0),
    "where": lambda condition, a, b: condition.differs(0).choose(a, b),
    # The first operand, broadcast against any other.
    "copy": lambda x, *_: x,
    "exp": _exp,
    "expm1": lambda x: (_absolute(x) < 0.34).choose(_small_expm1(x), _exp(x) - 1),
    "log": _log,
    "log1p": _log1p,
    "tanh": _tanh,
    "erf": lambda x: _saturating(x, *_ERF),
}
COSTLY = frozenset({"exp", "expm1", "log", "log1p", "tanh", "erf"})
