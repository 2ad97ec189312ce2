"""ONNX's arithmetic, functions of one tensor, activations and logic."""

import math

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e5m2

import opcore
from onnx_models import assert_alike, assert_node_agrees, run_node

INF, NAN = math.inf, math.nan
SPECIAL = np.float32([-INF, -90, -2.5, -1, -0.5, -0.0, 0, 1e-8, 0.5, 1, 1.5, 3, 90, INF, NAN])
INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]


def normal(*shape, dtype=np.float32):
    return np.asarray(np.random.default_rng(shape).normal(0, 2, shape)).astype(dtype)


def run(kind, *inputs, opset=29, **attributes):
    return run_node(kind, list(map(np.asarray, inputs)), opset=opset, **attributes)[0]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x * (1 + np.vectorize(math.erf, [float])(x / math.sqrt(2))) / 2


def gelu_by_tanh(x):
    return x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3))


NAMED_ALIKE = "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Exp Expm1 Floor Log Log1p Round"
NAMED_ALIKE += " Reciprocal Sign Sin Sinh Sqrt Tan Tanh"
# Each in float64, as a textbook would write it.
UNARY = [
    *((name, {}, getattr(np, name.lower())) for name in NAMED_ALIKE.split()),
    ("Neg", {}, lambda x: 0 - x),
    ("Erf", {}, np.vectorize(math.erf, [float])),
    ("Relu", {}, lambda x: np.where(x < 0, 0, x)),
    *(
        ("LeakyRelu", {"alpha": a}, lambda x, a=a: np.where(x < 0, a * x, x))
        for a in (0.25, 0.0, 2.0)
    ),
    ("Elu", {"alpha": 2.0}, lambda x: np.where(x < 0, 2 * np.expm1(x), x)),
    ("Celu", {"alpha": 2.0}, lambda x: np.maximum(0, x) + np.minimum(0, 2 * np.expm1(x / 2))),
    ("Selu", {"alpha": 2.0, "gamma": 3.0}, lambda x: 3 * np.where(x < 0, 2 * np.expm1(x), x)),
    ("ThresholdedRelu", {}, lambda x: np.where(x > 1, x, 0)),
    ("Sigmoid", {}, sigmoid),
    ("HardSigmoid", {"alpha": 0.25}, lambda x: np.minimum(1, np.maximum(0, x / 4 + 0.5))),
    ("HardSwish", {}, lambda x: x * np.minimum(6, np.maximum(0, x + 3)) / 6),
    ("Softplus", {}, lambda x: np.logaddexp(0, x)),
    ("Softsign", {}, lambda x: x / (1 + np.abs(x))),
    ("Mish", {}, lambda x: x * np.tanh(np.logaddexp(0, x))),
    ("Gelu", {}, gelu),
    ("Gelu", {"approximate": "tanh"}, gelu_by_tanh),
    ("Swish", {"alpha": 0.5}, lambda x: x * sigmoid(x / 2)),
    ("Shrink", {"bias": 0.25}, lambda x: np.where(abs(x) > 0.5, x - np.sign(x) / 4, 0)),
]
BINARY = [
    ("Add", {}, np.add),
    ("Sub", {}, np.subtract),
    ("Mul", {}, np.multiply),
    ("Div", {}, np.divide),
    ("Mod", {}, np.remainder),
    ("Mod", {"fmod": 1}, np.fmod),
    ("Pow", {}, np.power),
    ("Sum", {}, np.add),
    ("Mean", {}, lambda a, b: (a + b) / 2),
    ("Max", {}, np.maximum),
    ("Min", {}, np.minimum),
    ("PRelu", {}, lambda x, slope: np.where(x > 0, x, slope * x)),
    ("Equal", {}, np.equal),
    ("Less", {}, np.less),
    ("Greater", {}, np.greater),
    ("LessOrEqual", {}, np.less_equal),
    ("GreaterOrEqual", {}, np.greater_equal),
]
TOLERANCES = {np.float32: 1e-5, np.float64: 1e-12, np.float16: 1e-3, bfloat16: 8e-3}


def assert_follows(formula, kind, inputs, attributes):
    dtype = inputs[0].dtype
    with np.errstate(all="ignore"):
        wanted = np.asarray(formula(*(x.astype(float) for x in inputs)))
        wanted = wanted if wanted.dtype == bool else wanted.astype(dtype)
    tolerance = TOLERANCES[dtype.type]
    assert_alike(run(kind, *inputs, **attributes), wanted, tolerance, min(tolerance, 1e-6))


