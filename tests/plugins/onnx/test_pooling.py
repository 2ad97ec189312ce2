"""ONNX's pooling, beyond what its conformance cases show."""

import ml_dtypes
import numpy as np
import pytest

import opcore
from onnx_models import assert_alike, assert_node_agrees, run_node
from opcore.testing import check_op

X = np.random.default_rng(0).normal(size=(2, 3, 6, 7)).astype("float32")
ROIS = np.array([[0, 0, 0, 6, 5], [1, 2.5, 1.2, 3, 9], [1, -4, -3, 1, 2], [0, 30, 2, 35, 1]], "f")
SQUARE = {"kernel_shape": [2, 2]}


def random_case(seed):
    rng, rank = np.random.default_rng(seed), seed % 3 + 1
    kernels = rng.integers(2, 4, rank)
    window = {"kernel_shape": kernels.tolist(), "strides": rng.integers(1, kernels + 1).tolist()}
    if seed % 4 == 0:
        window["auto_pad"] = str(rng.choice(["VALID", "SAME_UPPER", "SAME_LOWER"]))
    else:
        window["pads"] = rng.integers(0, np.tile(kernels, 2)).tolist()
        window["dilations"] = rng.integers(1, 3, rank).tolist()
        window["ceil_mode"] = int(rng.integers(2))
    # Few values make many ties.
    return rng.integers(-4, 0, (2, 2, *rng.integers(5, 9, rank))).astype("float32"), window


@pytest.mark.parametrize("seed", range(24))
def test_pooling_agrees_with_onnx_runtime(seed):
    x, window = random_case(seed)
    assert_node_agrees("MaxPool", [x.astype("int8")], **window)
    assert_node_agrees("MaxPool", [x], outputs=2, storage_order=seed % 2, **window)
    assert_node_agrees("AveragePool", [x], count_include_pad=seed % 2, **window)
    assert_node_agrees("LpPool", [x], p=seed % 3 + 1, **window)


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes"),
    [
        ("MaxPool", [X], {"kernel_shape": [6, 3], "outputs": 2}),
        ("MaxPool", [X], {"kernel_shape": [3, 2], "pads": [1, 1, 0, 0], "opset": 7}),
        ("MaxPool", [X], {"kernel_shape": [4, 1], "dilations": [2, 1], "pads": [1, 0, 0, 0]}),
        ("AveragePool", [X], {"kernel_shape": [3, 2], "pads": [1, 1, 0, 0], "opset": 7}),
        ("GlobalAveragePool", [X[0]], {}),
        ("GlobalMaxPool", [X], {}),
        ("GlobalLpPool", [X], {"p": 3, "opset": 7}),
        ("MaxRoiPool", [X, ROIS], {"pooled_shape": [2, 3], "opset": 7}),
        ("MaxRoiPool", [X, ROIS], {"pooled_shape": [3, 2], "spatial_scale": 0.5, "opset": 7}),
    ],
)
def test_old_opsets_and_rare_operators_agree_with_onnx_runtime(kind, inputs, attributes):
    assert_node_agrees(kind, inputs, **attributes)


@pytest.mark.parametrize("dtype", ["float16", ml_dtypes.bfloat16, "float64"])
@pytest.mark.parametrize("batch", [0, 1])
def test_a_mean_keeps_its_dtype_and_does_not_overflow_it(dtype, batch):
    x = np.full((batch, 2, 2, 2), 49152, dtype)
    assert_alike(run_node("AveragePool", [x], **SQUARE), [x[:, :, :1, :1]])
    assert_alike(run_node("GlobalAveragePool", [x]), [x[:, :, :1, :1]])


def test_nan_is_the_maximum_and_padding_never_is():
    x = np.array([[[-np.inf, -np.inf, np.nan, 1, 2]]], "float32")
    y, indices = run_node("MaxPool", [x], kernel_shape=[2], pads=[1, 0], outputs=2)
    np.testing.assert_array_equal(y.ravel(), [-np.inf, -np.inf, np.nan, np.nan, 2])
    assert indices.ravel().tolist() == [0, 0, 2, 2, 4]


def test_unpooling_puts_each_maximum_back():
    window = SQUARE | {"strides": [2, 2]}
    y, indices = run_node("MaxPool", [X], outputs=2, **window)
    (back,) = run_node("MaxUnpool", [y, indices, np.array(X.shape)], **window)
    assert_alike(back, np.where(np.isin(X, y), X, 0))


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "outputs"),
    [
        ("MaxPool", [X], SQUARE | {"pads": [1] * 4}, 1),
        ("MaxPool", [X], {"kernel_shape": [6, 2], "storage_order": 1}, 2),
        ("AveragePool", [X], SQUARE | {"pads": [1] * 4}, 1),
        ("LpPool", [X], {"kernel_shape": [1, 1]}, 1),
        ("GlobalAveragePool", [X], {}, 1),
        ("GlobalMaxPool", [X], {}, 1),
        ("GlobalLpPool", [X], {}, 1),
        ("MaxUnpool", [X, np.arange(X.size).reshape(X.shape)], SQUARE, 1),
        ("MaxRoiPool", [X, ROIS], {"pooled_shape": [2, 2]}, 1),
    ],
)
def test_traits_are_true(kind, inputs, attributes, outputs):
    check_op(kind, inputs, attributes, outputs=outputs, domain="ai.onnx", version=22)


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "message"),
    [
        ("MaxPool", [X], {}, "needs the attribute kernel_shape"),
        ("MaxPool", [X], {"kernel_shape": [2]}, "kernel_shape must be 2 numbers"),
        ("MaxPool", [X], SQUARE | {"pads": [2] * 4}, "smaller than the window"),
        ("MaxPool", [X], {"kernel_shape": [1 << 40] * 2, "auto_pad": "SAME_UPPER"}, "at most"),
        ("AveragePool", [X.astype(int)], SQUARE, "takes floats"),
        ("LpPool", [X], SQUARE | {"p": 0}, "p must be positive"),
        ("GlobalMaxPool", [X[0, 0]], {}, "a spatial dimension"),
        ("MaxUnpool", [X, np.full(X.shape, -1)], SQUARE, "out of range"),
        ("MaxRoiPool", [X[:1], ROIS], {"pooled_shape": [2, 2]}, "not in the batch"),
    ],
)
def test_bad_operands_are_refused(kind, inputs, attributes, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_node(kind, inputs, **attributes)
