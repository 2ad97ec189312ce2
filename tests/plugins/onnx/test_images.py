"""ONNX's operators on images and boxes, beyond what its conformance cases show."""

import io
import itertools
import sys

import ml_dtypes
import numpy as np
import pytest
import torch
from PIL import Image

import opcore
from onnx_models import assert_alike, assert_node_agrees, run_node
from opcore.testing import check_op


def uniform(*shape, low=-1.0, high=1.0):
    return np.random.default_rng(shape).uniform(low, high, shape).astype("float32")


def floats(*values):
    return np.array(values, "float32")


X, TWICE = uniform(2, 3, 7, 10), floats(1, 1, 2, 2)
ROIS, OWNERS = uniform(9, 4, low=-3, high=14), np.arange(9) % 2
ROIS[:, 2:] = np.maximum(ROIS[:, :2], ROIS[:, 2:])
BOXES, SCORES = uniform(2, 40, 4, low=0), uniform(2, 3, 40).round(1)
METHODS = [
    *({"nearest_mode": m} for m in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")),
    {"mode": "linear"},
    {"mode": "cubic"},
    {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1},
    {"mode": "linear", "antialias": 1},
    {"mode": "cubic", "antialias": 1, "exclude_outside": 1},
]
TRANSFORMATIONS = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
]


@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize("transformation", TRANSFORMATIONS)
def test_resize_agrees_with_onnx_runtime(method, transformation):
    options = method | {"coordinate_transformation_mode": transformation, "atol": 1e-5}
    assert_node_agrees("Resize", [X, None, floats(1, 1, 1.7, 0.7)], **options)
    for sizes in ([1, 23], [14, 4]):
        assert_node_agrees("Resize", [X, None, None, np.array([2, 3, *sizes])], **options)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_old_opsets_of_resizing_agree_with_onnx_runtime(mode):
    assert_node_agrees("Upsample", [X], opset=7, scales=[1.0, 1.0, 2.0, 1.5], mode=mode)
    assert_node_agrees("Upsample", [X, floats(1, 1, 3, 1.3)], opset=9, mode=mode)
    assert_node_agrees("Resize", [X, floats(1, 1, 0.6, 2.5)], opset=10, mode=mode)
    inputs = [X, floats(), floats(), np.array([2, 3, 5, 13])]
    options = {"opset": 11, "mode": mode, "atol": 1e-5}
    assert_node_agrees(
        "Resize", inputs, coordinate_transformation_mode="tf_half_pixel_for_nn", **options
    )
    inputs[1] = floats(0, 0, -0.2, 0.9, 1, 1, 0.7, 0.15)
    crop = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 9.0}
    assert_node_agrees("Resize", inputs, **crop, **options)


@pytest.mark.parametrize(
    "x", [np.array([2**62 + 1, -3]), np.array([True, False]), np.array([b"a", b"bc"], object)]
)
def test_nearest_copies_any_dtype_exactly(x):
    (y,) = check_op("Resize", [x, None, floats(2)], domain="ai.onnx", version=19)
    assert_alike(y, x.repeat(2))


@pytest.mark.parametrize("dtype", ["float16", ml_dtypes.bfloat16, "float64", "uint8", "complex64"])
def test_linear_keeps_the_dtype(dtype):
    (y,) = run_node("Resize", [np.array([0, 8]).astype(dtype), None, floats(2)], mode="linear")
    assert_alike(y, np.array([0, 2, 6, 8]).astype(dtype))


def test_bytes_neither_darken_nor_wrap_around():
    plain, edge = np.full((7, 9), 255, "uint8"), np.array([0, 0, 255, 255], "uint8")
    assert run_node("Resize", [plain, None, floats(3.3, 1.7)], mode="linear")[0].min() == 255
    (y,) = run_node("Resize", [edge, None, floats(4)], mode="cubic")
    assert y.tolist() == sorted(y.tolist())


def test_an_empty_batch_is_resized():
    assert run_node("Resize", [X[:0], None, TWICE], mode="linear")[0].shape == (0, 3, 14, 20)


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("corners", [False, True])
def test_grid_sample_agrees_with_torch(padding, corners):
    for rank, mode in [*itertools.product([2, 3], ["nearest", "linear"]), (2, "cubic")]:
        inputs = [uniform(2, 3, *[4, 1, 5][-rank:]), uniform(2, *[4] * rank, rank, low=-4, high=4)]
        named = mode if mode == "nearest" else f"bi{mode}"
        wanted = torch.nn.functional.grid_sample(
            *map(torch.tensor, inputs), named, padding, corners
        )
        options = {"opset": 16, "mode": named} if rank == 2 else {"mode": mode}
        got = run_node("GridSample", inputs, padding_mode=padding, align_corners=corners, **options)
        assert_alike(got, [wanted.numpy()], atol=1e-5)


def test_a_place_off_the_image_is_zero_whatever_the_image_holds():
    x, grid = np.full((1, 1, 2), np.inf, "float32"), floats([[5], [-np.inf], [np.nan], [0]])
    np.testing.assert_array_equal(run_node("GridSample", [x, grid])[0], [[[0, 0, np.nan, np.inf]]])


