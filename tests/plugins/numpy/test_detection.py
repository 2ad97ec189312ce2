import numpy as np
import pytest

import opcore
from opcore.testing import check_op, run_op

f32 = np.float32
RNG = np.random.default_rng(0)
ROWS, COLUMNS = np.mgrid[:12, :14]
# Bilinear sampling of a plane is exact, so a cell's mean is the plane's value at its centre.
PLANE = (10.0 * ROWS + COLUMNS)[None, None]
INFO = f32([[100, 200, 1]])


def ordered(x, order):
    return x if order == "NCHW" else np.ascontiguousarray(x.transpose(0, 2, 3, 1))


@pytest.mark.parametrize("order", ["NCHW", "NHWC"])
@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("ratio", [-1, 2])
def test_roi_align_gives_the_centres_of_cells_on_a_plane(order, aligned, ratio):
    arguments = {"order": order, "aligned": aligned, "sampling_ratio": ratio}
    arguments |= {"pooled_h": 2, "pooled_w": 3, "spatial_scale": 0.5}
    expected = 10 * np.array([[3.0], [5.0]]) + [2, 4, 6] - 5.5 * aligned
    inputs = [ordered(PLANE, order), np.array([[0.0, 2, 4, 14, 12]])]
    check_op(
        "RoIAlign", inputs, arguments, reference=lambda *_: ordered(expected[None, None], order)
    )


def test_a_quarter_turn_makes_the_rows_of_the_grid_run_upwards():
    expected = 10 * np.array([7.0, 5, 3]) + [[5], [7]]
    inputs = [PLANE, np.array([[0.0, 6, 5, 6, 4, 90]])]
    arguments = {"pooled_h": 2, "pooled_w": 3}
    check_op("RoIAlignRotated", inputs, arguments, reference=lambda *_: expected[None, None])


@pytest.mark.parametrize("order", ["NCHW", "NHWC"])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("RoIAlign", {}),
        ("RoIAlign", {"aligned": True}),
        ("RoIAlign", {"sampling_ratio": 2}),
        ("RoIAlignRotated", {}),
        ("RoIAlignRotated", {"aligned": True, "sampling_ratio": 2}),
        ("RoIPool", {}),
    ],
)
def test_gradients_of_pooling_with_regions_that_leave_the_image_or_are_empty(
    name, arguments, order
):
    x = ordered(RNG.normal(size=(2, 2, 4, 4)), order)
    rois = np.array([[1, 0.3, 0.2, 3.1, 2.7], [0, -3, 1, 7, 9], [1, 2, 2, 2, 2], [0, 9, 9, 12, 12]])
    if name == "RoIAlignRotated":
        rois = np.column_stack([rois, [30, -70, 0, 10]])
    arguments = arguments | {"order": order, "pooled_h": 2, "pooled_w": 3}
    outputs = 2 if name == "RoIPool" else 1
    check_op(name, [x, rois], arguments, outputs=outputs, gradients=[0])
    assert len(run_op(name, [x, rois[:0]], arguments, outputs=outputs)[0]) == 0


def test_roi_pool_takes_the_largest_pixel_of_each_cell():
    rois = np.array([[0, 0.6, 2.4, 4, 5]])
    y, places = run_op("RoIPool", [PLANE, rois], {"pooled_h": 2, "pooled_w": 2}, outputs=2)
    assert y.ravel().tolist() == [32, 34, 52, 54]
    assert places.ravel().tolist() == [3 * 14 + 2, 3 * 14 + 4, 5 * 14 + 2, 5 * 14 + 4]


@pytest.mark.parametrize("apply_scale", [False, True])
def test_bbox_transform_moves_scales_and_clips_in_the_original_image(apply_scale):
    rois, info = f32([[1, 20, 20, 60, 100]]), f32([[9, 9, 1], [100, 200, 2]])
    deltas = f32([[5, 0, 5 * np.log(2), 0, 0, 5, 0, 0]])
    expected = f32([[10, 10, 50, 50, 10, 30, 30, 50]]) * (2 if apply_scale else 1)
    arguments = {"weights": [10.0, 10.0, 5.0, 5.0], "legacy_plus_one": False}
    arguments["apply_scale"] = apply_scale
    expected = expected, f32([0, 1])
    check_op(
        "BBoxTransform", [rois, deltas, info], arguments, outputs=2, reference=lambda *_: expected
    )


