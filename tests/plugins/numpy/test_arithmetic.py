import operator
import weakref

import numpy as np
import pytest
import torch

import opcore
from opcore.proto import NetDef
from opcore.testing import check_op, run_op
from opcore_numpy import _variadic, arithmetic
from peak_memory import peak_bytes

BINARY = {"Add": operator.add, "Sub": operator.sub, "Mul": operator.mul, "Div": operator.truediv}
LARGE = (3, 25_001)


def values(*shape, dtype="float64", seed=0):
    return np.array(np.random.default_rng(seed).uniform(0.5, 2, shape), dtype)


def workspace_with(**blobs):
    workspace = opcore.Workspace()
    for name, value in blobs.items():
        workspace.feed_blob(name, value)
    return workspace


@pytest.mark.parametrize("name", BINARY)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("a", "b"),
    [((2, 3), (2, 3)), ((2, 1, 3), (4, 1)), ((), (2,)), ((), ()), ((0, 3), (3,)), ((300, 2), (2,))],
)
def test_binary_operators_broadcast_as_numpy_does(name, dtype, a, b):
    inputs = [values(*a, dtype=dtype), values(*b, dtype=dtype, seed=1)]
    (y,) = check_op(name, inputs, reference=BINARY[name], gradients=[0, 1] * (dtype == "float64"))
    assert y.dtype == dtype


@pytest.mark.parametrize("name", [*BINARY, "Pow"])
@pytest.mark.parametrize(
    ("shape", "arguments", "lined_up"),
    [
        ((4, 5), {}, (4, 5)),
        ((3,), {"axis": 1}, (3, 1, 1)),
        ((1, 3, 1), {"axis": 0}, (3, 1, 1)),
        ((3,), {"axis_str": "C"}, (3, 1, 1)),
        ((5,), {"axis_str": "C", "order": "NHWC"}, (5,)),
        ((1, 1, 1, 1, 1), {}, ()),
    ],
)
def test_legacy_broadcast_lines_b_up_from_the_axis(name, shape, arguments, lined_up):
    function = BINARY.get(name, operator.pow)
    check_op(
        name,
        [values(2, 3, 4, 5, dtype="float32"), values(*shape, dtype="float32", seed=1)],
        {"broadcast": 1, **arguments},
        reference=lambda a, b: function(a, b.reshape(lined_up)),
        gradients=[1],
    )


def test_integer_division_rounds_toward_zero():
    (y,) = check_op("Div", [np.int32([7, -7, 7, -7, 6]), np.int32([2, 2, -2, -2, -3])])
    assert (y.tolist(), y.dtype) == ([3, -3, -3, 3, -2], "int32")


def test_overflow_and_float_division_by_zero_give_inf():
    assert run_op("Mul", [np.float32([1e30])] * 2)[0] == np.inf
    assert run_op("Div", [np.float32([1]), np.float32([0])])[0] == np.inf


def test_div_gradient_takes_the_older_three_inputs():
    b, y, dy = values(3), values(2, 3, seed=1), values(2, 3, seed=2)
    expected = (dy / b, -(dy * y / b).sum(0))
    check_op("DivGradient", [b, y, dy], outputs=2, reference=lambda *_: expected)


def test_div_gradient_does_not_read_the_overwritten_dividend():
    dy, b, y = values(3), values(3, seed=1), values(3, seed=2)
    _, db = run_op("DivGradient", [dy, np.full(3, np.nan), b, y], outputs=2)
    np.testing.assert_allclose(db, -dy * y / b)


def test_pow_differentiates_base_and_exponent():
    x, power = values(2, 3, dtype="float32"), values(2, 3, dtype="float32", seed=1)
    check_op("Pow", [x, power], reference=np.power, gradients=[0, 1])
    check_op("Pow", [-x], {"exponent": 3}, reference=lambda x: x * x * x, gradients=[0])


def test_pow_in_place_has_no_gradient():
    backward = opcore.Backward(opcore.CreateOperator("Pow", "x", "x", exponent=2.0), ["x_grad"])
    with pytest.raises(opcore.NetError, match="different blobs"):
        opcore.default_registry().gradient("Pow")(backward)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"divisor": -3}, [-1, 1, 0]),
        ({"divisor": -3, "sign_follow_divisor": 1}, [-1, -2, 0]),
        ({"divisor": 2**40}, [-7, 7, 6]),
    ],
)
def test_mod_takes_the_sign_that_is_asked_for(arguments, expected):
    (y,) = check_op("Mod", [np.int32([-7, 7, 6])], arguments)
    assert (y.tolist(), y.dtype) == (expected, "int32")


