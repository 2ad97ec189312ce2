"""Generated loops against the operators as written, and the shortcut of a small model."""

import contextlib
import itertools
import sys

import numpy as np
import pytest

import opcore
from harness import net_of, operator
from onnx_models import parsed

SPECIAL = np.float32([0, -0.0, np.inf, -np.inf, np.nan, 1, -1, 1e-42, 3e38, -3e38, 88.7, -103])
UNARY = "Relu Tanh Sigmoid Exp Log Erf Sqrt Abs Floor Ceil Reciprocal Softplus Elu Selu Softsign"


def floats(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype("float32")


def assert_as_written(source, feeds, weights=None, rtol=2e-5, atol=2e-6):
    arguments = [source, weights] if weights else [source]
    fused, plain = opcore.load(*arguments), opcore.load(*arguments, optimize=False)
    assert "FusedLoops" in fused.explain().splitlines()[-1]
    for feed in feeds:
        got = fused(feed)
        for name, wanted in plain(feed).items():
            np.testing.assert_allclose(got[name], wanted, rtol, atol, strict=True)


@pytest.mark.parametrize("kind", [*UNARY.split(), "Mish", "HardSigmoid", "LeakyRelu", "Gelu"])
def test_functions_keep_their_accuracy_and_special_values(kind):
    sizes = np.geomspace(1e-44, 3e38, 5001).astype("float32")
    feeds = [{"x": np.concatenate([SPECIAL, sizes, -sizes, 4 * floats(20_000)])}]
    # GELU's tail is a difference of two numbers near 1.
    tolerances = {"rtol": 1e-6, "atol": 2e-6 if kind == "Gelu" else 1e-38}
    text = f"g (float[n] x) => (float[n] y) {{ a = {kind}(x) y = Neg(a) }}"
    assert_as_written(parsed(text), feeds, **tolerances)
    assert_as_written(net_of(f"{kind} x -> a", "Negative a -> y"), feeds, **tolerances)


@pytest.mark.parametrize("kind", ["Add", "Sub", "Mul", "Div", "Max", "Min", "Sum", "PRelu"])
def test_any_two_shapes_broadcast(kind):
    model = parsed(f"g (float[] a, float[] b) => (float[] y) {{ c = {kind}(a, b) y = Neg(c) }}")
    shapes = [(), (1,), (37,), (5, 1), (3, 1, 37), (3, 5, 37), (41, 1, 1, 1), (0, 1, 1, 1, 1)]
    feeds = [{"a": floats(*a), "b": floats(*b, seed=1)} for a in shapes for b in shapes]
    assert_as_written(model, [*feeds, {"a": SPECIAL, "b": SPECIAL[:, None]}])


@pytest.mark.parametrize("seed", range(20))
def test_random_nets_with_results_of_several_shapes(seed):
    rng = np.random.default_rng(seed)
    rows, width = rng.choice([1, 7, 300]), rng.choice([1, 19, 2500])
    shapes = {"a": (rows, width), "b": (width,), "c": (rows, 1), "w": (width,)}
    values = {name: floats(*shape, seed=n) for n, (name, shape) in enumerate(shapes.items())}
    names, lines = list(values), ["Mul a w -> t", "Add b c -> u"]
    for n in range(12):
        kind, count = [("Add", 2), ("Sub", 2), ("Mul", 2), ("Tanh", 1)][rng.integers(4)]
        lines.append(f"{kind} {' '.join(rng.choice(names, count))} -> v{n}")
        names.append(f"v{n}")
    weights = {"w": values.pop("w")}
    assert_as_written(net_of(*lines), [values], weights, atol=1e-4)


def test_a_comparison_between_fused_operators_still_gives_booleans():
    text = "g (float[n] x) => (bool[n] y) { a = Tanh(x) b = Neg(a) y = Less(a, b) }"
    assert_as_written(parsed(text), [{"x": SPECIAL}])


def perceptron(depth=5, width=10):
    net = net_of("FC x w b -> h", "Relu h -> h", "Softmax h -> y")
    return net, {"w": floats(width, depth), "b": floats(width, seed=1)}


@pytest.mark.parametrize(("depth", "width"), [(1, 1), (5, 10), (33, 64), (20, 150)])
def test_layers_suit_any_batch_and_special_values(depth, width):
    net, weights = perceptron(depth, width)
    feeds = [{"x": floats(rows, depth)} for rows in (0, 1, 6, 13, 5000)]
    assert_as_written(net, [*feeds, {"x": np.outer(SPECIAL[:8], floats(depth))}], weights)


def test_onnx_products_take_stacks_and_a_softmax_any_axis():
    for axis in (-1, 1):
        text = f"""g (float[] x) => (float[] y) <float[2, 3] w = {{1, 2, 3, 4, 5, -6}}>
            {{ a = MatMul(x, w) y = Softmax <axis = {axis}> (a) }}"""
        assert_as_written(parsed(text), [{"x": floats(*s, 2)} for s in ((4,), (9, 7), (2, 1, 3))])


def test_other_dtypes_run_as_written_and_errors_name_the_operator():
    net = net_of(operator("Add a b -> c", broadcast=1), "Sum c a -> d", "Sum d e -> y")
    a, b = floats(2, 3), floats(3)
    feeds = [{"a": a.astype(t), "b": b.astype(t), "e": a.astype(t)} for t in "fdi"]
    assert_as_written(net, [*feeds, {"a": a[:, ::-1], "b": b, "e": a}])
    with pytest.raises(opcore.OperatorError, match="operator 2, Sum"):
        opcore.load(net)(a=a, b=b, e=b)
    with pytest.raises(opcore.OperatorError, match="operator 0, Add"):
        opcore.load(net)(a=a, b=floats(2), e=a)


def test_a_shortcut_gives_the_bits_of_a_run_and_is_counted():
    model, x = opcore.load(*perceptron()), floats(3, 5)
    model(x=x)
    before = model.net.runs_until_hot
    direct = model(x=x)["y"]
    assert model.net.runs_until_hot == before
    assert model.workspace.fetch_blob("y").tolist() == direct.tolist()
    assert model(x=x, timeout=None)["y"].tolist() == direct.tolist()
    assert (model.stats().succeeded, model.stats().batch_sizes) == (3, {1: 3})
    model.close()
    with pytest.raises(opcore.NetError, match="is closed"):
        model(x=x)


def test_a_shortcut_checks_declared_shapes():
    model = opcore.load(parsed("g (float[n, 2] x) => (float[n, 2] y) { y = Tanh(x) }"))
    model(x=floats(1, 2))
    with pytest.raises(opcore.InputError, match=r"must be float32\[n, 2\]"):
        model(x=floats(1, 3))


def test_a_changed_weight_is_noticed_wherever_ctrl_c_lands():
    model, x = opcore.load(*perceptron()), floats(1, 5)
    wanted = model(x=x)["y"].tolist()
    for moment in range(60):
        calls = itertools.count()

        def interrupt(*_, calls=calls, moment=moment):
            if next(calls) == moment:
                raise KeyboardInterrupt

        with contextlib.suppress(KeyboardInterrupt):
            sys.setprofile(interrupt)
            model(x=x)
            sys.setprofile(None)
        assert model(x=x)["y"].tolist() == wanted
    for name in "wb":
        model.workspace.blobs[name].value.fill(0)
    np.testing.assert_allclose(model(x=x)["y"], 0.1)


def test_a_large_input_is_left_unchanged_and_is_not_kept():
    model, x = opcore.load(net_of("Negative x -> x", "Relu x -> y")), floats(1 << 16)
    original, holders = x.copy(), sys.getrefcount(x)
    np.testing.assert_array_equal(model(x=x)["y"], np.maximum(-original, 0))
    other = opcore.load(net_of("Negative x -> a", "Relu a -> y"))
    np.testing.assert_array_equal(other(x=x)["y"], np.maximum(-original, 0))
    np.testing.assert_array_equal(x, original)
    assert sys.getrefcount(x) == holders


def test_a_large_result_is_the_callers_own():
    model = opcore.load(net_of("Relu x -> a", "Add a a -> y"))
    first, second = (model(x=np.full(1 << 21, n, "float32"))["y"] for n in (1, 2))
    assert (set(first[::999]), set(second[::999])) == ({2}, {4})