@pytest.mark.parametrize(("kind", "attributes", "formula"), UNARY)
def test_a_function_follows_its_formula_in_every_float_type_and_size(kind, attributes, formula):
    others = [SPECIAL[2, ...], SPECIAL[:0], np.tile(SPECIAL, 2200)]
    for x in [*(SPECIAL.astype(dtype) for dtype in TOLERANCES), *others]:
        assert_follows(formula, kind, [x], attributes)


@pytest.mark.parametrize(("kind", "attributes", "formula"), BINARY)
def test_an_operator_follows_its_formula_for_all_pairs_of_special_values(kind, attributes, formula):
    for dtype in TOLERANCES:
        x = SPECIAL.astype(dtype)
        assert_follows(formula, kind, [x[:, None], x], attributes)
    for x in (SPECIAL[3, ...], SPECIAL[:0]):
        assert_follows(formula, kind, [x, SPECIAL[11, ...]], attributes)


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_gated_units_multiply_before_they_round(dtype):
    inputs = [normal(7, 3, dtype=dtype), normal(3, 7, dtype=dtype).T]
    assert_follows(lambda a, b: a * sigmoid(2 * a) * b, "SwiGLU", inputs, {"alpha": 2.0})
    assert_follows(lambda a, b: gelu(a) * b, "GeGLU", inputs, {})


@pytest.mark.parametrize("exponent", [2, 3, 4, -1, 0.5, -0.5, 1, 0])
def test_a_single_exponent_gives_what_the_general_power_does(exponent):
    x = np.append(SPECIAL, normal(33000))
    general = run("Pow", x, np.full(x.shape, exponent, np.float32))
    single = run("Pow", x, np.float32([[exponent]]))
    assert_alike(single, general[None], rtol=4e-7, atol=0)
    assert (np.signbit(single[0]) == np.signbit(general))[~np.isnan(general)].all()


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_are_exact_and_wrap_at_every_width(dtype):
    limits = np.iinfo(dtype)
    values = {limits.min, limits.min + 1, limits.max, limits.max - 2, 1, 2, 7, max(-7, limits.min)}
    a, b = sorted(values), sorted(values - {0})

    def quotient(m, n):
        return abs(m) // abs(n) * (1 if (m < 0) == (n < 0) else -1)

    for kind, attributes, formula in [
        ("Add", {}, int.__add__),
        ("Sub", {}, int.__sub__),
        ("Mul", {}, int.__mul__),
        ("Div", {}, quotient),
        ("Mod", {}, int.__mod__),
        ("Mod", {"fmod": 1}, lambda m, n: m - n * quotient(m, n)),
        ("Max", {}, max),
        ("BitwiseXor", {}, int.__xor__),
        ("BitShift", {"direction": "LEFT"}, lambda m, n: m << n if 0 <= n < 64 else 0),
        ("BitShift", {"direction": "RIGHT"}, lambda m, n: m >> (n if 0 <= n < 64 else 64)),
    ]:
        got = run(kind, np.array(a, dtype)[:, None], np.array(b, dtype), **attributes)
        wanted = [
            [(formula(m, n) - limits.min) % 2**limits.bits + limits.min for n in b] for m in a
        ]
        assert (got.dtype, got.tolist()) == (dtype, wanted), kind


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "wanted"),
    [
        ("Pow", [[3, -3], 39], {}, np.int64([3**39, -(3**39)])),
        ("Pow", [[3, -3], np.float32(39)], {}, np.int64([3**39, -(3**39)])),
        ("Pow", [np.int32([2, 1, -1, -1]), [-1, -2, -3, -4]], {}, np.int32([0, 1, -1, 1])),
        ("Pow", [np.int32([10, 16]), 0.5], {}, np.int32([3, 4])),
        ("Pow", [np.float32(-1), 2**24 + 1], {}, np.float32(-1)),
        ("Clip", [[2**62 + 1, -5], -1], {}, np.int64([2**62 + 1, -1])),
        ("Clip", [np.float16([INF, -INF])], {}, np.float16([65504, -65504])),
        ("Shrink", [[2**62 + 3, 0, -4]], {"bias": 2.0}, np.int64([2**62 + 1, 0, -2])),
        ("Relu", [np.int8([-128, 127])], {}, np.int8([0, 127])),
        ("PRelu", [[-(2**60) - 1, 3], 2], {}, np.int64([-(2**61) - 2, 3])),
        ("Sign", [np.uint8([0, 200])], {}, np.uint8([0, 1])),
        ("Erf", [np.int32([-9, 0, 1])], {"opset": 9}, np.int32([-1, 0, 0])),
        ("Mean", [np.float16(60000)] * 3, {}, np.float16(60000)),
        ("IsInf", [np.array([INF, -INF, 1], float8_e5m2)], {}, [True, True, False]),
        ("IsInf", [[INF, -INF]], {"detect_negative": 0, "detect_positive": 0}, [False, False]),
        ("IsNaN", [np.array([NAN, 1], bfloat16)], {}, [True, False]),
        ("LogSoftmax", [np.float32([0, -30])], {}, np.float32([-math.exp(-30), -30])),
        ("LogSoftmax", [[5.0, 5, -INF]], {}, [-math.log(2), -math.log(2), -INF]),
    ],
)
def test_cases_that_a_narrower_or_rounded_computation_gets_wrong(kind, inputs, attributes, wanted):
    assert_alike(run(kind, *inputs, **attributes), np.asarray(wanted), atol=0)