@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize("ratio", [0, 2])
@pytest.mark.parametrize("opset", [10, 16])
def test_roi_align_agrees_with_onnx_runtime(mode, ratio, opset):
    options = {"mode": mode, "sampling_ratio": ratio, "output_height": 2, "output_width": 3}
    if opset == 10:
        # ONNX Runtime would take the default of the later opsets.
        wanted = run_node("RoiAlign", [X, ROIS, OWNERS], opset=10, **options)
        options["coordinate_transformation_mode"] = "output_half_pixel"
        assert_alike(run_node("RoiAlign", [X, ROIS, OWNERS], opset=16, **options), wanted)
    assert_node_agrees(
        "RoiAlign", [X, ROIS, OWNERS], opset=16, spatial_scale=0.8, atol=1e-5, **options
    )


@pytest.mark.parametrize("centred", [0, 1])
@pytest.mark.parametrize(
    "limits",
    [
        [],
        [np.array(99)],
        [np.array([5]), floats(0.3)],
        [np.array(2**63 - 1), floats(0.2), floats(0.5)],
    ],
)
def test_suppression_agrees_with_onnx_runtime(centred, limits):
    assert_node_agrees("NonMaxSuppression", [BOXES, SCORES, *limits], center_point_box=centred)


def test_col2im_agrees_with_onnx_runtime():
    inputs = [uniform(2, 12, 12), np.array([6, 7]), np.array([2, 3])]
    assert_node_agrees("Col2Im", inputs, strides=[2, 1], dilations=[1, 2], pads=[1, 0, 0, 1])


def encoded(pixels, kind):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return np.frombuffer(file.getvalue(), "uint8")


def test_deep_greys_are_scaled_and_unreadable_files_are_empty():
    file = encoded(np.array([[0, 0x8000, 0xFFFF]], "uint16"), "PNG")
    (image,) = run_node("ImageDecoder", [file], pixel_format="Grayscale")
    assert image.tolist() == [[[0], [128], [255]]]
    for bad in (file[:45], file[:0], encoded(np.zeros((2, 2), "uint8"), "GIF")):
        assert_alike(run_node("ImageDecoder", [bad]), [np.empty((0, 0, 3), "uint8")])


def test_decoding_without_pillow_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    with pytest.raises(opcore.OperatorError, match="pip install pillow"):
        run_node("ImageDecoder", [np.zeros(1, "uint8")])


CROP = {"coordinate_transformation_mode": "tf_crop_and_resize", "axes": [3]}


@pytest.mark.parametrize(
    ("kind", "version", "inputs", "attributes"),
    [
        ("Resize", 19, [X, None, TWICE], {}),
        ("Resize", 19, [(X * 99).astype("int8"), None, TWICE], {"mode": "cubic"}),
        ("Resize", 19, [X, floats(-1, 1), None, np.array([4])], CROP | {"mode": "linear"}),
        ("Resize", 10, [X, TWICE], {}),
        ("Upsample", 7, [X], {"scales": TWICE.tolist()}),
        ("AffineGrid", 20, [uniform(2, 2, 3), np.array(X.shape)], {}),
        ("GridSample", 20, [X, uniform(2, 3, 3, 2)], {}),
        ("RoiAlign", 16, [X, ROIS, OWNERS], {}),
        ("NonMaxSuppression", 11, [BOXES, SCORES, np.array(3)], {}),
        ("Col2Im", 18, [uniform(1, 4, 4), np.array([3, 3]), np.array([2, 2])], {}),
        ("ImageDecoder", 20, [encoded(np.zeros((2, 2), "uint8"), "BMP")], {}),
    ],
)
def test_traits_are_true(kind, version, inputs, attributes):
    check_op(kind, inputs, attributes, domain="ai.onnx", version=version)


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "message"),
    [
        ("Resize", [X], {}, "either scales or sizes"),
        ("Resize", [X, None, TWICE, np.array(X.shape)], {}, "not both"),
        ("Resize", [X, None, floats(2, 2)], {}, "4 finite numbers"),
        ("Resize", [X, None, -TWICE], {}, "must be positive"),
        ("Resize", [X, None, floats(2, 2)], {"axes": [3, -1]}, "twice"),
        ("Resize", [X, None, floats(1, 1, 1, 1e9)], {}, "at most"),
        ("Resize", [X[:0], None, None, np.array(X.shape)], {}, "cannot resize"),
        ("GridSample", [X, uniform(2, 3, 3, 3)], {}, "does not suit"),
        ("AffineGrid", [uniform(2, 3, 4), np.array(X.shape)], {}, "theta must have shape"),
        ("RoiAlign", [X, ROIS, OWNERS - 1], {}, "not in the batch"),
        ("RoiAlign", [X, ROIS * 1e9, OWNERS], {}, "samples"),
        ("NonMaxSuppression", [BOXES, SCORES[:1]], {}, "the boxes must have shape"),
        ("NonMaxSuppression", [BOXES, SCORES, None, floats(2)], {}, "from 0 to 1"),
        ("Col2Im", [uniform(1, 4, 5), np.array([3, 3]), np.array([2, 2])], {}, "must have shape"),
    ],
)
def test_bad_operands_are_refused(kind, inputs, attributes, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_node(kind, inputs, **attributes)