def test_bbox_transform_wraps_angles_and_clips_only_nearly_upright_boxes():
    rois, deltas = f32([[0, 50, 21, 11, 80]]), f32([[0, 0, 0, 0, 20, 0, 0, 0, 0, -80]])
    (boxes,) = run_op("BBoxTransform", [rois, np.radians(deltas), INFO], {"rotated": True})
    np.testing.assert_allclose(boxes, [[0, 50, 21, 11, -80, 5, 50, 11, 11, 0]], atol=1e-4)


@pytest.mark.parametrize("name", ["GenerateProposals", "GenerateProposalsCPP"])
@pytest.mark.parametrize(
    ("arguments", "places"),
    [
        ({}, [1, 2, 0]),
        ({"nms_thresh": 0.3}, [1]),
        ({"pre_nms_topN": 2}, [1, 2]),
        ({"post_nms_topN": 1}, [1]),
        ({"min_size": 33.0}, []),
    ],
)
def test_proposals_are_the_best_anchors_that_overlap_no_better_one(name, arguments, places):
    # Anchors of 32 pixels lie 16 apart, so neighbours share a third of their union.
    scores = f32([0.1, 0.9, 0.5]).reshape(1, 1, 1, 3)
    inputs = [scores, np.zeros((1, 4, 1, 3), f32), INFO, f32([[0, 0, 31, 31]])]
    rois = f32([[0, 16 * i, 0, 16 * i + 31, 31] for i in places]).reshape(-1, 5)
    expected = rois, scores.ravel()[places]
    check_op(name, inputs, arguments, outputs=2, reference=lambda *_: expected)


def test_detections_are_suppressed_within_a_class_and_limited_within_an_image():
    near, nearer, far = [0, 0, 9, 9], [0, 1, 9, 9], [50, 50, 59, 59]
    boxes = np.tile(f32([near, nearer, far, far]), 3)
    scores = f32([[1, 0.6, 0.2], [1, 0.7, 0], [1, 0.1, 0.9], [1, 0, 0.3]])
    expected = (
        f32([0.7, 0.9, 0.2, 0.3]),
        f32([nearer, far, near, far]),
        f32([1, 2, 2, 2]),
        f32([3, 0, 1]),
        np.int32([1, 2, 0, 0]),
        np.int32([[0, 1, 2], [0, 0, 0], [0, 0, 1]]),
    )
    inputs, arguments = [scores, boxes, f32([3, 0, 1])], {"detections_per_im": 3}
    check_op("BoxWithNMSLimit", inputs, arguments, outputs=6, reference=lambda *_: expected)


def test_the_background_may_be_the_last_class_and_have_no_box():
    arguments = {"input_boxes_include_bg_cls": False, "output_classes_include_bg_cls": False}
    inputs = [f32([[0, 0.4, 0.6]]), f32([[0, 0, 1, 1, 2, 2, 3, 3]])]
    expected = f32([0.4]), f32([[2, 2, 3, 3]]), f32([1])
    check_op("BoxWithNMSLimit", inputs, arguments, outputs=3, reference=lambda *_: expected)


@pytest.mark.parametrize(
    ("boxes", "overlap"),
    [
        ([[0, 0, 9, 9], [5, 0, 14, 9]], 1 / 3),
        # A square and itself turned by 45 degrees share a regular octagon.
        ([[5, 5, 2, 2, 10], [5, 5, 2, 2, 55]], 0.5**0.5),
        ([[5, 5, 8, 2, 0], [5, 5, 8, 2, 90]], 1 / 7),
        ([[0, 0, 10, 2, 45], [8**0.5, -(8**0.5), 10, 2, 45]], 3 / 7),
    ],
)
@pytest.mark.parametrize("method", ["linear", "gaussian"])
def test_soft_suppression_lowers_a_score_by_the_overlap(boxes, overlap, method):
    inputs = [f32([[0, 0.9], [0, 0.8]]), f32(boxes)]
    arguments = {"cls_agnostic_bbox_reg": True, "rotated": len(boxes[0]) == 5, "nms": 0.1}
    soft = arguments | {"soft_nms_enabled": True, "soft_nms_method": method}
    factor = 1 - overlap if method == "linear" else np.exp(-(overlap**2) / 0.5)
    scores = run_op("BoxWithNMSLimit", inputs, soft, outputs=3)[0]
    np.testing.assert_allclose(scores, [0.9, 0.8 * factor], rtol=1e-5)
    assert len(run_op("BoxWithNMSLimit", inputs, arguments, outputs=3)[0]) == 1


