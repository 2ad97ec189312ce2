"""ONNX's normalisations, beyond what its conformance cases show."""

import ml_dtypes
import numpy as np
import pytest

import opcore
from onnx_models import assert_alike, assert_node_agrees, run_node
from opcore.testing import check_op

RNG = np.random.default_rng(0)
X = RNG.normal(size=(2, 4, 3, 5)).astype("float32")
SCALE, BIAS, MEAN, VAR = RNG.uniform(0.5, 2, (4, 4)).astype("float32")
ROW = X[0, 0, 0]


def standard(x, axes, epsilon=1e-5):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


def affine(x, scale, bias):
    return x * scale[:, None, None] + bias[:, None, None]


def grouped(x):
    return standard(x.reshape(len(x), 2, 30), 2).reshape(x.shape)


def by_neighbours(x):
    squares = np.stack([(x[:, max(c - 1, 0) : c + 3] ** 2).sum(1) for c in range(4)], 1)
    return x / (1 + 0.5 / 4 * squares) ** 0.75


# The operator, its opset, its inputs after X, its attributes and its formula.
CASES = [
    (
        "LayerNormalization",
        17,
        [ROW, ROW],
        {"axis": 2},
        lambda x, s, b: standard(x, (2, 3)) * s + b,
    ),
    (
        "RMSNormalization",
        23,
        [ROW],
        {},
        lambda x, s: x * s / np.sqrt((x * x).mean(3, keepdims=True) + 1e-5),
    ),
    (
        "InstanceNormalization",
        7,
        [SCALE, BIAS],
        {},
        lambda x, s, b: affine(standard(x, (2, 3)), s, b),
    ),
    (
        "GroupNormalization",
        18,
        [SCALE[:2], BIAS[:2]],
        {"num_groups": 2},
        lambda x, s, b: affine(grouped(x), s.repeat(2), b.repeat(2)),
    ),
    (
        "GroupNormalization",
        21,
        [SCALE, BIAS],
        {"num_groups": 2},
        lambda x, s, b: affine(grouped(x), s, b),
    ),
    *(
        (
            "BatchNormalization",
            opset,
            [SCALE, BIAS, MEAN, VAR],
            {},
            lambda x, s, b, m, v: affine(x - m[:, None, None], s / np.sqrt(v + 1e-5), b),
        )
        for opset in (7, 15)
    ),
    ("LRN", 7, [], {"size": 4, "alpha": 0.5}, by_neighbours),
    ("LpNormalization", 7, [], {"p": 1, "axis": -3}, lambda x: x / abs(x).sum(1, keepdims=True)),
    ("MeanVarianceNormalization", 9, [], {"axes": [1, -1]}, lambda x: standard(x, (1, 3), 0)),
]
every_case = pytest.mark.parametrize(("kind", "opset", "others", "attributes", "formula"), CASES)


@every_case
def test_each_follows_its_formula_in_every_dtype(kind, opset, others, attributes, formula):
    for dtype, error in [("float16", 2e-3), (ml_dtypes.bfloat16, 1e-2), ("float64", 1e-7)]:
        # The squares of these overflow float16.
        inputs = [each.astype(dtype) for each in (X * 300, *others)]
        wanted = formula(*(each.astype(float) for each in inputs)).astype(dtype)
        assert_alike(run_node(kind, inputs, opset=opset, **attributes), [wanted], error, error)


@every_case
def test_traits_are_true_and_nan_spreads_by_the_formula(kind, opset, others, attributes, formula):
    x = X.copy()
    x[0, 0, 0, 0] = np.nan
    check_op(kind, [x, *others], attributes, reference=formula, domain="ai.onnx", version=opset)


@every_case
def test_an_empty_batch_stays_empty(kind, opset, others, attributes, formula):
    assert_alike(run_node(kind, [X[:0], *others], opset=opset, **attributes), [X[:0]])


def test_a_large_mean_does_not_swamp_the_variance():
    x = X + 1000
    (y,) = run_node("LayerNormalization", [x, np.ones(5, "float32")])
    assert_alike(y, standard(x.astype(float), 3).astype("float32"), atol=1e-3)


def test_statistics_have_the_stash_type_and_rms_that_of_its_scale():
    inputs = [X.astype(float), ROW.astype(float)]
    _, mean, _ = run_node("LayerNormalization", inputs, outputs=3, stash_type=16)
    assert_alike(mean, X.mean(3, keepdims=True).astype(ml_dtypes.bfloat16), rtol=1e-2)
    assert run_node("RMSNormalization", [X, ROW.astype("float16")])[0].dtype == "float16"
    check_op("LayerNormalization", [X, ROW], outputs=3, domain="ai.onnx", version=17)


def test_old_batch_norm_trains_when_it_has_more_outputs():
    got = run_node("BatchNormalization", [X, SCALE, BIAS, MEAN, VAR], opset=9, outputs=5)
    mean, var = X.mean((0, 2, 3)), X.var((0, 2, 3))
    running = MEAN * 0.9 + mean * 0.1, VAR * 0.9 + var * 0.1
    assert_alike(got, [affine(standard(X, (0, 2, 3)), SCALE, BIAS), *running, mean, var])


def test_batch_norm_of_each_pixel_of_a_matrix_and_of_a_vector_agrees_with_onnx_runtime():
    assert_node_agrees("BatchNormalization", [X, *[abs(X[1]) + 1] * 4], opset=7, spatial=0)
    assert_node_agrees("BatchNormalization", [X[:, :, 0, 0], SCALE, BIAS, MEAN, VAR])
    assert_node_agrees("BatchNormalization", [ROW, SCALE[:1], BIAS[:1], MEAN[:1], VAR[:1]])


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "message"),
    [
        ("LayerNormalization", [X, ROW.astype(float)], {}, "cannot mix"),
        ("LayerNormalization", [X, ROW], {"axis": 4}, "out of range"),
        ("LayerNormalization", [ROW, X], {}, "broadcast"),
        ("GroupNormalization", [X, SCALE, BIAS], {"num_groups": 3}, "3 equal groups"),
        ("InstanceNormalization", [X, ROW, BIAS], {}, "the scale must have shape"),
        ("BatchNormalization", [X, SCALE, BIAS, MEAN, ROW], {}, "the variance must have shape"),
        ("BatchNormalization", [X, SCALE, BIAS, MEAN, VAR], {"outputs": 3}, "training_mode=1"),
        ("LRN", [X], {"size": 0}, "at least 1"),
        ("LpNormalization", [X.astype(int)], {}, "takes floats"),
    ],
)
def test_bad_operands_are_refused(kind, inputs, attributes, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_node(kind, inputs, **attributes)