TEXT = np.array(["a", "é", ""], object)
MASK = np.array([[True], [False]])


@pytest.mark.parametrize(
    ("kind", "opset", "inputs", "attributes"),
    [
        ("Clip", 7, [SPECIAL], {"min": -1.0}),
        ("Clip", 11, [SPECIAL, None, np.float32([2])], {}),
        ("Clip", 13, [normal(5), SPECIAL[11, ...], SPECIAL[3, ...]], {}),
        ("Selu", 7, [normal(9)], {}),
        ("PRelu", 9, [normal(2, 3, 4), normal(3, 1)], {}),
        ("PRelu", 16, [normal(), normal(1)], {}),
        ("Sum", 8, [normal(3, 1), normal(), normal(2, 1, 4)], {}),
        ("Min", 8, [normal(3)], {}),
        ("Shrink", 9, [np.uint8([0, 1, 2, 5])], {"bias": 1.5, "lambd": 1.0}),
        ("Equal", 19, [TEXT, TEXT[:, None]], {}),
        ("Equal", 7, [MASK, MASK.T], {}),
        ("Where", 16, [MASK, normal(3), normal()], {}),
        *((kind, 7, [MASK, MASK.T], {}) for kind in ("And", "Or", "Xor")),
        *(
            (kind, opset, [x], attributes)
            for kind in ("Softmax", "LogSoftmax", "Hardmax")
            for opset in (7, 13)
            for x, attributes in [
                (normal(2, 3, 4).round() * 40, {}),
                (normal(2, 3, 4), {"axis": 0}),
                (normal(2, 0, 4), {"axis": 1}),
            ]
        ),
    ],
)
def test_onnx_runtime_agrees(kind, opset, inputs, attributes):
    assert_node_agrees(kind, inputs, opset=opset, **attributes)


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "message"),
    [
        ("Add", [normal(2), normal(2, dtype=float)], {}, "cannot mix float32 and float64"),
        ("Add", [normal(2), normal(3)], {}, "could not be broadcast"),
        ("Add", [MASK, MASK], {}, "takes numbers, not bool"),
        ("Div", [[1, 2], [1, 0]], {}, "integer division by zero"),
        ("Mod", [[1, 2], 0], {}, "integer division by zero"),
        ("Pow", [[0, 2], -1], {}, "0 has no negative power"),
        ("Max", [[1], [1], [1.0]], {}, "cannot mix int64 and float64"),
        ("Clip", [normal(2), normal(2)], {}, "a limit must be one value"),
        ("Clip", [[1], 0.5], {}, "cannot mix int64 and float64"),
        ("BitShift", [1.0, 1.0], {"direction": "LEFT"}, "takes integers"),
        ("Neg", [np.uint8(1)], {}, "takes signed numbers"),
        ("Sqrt", [4], {}, "takes floats"),
        ("Erf", [4], {}, "takes floats"),
        ("Celu", [1.0], {"alpha": 0.0}, "alpha must not be 0"),
        ("GeGLU", [normal(2, 3), normal(3)], {}, r"must have shape \[2, 3\]"),
        ("Softmax", [normal(3)], {"opset": 11}, "axis 1 is out of range"),
        ("And", [1, 1], {}, "takes Booleans"),
        ("Where", [1, 1, 1], {}, "takes bool"),
        ("Where", [True, 1, 1.0], {}, "cannot mix"),
    ],
)
def test_bad_inputs_are_refused(kind, inputs, attributes, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run(kind, *inputs, **attributes)