def test_regions_are_collected_by_score_shared_out_by_size_and_restored():
    rois = f32([[0, 0, 0, side - 1, side - 1] for side in (10, 224, 900, 223, 111)])
    inputs = [rois[:2], rois[2:], f32([0.3, 0.9]), f32([0.5, 0.4, 0.1])]
    arguments = {"rpn_max_level": 3, "rpn_post_nms_topN": 4}
    best = rois[[1, 2, 3, 0]]
    levels = (*rois[[0, 3, 1, 2], None], np.int32([2, 3, 1, 0]))
    check_op("CollectRpnProposals", inputs, arguments, reference=lambda *_: best)
    check_op("DistributeFpnProposals", [best], outputs=5, reference=lambda _: levels)
    both = "CollectAndDistributeFpnRpnProposals"
    check_op(both, inputs, arguments, outputs=6, reference=lambda *_: (best, *levels))
    shuffled = [np.concatenate(levels[:4]).astype(float), levels[4]]
    check_op("BatchPermutation", shuffled, reference=lambda *_: best.astype(float), gradients=[0])


def test_upsample_nearest_repeats_pixels():
    x = RNG.normal(size=(1, 2, 2, 3))
    expected = np.kron(x, np.ones((3, 3)))
    check_op("UpsampleNearest", [x], {"scale": 3}, reference=lambda _: expected, gradients=[0])


@pytest.mark.parametrize("softmax", [False, True])
def test_a_keypoint_is_the_summit_of_a_quadratic_heatmap(softmax):
    x, y = COLUMNS[:8, :8] - 3.3, ROWS[:8, :8] - 4.8
    heatmap = 2 - x * x - y * y - x * y / 2
    probability = softmax * np.exp(heatmap.max()) / np.exp(heatmap).sum()
    expected = f32([10 + 3.8 * 2, 20 + 5.3 * 4, 2, probability]).reshape(1, 4, 1)
    inputs = [f32(heatmap[None, None]), f32([[10, 20, 26, 52]])]
    arguments = {"should_output_softmax": softmax}
    check_op("HeatmapMaxKeypoint", inputs, arguments, reference=lambda *_: expected)


@pytest.mark.parametrize(
    ("name", "inputs", "outputs", "message"),
    [
        ("RoIAlign", [PLANE, np.array([[1.0, 0, 0, 1, 1]])], 1, "not among the 1"),
        ("RoIAlign", [PLANE, np.zeros((1, 6))], 1, "4 or 5 columns"),
        ("RoIAlign", [PLANE, np.array([[0, 0, 1e9, 1e9]])], 1, "samples"),
        ("RoIPool", [PLANE, np.full((1, 5), np.nan)], 1, "not finite"),
        ("BBoxTransform", [f32([[0] * 4]), f32([[0] * 6]), INFO], 1, "the deltas"),
        ("BoxWithNMSLimit", [f32([[0, 1]]), f32([[0] * 8]), f32([2])], 3, "batch_splits"),
        ("CollectRpnProposals", [f32([[0] * 5]), f32([1])], 1, "5 levels"),
        ("DistributeFpnProposals", [f32([[0] * 5])], 3, "4 levels"),
        ("BatchPermutation", [f32([1, 2]), np.int32([0])], 1, "the indices"),
        ("HeatmapMaxKeypoint", [f32(PLANE), f32([[0] * 4])], 1, "size, size"),
    ],
)
def test_bad_input_is_refused(name, inputs, outputs, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_op(name, inputs, outputs=outputs)