@pytest.mark.parametrize("shape", [(), (2, 3), (0, 2), LARGE])
def test_scale(shape):
    gradients = [0] * (shape != LARGE)
    check_op(
        "Scale", [values(*shape)], {"scale": -2}, reference=lambda x: -2 * x, gradients=gradients
    )


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.parametrize(
    ("name", "function"), [("Sum", np.sum), ("Max", np.max), ("Min", np.min), ("Mean", np.mean)]
)
def test_variadic_operators_combine_all_inputs(name, function, count):
    inputs = [values(2, 3, seed=seed) for seed in range(count)]
    check_op(name, inputs, reference=lambda *xs: function(xs, axis=0), gradients=range(count))


def test_sum_int_adds_integers():
    check_op("SumInt", [np.int32([1, 2]), np.int32([3, 4])], reference=lambda *_: [4, 6])


def test_every_tied_maximum_gets_the_gradient():
    y, dy = np.float32([1, 2]), np.float32([5, 6])
    da, db = run_op("MaxGradient", [y, dy, y, np.float32([1, 0])], outputs=2)
    assert (da.tolist(), db.tolist()) == ([5, 6], [5, 0])


@pytest.mark.parametrize("first_weight", [1.0, -0.5])
@pytest.mark.parametrize("shape", [(2, 3), LARGE])
def test_weighted_sum(shape, first_weight):
    weights = [np.array([first_weight]), np.array([2.0]), np.array([0.25])]
    check_op(
        "WeightedSum",
        [each for i, w in enumerate(weights) for each in (values(*shape, seed=i), w)],
        {"grad_on_w": 1},
        reference=lambda a, u, b, v, c, w: a * u + b * v + c * w,
        gradients=[] if shape == LARGE else range(6),
    )


@pytest.mark.parametrize("shape", [(3,), LARGE])
@pytest.mark.parametrize(
    ("name", "inputs", "factor"), [("Sum", "xxx", 3), ("WeightedSum", "xwxwxw", 6)]
)
def test_in_place_sums_read_a_repeated_input_before_it_changes(name, inputs, factor, shape):
    workspace = workspace_with(x=values(*shape), w=np.array([2.0]))
    workspace.run(opcore.CreateOperator(name, list(inputs), "x"))
    np.testing.assert_allclose(workspace.fetch_blob("x"), factor * values(*shape))


@pytest.mark.parametrize(
    ("name", "inputs"),
    [("Add", "xg"), ("Scale", "x"), ("Sum", "xgg"), ("WeightedSum", "xwgw"), ("Mean", "xg")],
)
@pytest.mark.parametrize("size", [3, 1_000_000])
def test_in_place_operators_keep_their_array_and_make_no_large_temporary(name, inputs, size):
    ones = np.ones(size, "float32")
    workspace = workspace_with(x=ones, g=ones, w=np.float32([2]))
    net = workspace.create_net(NetDef(op=[opcore.CreateOperator(name, list(inputs), "x")]))
    before = weakref.ref(workspace.blobs["x"].value)
    peak = peak_bytes(net.run)
    assert workspace.blobs["x"].value is before()
    assert peak < 500_000


def test_a_failed_in_place_sum_leaves_its_input_alone():
    workspace = workspace_with(x=np.ones(3), short=np.ones(2))
    with pytest.raises(opcore.OperatorError):
        workspace.run(opcore.CreateOperator("Sum", ["x", "x", "short"], "x"))
    assert workspace.fetch_blob("x").tolist() == [1, 1, 1]


def test_a_reused_output_follows_changes_of_shape_and_dtype():
    workspace = workspace_with(a=values(1), b=values(1))
    net = workspace.create_net(NetDef(op=[opcore.CreateOperator("Add", ["a", "b"], "y")]))
    for shape, dtype in [((2, 400), "float64"), ((2, 400), "float32"), ((400,), "float32")]:
        x = values(*shape, dtype=dtype)
        workspace.feed_blob("a", x)
        workspace.feed_blob("b", x)
        net.run()
        np.testing.assert_array_equal(workspace.fetch_blob("y"), 2 * x, strict=True)


