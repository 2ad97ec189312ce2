"""ONNX's operators for shapes and indexing: against ONNX Runtime, on other arrays, and misused."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest
import torch

import opcore
from onnx_models import assert_alike, assert_node_agrees, run_node
from opcore.testing import check_op, run_op
from opcore_onnx import indexing, shapes

BIGGEST, SMALLEST = 2**63 - 1, -(2**63)


def counting(*shape):
    return np.arange(1, math.prod(shape) + 1, dtype=np.float32).reshape(shape)


def ints(*values):
    return np.array(values, np.int64)


def case(kind, *inputs, opset=23, outputs=1, **attributes):
    return pytest.param(kind, list(inputs), opset, outputs, attributes, id=f"{kind}-{opset}")


X, ONE, EMPTY = counting(2, 3, 4), counting(), counting(0, 3)
# The first input is the one whose values are moved about.
MOVING = [
    case("Identity", ONE),
    case("Reshape", X, ints(0, -1, 2)),
    case("Reshape", counting(1, 1), ints()),
    case("Reshape", EMPTY, ints(3, 0), allowzero=1),
    case("Reshape", EMPTY, ints(-1, 3), opset=7),
    case("Flatten", X, axis=-3),
    case("Flatten", EMPTY, axis=2),
    case("Squeeze", counting(1, 2, 1), axes=[-1], opset=11),
    case("Squeeze", counting(1, 2, 1), opset=7),
    case("Squeeze", counting(1, 2, 1), ints()),
    case("Squeeze", counting(1, 2, 1), ints(2, 0)),
    case("Unsqueeze", ONE, axes=[1, 0], opset=7),
    case("Unsqueeze", X, ints(-1, 1)),
    case("Unsqueeze", X, np.array(1)),
    case("Transpose", ONE),
    case("Transpose", X, perm=[1, 2, 0]),
    case("Concat", X, axis=-1),
    case("Split", X, axis=2, split=[1, 0, 3], outputs=3, opset=7),
    case("Split", X, axis=-1, outputs=2, opset=13),
    case("Split", X, ints(2, 1), axis=1, outputs=2),
    case("Split", X, axis=1, num_outputs=2, outputs=2),
    case("Slice", X, starts=[1, -2], ends=[9, -1], opset=9),
    case("Slice", X, ints(-1, 1), ints(SMALLEST, BIGGEST), ints(-1, 1), ints(-2, 1)),
    case("Slice", EMPTY, ints(-1), ints(SMALLEST), None, ints(-1)),
    case("Expand", counting(3, 1), ints(2, 1, 4)),
    case("Expand", X, ints(1)),
    case("Expand", ONE, ints(0, 2)),
    case("Tile", X, ints(2, 1, 3)),
    case("Tile", X, ints(2, 0, 1)),
    case("Pad", X, pads=[0, 1, 2, 0, 1, 3], mode="reflect", opset=7),
    case("Pad", X, ints(1, -1, 0, 2), None, ints(-1, 1)),
    case("Pad", X, ints(1, 2, -2, 0, 1, 1), mode="wrap"),
    case("Pad", X, ints(1, 0, -1, 3, 2, 1), mode="edge"),
    case("Pad", EMPTY, ints(1, 0, 1, 1)),
    case("CenterCropPad", X, ints(1, 6), axes=[2, 1]),
    case("DepthToSpace", counting(2, 8, 1, 3), blocksize=2, opset=7),
    case("DepthToSpace", counting(2, 8, 1, 3), blocksize=2, mode="CRD"),
    case("SpaceToDepth", counting(1, 2, 6, 3), blocksize=3),
    case("Trilu", X, np.array(-1), upper=0),
    case("Trilu", X, np.array(2**40)),
    case("ReverseSequence", X, ints(2, 1, 2)),
    case("ReverseSequence", X, ints(3, 2), batch_axis=0, time_axis=1),
    case("Gather", counting(3), np.array(-1)),
    case("Gather", X, np.array([[2, -3]], np.int32), axis=1),
    case("Gather", X, ints(), axis=-1),
    case("GatherElements", X, ints([[3, -1, 0, 0, 1]]), axis=2),
    case("GatherND", X, ints(1, -1, 2)),
    case("GatherND", X, ints([[2], [0]], [[-1], [1]]), batch_dims=1),
    case("Compress", X, np.array([False, True]), axis=-1),
    case("Compress", X, np.arange(30) % 5 == 0),
]
OTHERS = [
    case("Shape", ONE),
    case("Shape", X, start=-9, end=-1),
    case("Size", EMPTY),
    case("Concat", ints(1), ints(), ints(2, 3), axis=0),
    case("Pad", X, pads=[0, 1, 0, 0, 0, -1], value=1.5, opset=7),
    case("Pad", ints(1), ints(1, 1), np.array(2**40 + 1)),
    case("Scatter", X, ints([[1, 0]]), -counting(1, 1, 2), opset=9),
    case("ScatterND", X, ints(1, -1), -counting(4)),
    *(
        case(kind, X, indices, updates - 3, reduction=reduction)
        for reduction in ("add", "mul", "max", "min")
        for kind, indices, updates in [
            ("ScatterElements", ints([[1, 0]], [[-1, 0]], [[1, 1]]), counting(3, 1, 2)),
            ("ScatterND", ints([1, 2], [-1, -1], [0, 0]), counting(3, 4)),
        ]
    ),
    case("ScatterElements", X, ints([[0]]), X[:1, :1, :1] * np.nan, reduction="max"),
    case("OneHot", ints([0, 5], [2, 3]), np.array(3), counting(2), axis=0, opset=9),
    case("OneHot", np.float32([1.9, -1, -4]), np.float32([3.5]), counting(2)),
    case("NonZero", X % 3),
    case("NonZero", EMPTY),
    case("Unique", X % 5, sorted=0, outputs=4),
    case("Unique", X % 2, axis=-1, outputs=4),
    case("Unique", np.float32([[2, 1], [0, 3], [2, 1]]), axis=0, sorted=0, outputs=4),
]
COLUMNS = ("kind", "inputs", "opset", "outputs", "attributes")


@pytest.mark.parametrize(COLUMNS, MOVING + OTHERS)
def test_it_agrees_with_onnx_runtime_and_keeps_its_traits(kind, inputs, opset, outputs, attributes):
    assert_node_agrees(kind, inputs, opset=opset, outputs=outputs, **attributes)
    check_op(kind, inputs, attributes, outputs=outputs, domain="ai.onnx", version=opset)


@pytest.mark.parametrize(COLUMNS, MOVING)
def test_values_of_any_dtype_are_moved_as_floats_are(kind, inputs, opset, outputs, attributes):
    options = {"outputs": outputs, "domain": "ai.onnx", "version": opset}
    moved = run_op(kind, inputs, attributes, **options)
    for table in (
        np.array([b"\xc3\xa9\0" * n for n in range(50)], object),
        np.arange(50).astype(ml_dtypes.bfloat16),
        np.arange(50) * (2**55 + 1),
        np.arange(50) % 3 == 1,
    ):
        given, *wanted = (
            table[x.astype(int).ravel()].reshape(x.shape) for x in (inputs[0], *moved)
        )
        assert_alike(run_op(kind, [given, *inputs[1:]], attributes, **options), wanted)


def kernel_of(kind, opset):
    found = [*vars(shapes).values(), *vars(indexing).values()]
    named = [k for k in found if isinstance(k, opcore.Kernel) and k.name == kind]
    return max((k for k in named if k.version <= opset), key=lambda k: k.version)


@pytest.mark.parametrize(
    COLUMNS, [each for each in MOVING + OTHERS if kernel_of(each.values[0], 29).portable]
)
def test_portable_kernels_take_torch_tensors(kind, inputs, opset, outputs, attributes):
    kernel = kernel_of(kind, opset)
    wanted = run_op(kernel, inputs, attributes, outputs=outputs)
    if kind == "Split":
        attributes = {**attributes, "ctx": type("Context", (), {"num_outputs": outputs})}
    tensors = [x if x is None else torch.tensor(x) for x in inputs]
    # On a GPU, integers may be on the host or not.
    mixed = [x if x is None or x.dtype.kind == "i" else torch.tensor(x) for x in inputs]
    for given in [tensors, mixed] if kernel.host_inputs else [tensors]:
        got = kernel.function(*given, **attributes)
        assert_alike([np.asarray(y) for y in (got if outputs > 1 else [got])], wanted)


def test_slices_are_clamped_alike_on_numpy_and_torch():
    x, bounds = counting(4), [SMALLEST, -5, -4, -1, 0, 2, 4, 7, BIGGEST]
    for start, end, step in itertools.product(bounds, bounds, [-3, -1, 1, 2]):
        first, last = (n + 4 * (n < 0) for n in (start, end))
        top = 4 if step > 0 else 3
        places = range(min(max(first, 0), top), min(max(last, -(step < 0)), top), step)
        for given in (x, torch.tensor(x)):
            y = shapes.slice_.function(given, ints(start), ints(end), None, ints(step))
            assert y.tolist() == [place + 1 for place in places]


def test_gather_reads_data_that_is_not_contiguous():
    y = indexing.gather.function(X.T, ints([2, 0]), axis=1)
    assert_alike(y, X.T.copy().take([[2, 0]], 1))


@pytest.mark.parametrize("mode", ["reflect", "edge", "wrap"])
def test_borders_may_be_wider_than_the_tensor(mode):
    x = counting(1, 3)
    assert_alike(
        run_node("Pad", [x, ints(2, 7, 1, 5)], mode=mode), [np.pad(x, [(2, 1), (7, 5)], mode)]
    )


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "wanted"),
    [
        ("Reshape", [counting(0, 4, 6), ints(0, -1, 2)], {}, counting(0, 12, 2)),
        ("Pad", [ints(1, 2), ints(-3, 2), ints(7)], {}, ints(7)),
        ("Pad", [ints(1), ints(1, 0), ints(BIGGEST)], {}, ints(BIGGEST, 1)),
        ("Trilu", [ints([1, 2]), ints(SMALLEST)], {}, ints([1, 2])),
        ("NonZero", [ONE], {}, np.empty((0, 1), np.int64)),
        ("NonZero", [np.array(["", "a"], object)], {}, ints([1])),
        ("OneHot", [ints(-1), ints(2), ints(0, 1)], {"opset": 9}, ints([0, 0])),
        ("Unique", [np.float32([np.nan, 1, np.nan])], {}, np.float32([1, np.nan])),
        ("Unique", [np.array([["b"], ["b"]], object)], {"axis": 0}, np.array([["b"]], object)),
        (
            "ScatterND",
            [ints(1, 2), ints([], []), ints([1, 2], [3, 4])],
            {"reduction": "add"},
            ints(5, 8),
        ),
        *(
            ("ScatterElements", [x, ints(0, -2), updates], {"reduction": "mean", "opset": 29}, mean)
            for x, updates, mean in [
                (ints(BIGGEST, 5), ints(BIGGEST, BIGGEST - 1), ints(BIGGEST - 1, 5)),
                (np.int8([-128, 5]), np.int8([-128, 0]), np.int8([-86, 5])),
                (np.array([1e308, 5]), np.array([1e308, 1e308]), np.array([1e308, 5])),
                (np.float16([6e4, 5]), np.float16([6e4, 6e4]), np.float16([6e4, 5])),
            ]
        ),
    ],
)
def test_cases_that_onnx_runtime_cannot_judge(kind, inputs, attributes, wanted):
    assert_alike(run_node(kind, inputs, **attributes), [wanted])


@pytest.mark.parametrize(("mode", "starts"), [("linear", [2, 0]), ("circular", [7, -1])])
def test_tensor_scatter_writes_each_item_from_its_own_start(mode, starts):
    update, wanted = -counting(2, 3, 2), X.copy()
    for item, step in np.ndindex(2, 2):
        wanted[item, :, (starts[item] + step) % 4] = update[item, :, step]
    inputs, attributes = [X, update, ints(*starts)], {"axis": -1, "mode": mode}
    check_op("TensorScatter", inputs, attributes, reference=lambda *_: wanted, domain="ai.onnx")
    y = indexing.tensor_scatter.function(*map(torch.tensor, inputs), **attributes)
    assert_alike(y.numpy(), wanted)


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "message"),
    [
        ("Reshape", [X, ints(-2, 2)], {}, "below -1"),
        ("Reshape", [X, ints(5, -1)], {}, "cannot reshape"),
        ("Reshape", [X, ints(2, 3, 4, 0)], {}, "input lacks"),
        ("Reshape", [X, counting(2)], {}, "integers"),
        ("Flatten", [X], {"axis": 4}, "out of range"),
        ("Squeeze", [X, ints(1)], {}, "must have size 1"),
        ("Unsqueeze", [X, ints(0, -5)], {}, "twice"),
        ("Transpose", [X], {"perm": [0, 1]}, "each of the 3 axes"),
        ("Concat", [counting(2), ints(1)], {"axis": 0}, "cannot mix"),
        ("Concat", [X, counting(2, 2, 4)], {"axis": 0}, "must match"),
        ("Split", [X], {"axis": 1, "outputs": 2, "opset": 13}, "cannot be split"),
        ("Split", [X, ints(3, -1)], {"outputs": 2}, "cannot be split"),
        ("Split", [X], {"num_outputs": 2**60, "outputs": 2}, "for 2 outputs"),
        ("Slice", [X, ints(0), ints(1), None, ints(0)], {}, "cannot be zero"),
        ("Slice", [X, ints(0), ints(1, 1)], {}, "differ in length"),
        ("Expand", [X, ints(2, 4)], {}, "cannot be expanded"),
        ("Expand", [ONE, ints(-1)], {}, "negative"),
        ("Tile", [X, ints(2)], {}, "3 repeats"),
        ("Pad", [X, ints(1, 1)], {}, "6 pads"),
        ("Pad", [ints(1), ints(-1, -1)], {}, "crop more"),
        ("Pad", [ints(), ints(1, 1)], {"mode": "edge"}, "no values"),
        ("Pad", [ints(1), ints(1, 1), ONE], {}, "cannot mix"),
        ("DepthToSpace", [X[None]], {"blocksize": 2}, "do not fill"),
        ("SpaceToDepth", [X[None]], {"blocksize": 0}, "positive"),
        ("ReverseSequence", [X, ints(1, 3, 1)], {}, "from 0 to 2"),
        ("Gather", [X, ints(2)], {}, "index 2 is out of bounds"),
        ("Gather", [X, np.array(-3)], {}, "index -3 is out of bounds"),
        ("Gather", [X, np.array([True])], {}, "int32 or int64"),
        ("GatherElements", [X, ints(0)], {}, "rank"),
        ("GatherND", [X, ints(0, 3)], {}, "index 3 is out of range"),
        ("GatherND", [X, ints([0])], {"batch_dims": 1}, "batch"),
        ("ScatterND", [X, ints([0]), counting(4)], {}, "must have shape"),
        ("ScatterElements", [ints(1), ints(0), counting(1)], {}, "cannot mix"),
        ("TensorScatter", [X, X, ints(0, 1)], {"opset": 24}, "do not fit"),
        ("OneHot", [ints(0), ints(-1), counting(2)], {}, "depth"),
    ],
)
def test_bad_input_is_refused_with_its_cause(kind, inputs, attributes, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_node(kind, inputs, **attributes)
