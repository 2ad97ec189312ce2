"""ONNX's convolutions, beyond what its conformance cases show."""

import ml_dtypes
import numpy as np
import pytest
import torch

import opcore
from onnx_models import assert_alike, assert_node_agrees, run_node
from opcore.testing import check_op


def normal(*shape, dtype="float32"):
    return np.random.default_rng(shape).normal(size=shape).astype(dtype)


def random_window(rng, rank, auto_pads):
    def sizes(low, high, count=rank):
        return rng.integers(low, high, count).tolist()

    window = {"kernel_shape": sizes(1, 4), "strides": sizes(1, 4), "group": int(rng.integers(1, 3))}
    # ONNX Runtime takes no dilations beside SAME.
    if auto_pad := str(rng.choice(["", "", *auto_pads])):
        return window | {"auto_pad": auto_pad}
    return window | {"dilations": sizes(1, 3), "pads": sizes(0, 3, 2 * rank)}


@pytest.mark.parametrize("seed", range(24))
def test_conv_agrees_with_onnx_runtime(seed):
    rng, rank = np.random.default_rng(seed), seed % 3 + 1
    window = random_window(rng, rank, ["VALID", "SAME_UPPER", "SAME_LOWER"])
    x = normal(seed % 2 + 1, 2 * window["group"], *rng.integers(5, 9, rank))
    inputs = [x, normal(4, 2, *window["kernel_shape"]), normal(4)][: 2 + (seed % 4 > 0)]
    assert_node_agrees("Conv", inputs, opset=[7, 11, 22][seed // 8], atol=1e-5, **window)


@pytest.mark.parametrize("seed", range(24))
def test_conv_transpose_agrees_with_onnx_runtime(seed):
    rng, rank = np.random.default_rng(seed), seed % 3 + 1
    window = random_window(rng, rank, ["VALID", "SAME_UPPER", "SAME_LOWER"])
    window["output_padding"] = rng.integers(0, window["strides"]).tolist()
    window["kernel_shape"] = np.maximum(window["kernel_shape"], window["strides"]).tolist()
    x = normal(2, 4, *rng.integers(5, 8, rank))
    if seed % 4 == 0:
        window["output_shape"] = [
            n * s - 1 for n, s in zip(x.shape[2:], window["strides"], strict=True)
        ]
        window["output_padding"] = [0] * rank
    inputs = [x, normal(4, 3, *window["kernel_shape"]), normal(3 * window["group"])]
    assert_node_agrees("ConvTranspose", inputs, atol=1e-5, **window)


def test_same_padding_counts_dilations():
    x, w = normal(1, 2, 7, 8), normal(3, 2, 2, 3)
    same = run_node("Conv", [x, w], dilations=[3, 2], auto_pad="SAME_LOWER")
    assert_alike(same, run_node("Conv", [x, w], dilations=[3, 2], pads=[2, 2, 1, 2]))


@pytest.mark.parametrize("kind", ["Conv", "ConvTranspose"])
@pytest.mark.parametrize("dtype", ["float16", ml_dtypes.bfloat16, "float64"])
@pytest.mark.parametrize("batch", [0, 2])
def test_convolutions_keep_their_dtype(kind, dtype, batch):
    inputs = [normal(batch, 2, 5, 5, dtype=dtype), normal(2, 2, 3, 3, dtype=dtype)]
    plain = torch.conv2d if kind == "Conv" else torch.conv_transpose2d
    wanted = plain(*(torch.from_numpy(x.astype(float)) for x in inputs)).numpy().astype(dtype)
    assert_alike(run_node(kind, inputs), [wanted], rtol=1e-12 if dtype == "float64" else 1e-2)


def test_an_infinite_weight_reaches_only_its_own_places_when_dilated():
    x, w = np.ones((1, 1, 2), "float32"), np.array([[[1, np.inf]]], "float32")
    (y,) = run_node("ConvTranspose", [x, w], strides=[2], dilations=[3])
    assert y.ravel().tolist() == [1, 0, 1, np.inf, 0, np.inf]


@pytest.mark.parametrize(
    ("depth", "size", "group"), [(3, 3, 1), (301, 3, 1), (101, 3, 2), (1, 23, 1)]
)
def test_integer_sums_are_exact_beyond_the_integers_of_float32(depth, size, group):
    rng = np.random.default_rng(0)
    x = rng.integers(200, 256, (1, depth * group, size + 1, size + 1)).astype("uint8")
    w = rng.integers(100, 128, (2, depth, size, size)).astype("int8")
    zeros = np.array([-128, -101], "int8")
    centred = x.astype(float) - 1, w.astype(float) - zeros.reshape(2, 1, 1, 1)
    wanted = torch.conv2d(*map(torch.from_numpy, centred), padding=1, groups=group).numpy()
    (y,) = run_node("ConvInteger", [x, w, np.array(1, "uint8"), zeros], pads=[1] * 4, group=group)
    assert_alike(y, wanted.astype("int32"))


def quantized(dtype):
    rng, limits = np.random.default_rng(1), np.iinfo(dtype)
    x = rng.integers(limits.min, limits.max, (2, 4, 6, 5)).astype(dtype)
    # Small weights, since ONNX Runtime's products may saturate on older processors.
    w, zero = rng.integers(-60, 60, (4, 2, 3, 3)).astype("int8"), np.array(limits.min + 120, dtype)
    scales = np.array(0.1, "float32"), normal(4) ** 2 + 0.1, np.array(7.3, "float32")
    bias = rng.integers(-999, 999, 4).astype("int32")
    return [x, scales[0], zero, w, scales[1], np.zeros(4, "int8"), scales[2], zero, bias]


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_qlinear_conv_agrees_with_onnx_runtime(dtype):
    assert_node_agrees("QLinearConv", quantized(dtype), group=2, pads=[1, 0, 2, 1], strides=[2, 1])


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_deform_conv_by_half_a_pixel_is_the_mean_of_two_convolutions(rank):
    x, w, b = normal(2, 4, *[5] * rank), normal(6, 2, *[2] * rank), normal(6)
    window = {"group": 2, "dilations": [2] * rank}
    (wide,) = run_node("Conv", [x, w, b], pads=[0] * (2 * rank - 1) + [1], **window)
    offset = np.zeros((2, 4 * 2**rank, rank, *[3] * rank), "float32")
    offset[:, :, -1] = 0.5
    inputs = [x, w, offset.reshape(2, -1, *[3] * rank), b]
    (y,) = run_node("DeformConv", inputs, offset_group=4, **window)
    assert_alike(y, (wide[..., :-1] + wide[..., 1:]) / 2, atol=1e-5)


def deformed():
    return [
        normal(2, 4, 5, 6),
        normal(2, 2, 2, 3),
        normal(2, 24, 4, 4),
        normal(2),
        normal(2, 12, 4, 4),
    ]


def test_deform_conv_agrees_with_onnx_runtime():
    assert_node_agrees("DeformConv", deformed(), group=2, offset_group=2, atol=1e-5)


X, W = normal(1, 2, 5, 5), normal(2, 2, 3, 3)


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes"),
    [
        ("Conv", [X, W], {}),
        ("ConvTranspose", [X, W], {}),
        ("ConvInteger", [X.astype("int8"), W.astype("int8")], {}),
        ("QLinearConv", quantized("uint8"), {"group": 2}),
        ("DeformConv", deformed(), {"group": 2, "offset_group": 2}),
    ],
)
def test_traits_are_true(kind, inputs, attributes):
    check_op(kind, inputs, attributes, domain="ai.onnx", version=22)


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "message"),
    [
        ("Conv", [X, W.astype(float)], {}, "cannot mix"),
        ("Conv", [X[0], W], {}, "3, 4 or 5 axes"),
        ("Conv", [X, W], {"group": 2}, "takes 4 channels, not 2"),
        ("Conv", [X, W], {"group": 0}, "0 equal groups"),
        ("Conv", [X, W, normal(3)], {}, "the bias must have shape"),
        ("Conv", [X, W], {"kernel_shape": [2, 2]}, "the filter's is"),
        ("Conv", [X, W], {"strides": [0, 1]}, "strides must be 2 numbers of at least 1"),
        ("Conv", [X, W], {"pads": [1, 1]}, "pads must be 4 numbers"),
        ("Conv", [X, W], {"pads": [1 << 40] * 4}, "pads by at most"),
        ("Conv", [X, W], {"dilations": [3, 3]}, "does not fit"),
        ("ConvTranspose", [X, W], {"pads": [4] * 4}, "leaves an output of size -1"),
        ("ConvTranspose", [X, W[:1]], {}, "takes 1 channels"),
        ("ConvInteger", [X, W], {}, "int8 or uint8"),
        ("DeformConv", [X, W, X], {}, "the offsets must have shape"),
    ],
)
def test_bad_operands_are_refused(kind, inputs, attributes, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_node(kind, inputs, **attributes)