def test_sum_reduce_like_undoes_a_legacy_broadcast():
    inputs = [values(2, 3, 4), values(3, 1)]
    check_op("SumReduceLike", inputs, {"axis": 1}, reference=lambda x, _: x.sum((0, 2))[:, None])


@pytest.mark.parametrize("shape", [(2,), (2, 3, 4), (0, 3)])
def test_row_mul(shape):
    check_op(
        "RowMul",
        [values(*shape), values(shape[0], seed=1)],
        reference=lambda x, w: np.einsum("i...,i->i...", x, w),
        gradients=[0, 1],
    )


@pytest.mark.parametrize(
    ("name", "inputs", "arguments", "message"),
    [
        ("Add", [values(2, dtype="float32"), values(2)], {}, "cannot mix float32 and float64"),
        ("Add", [np.array([True])] * 2, {}, "not bool"),
        ("Add", [values(2, 3, dtype="float32"), values(4, dtype="float32")], {}, "broadcast"),
        ("Add", [values(2, 3), values(4)], {}, r"\[2, 3\] and \[4\] could not be broadcast"),
        ("Mul", [values(2, 3), values(3)], {"broadcast": 1, "axis": 0}, "from axis 0"),
        ("Mul", [values(2, 3, 4), values(2, 1, 4)], {"broadcast": 1}, "at its end"),
        ("Mul", [values(2)] * 2, {"broadcast": 1, "axis_str": "Q"}, "one letter"),
        ("Mul", [values(2)] * 2, {"broadcast": 1, "axis_str": "N", "axis": 0}, "not both"),
        ("Div", [np.int32([1]), np.int32([0])], {}, "division by zero"),
        ("Pow", [values(2)], {}, "'exponent' or a second input"),
        ("Pow", [values(2, 3), values(3)], {}, "without broadcast=1"),
        ("Mod", [np.int32([1])], {"divisor": 0}, "must not be 0"),
        ("Sum", [values(2, 3), values(3)], {}, r"shape \[2, 3\], not \[3\]"),
        ("Mean", [np.int32([1])], {}, "not int32"),
        ("WeightedSum", [values(3), values(2)], {}, "one value"),
        ("WeightedSum", [values(3), values(1), values(3)], {}, "followed by its weight"),
        ("WeightedSum", [values(3), values(1), values(1), values(1)], {}, "one size"),
        ("RowMul", [values(2, 3), values(3)], {}, "2 weights"),
    ],
)
def test_bad_input_is_refused(name, inputs, arguments, message):
    with pytest.raises(opcore.OpcoreError, match=message):
        run_op(name, inputs, arguments)


def test_binary_gradients_refuse_a_gradient_of_another_shape():
    with pytest.raises(opcore.OperatorError, match=r"gradient must have shape \[2, 3\]"):
        run_op("MulGradient", [values(3), values(2, 3), values(3)], outputs=2)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (arithmetic.add(), [(2, 3), (3,)]),
        (arithmetic.div(broadcast=True, axis=0), [(2, 3), (2,)]),
        (lambda *xs: arithmetic.scale(*xs, out=xs[0], scale=3.0), [(2,)]),
        (lambda *xs: _variadic.sum_(*xs, out=xs[0]), [(2,)] * 3),
        (_variadic.max_, [(4,)] * 2),
        (lambda *xs: _variadic.weighted_sum(*xs, out=xs[0]), [(2,), (1,)] * 2),
        *[
            (lambda *xs, k=k: k()(*xs)[1], [(2, 3), (2, 3), (3,)])
            for k in arithmetic.BINARY_GRADIENTS[:3]
        ],
    ],
)
def test_kernels_give_the_same_on_torch_tensors(function, shapes):
    inputs = [values(*shape, dtype="float32", seed=i) for i, shape in enumerate(shapes)]
    result = function(*map(torch.tensor, inputs))
    torch.testing.assert_close(result, torch.tensor(function(*inputs)))


@pytest.mark.parametrize("shape", [(), (3,), (2, 20_000)])
@pytest.mark.parametrize("rate_shape", [(), (1,), (1, 1, 1)])
@pytest.mark.parametrize("keep", [1.0, 0.5])
def test_a_float32_update_is_the_same_in_place(shape, rate_shape, keep):
    x, step = (np.array(values(*shape, seed=seed), "float32") for seed in (0, 1))
    inputs = [x, np.float32([keep]), step, np.full(rate_shape, -0.1, "float32")]
    check_op("WeightedSum", inputs, reference=lambda *_: keep * x - 0.1 * step)
