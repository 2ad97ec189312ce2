"""Each fast path against a plain formula, on NaN, infinities, signed zeros and denormals.

The sizes lie on both sides of the thresholds at which a kernel changes its method.
"""

import itertools

import numpy as np
import pytest

import opcore
from opcore.testing import run_op
from opcore_torch import _convolve

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
DENORMAL = 1e-40
SPECIAL = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, DENORMAL, -DENORMAL, 1, -3], np.float32)


def spoilt(*shapes):
    """Sets of random inputs, in which one at a time has special values or is all denormal."""
    rng = np.random.default_rng(0)
    usual = [rng.standard_normal(shape, np.float32) for shape in shapes]
    yield usual
    for index, x in enumerate(usual):
        changes = [x * np.float32(DENORMAL), x * 0]
        for value, place in (np.nan, rng.integers(x.size)), (np.inf, 0), (-np.inf, -1):
            changes.append(x.copy())
            changes[-1].flat[place] = value
        for changed in changes:
            others = list(usual)
            if not np.isfinite(changed).all():
                # A library that skips zero factors would lose the NaN that they make.
                others = [each * (rng.random(each.shape) < 0.9) for each in usual]
            yield [*others[:index], changed, *others[index + 1 :]]


def assert_close(actual, expected):
    """NaN and infinities in the same places, and the rest alike but for rounding."""
    for found, wanted in zip(actual, expected, strict=True):
        scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
        np.testing.assert_allclose(found, wanted, rtol=0, atol=float(scale) * 1e-4 + 1e-42)


def assert_same_bits(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
    assert (np.signbit(actual) == np.signbit(expected))[~np.isnan(expected)].all()


def run_twice(name, inputs, engine, output):
    """The second run is offered the first one's result as a buffer."""
    ws, names = opcore.Workspace(), [f"x{index}" for index in range(len(inputs))]
    results = []
    for _ in range(2):
        for blob, value in zip(names, inputs, strict=True):
            ws.feed_blob(blob, value)
        ws.run(opcore.CreateOperator(name, names, [output], engine=engine))
        results.append(ws.fetch_blob(output))
    return np.array(results)


@pytest.mark.parametrize("size", [2**15 - 1, 2**15, 2**16 + 7])
@pytest.mark.parametrize("in_place", [False, True])
def test_the_engines_element_wise_operators_give_the_default_bits(size, in_place):
    a, b, c = np.random.default_rng(0).choice(SPECIAL, (3, size))
    # Powers of two, since torch may add a product without first rounding it.
    weights = np.array([1, 0, -0.0, -2, np.inf, np.nan], np.float32)[:, None]
    cases = [
        ("Relu", [a], "x0"),
        ("ReluGradient", [a, b], "x1"),
        ("Sum", [a, b, c], "x0"),
        *(("WeightedSum", [a, v, b, w], "x0") for v, w in itertools.product(weights, weights)),
    ]
    for name, inputs, reused in cases:
        output = reused if in_place else "y"
        assert_same_bits(*(run_twice(name, inputs, engine, output) for engine in ("TORCH", "")))


@pytest.mark.parametrize(
    ("rows", "depth", "width"), [(1, 9, 7), (5, 1, 7), (5, 9, 1), (63, 128, 128), (64, 128, 128)]
)
def test_the_engines_products_are_plain_sums_of_products(rows, depth, width):
    def product(a, b):
        return np.einsum("ij,jk", a, b, dtype=float)

    def run(name, *inputs, **options):
        return run_op(name, inputs, engine="TORCH", **options)

    for x, w, b, dy in spoilt((rows, depth), (width, depth), width, (rows, width)):
        y, dw, db, dx = product(x, w.T), product(dy.T, x), dy.sum(0), product(dy, w)
        assert_close(run("FC", x, w, b) + run("FCTransposed", x, w.T, b), [y + b] * 2)
        assert_close(run("MatMul", x, w.T) + run("BatchMatMul", x[None], w.T[None]), [y, y[None]])
        assert_close(run("FCGradient", x, w, dy, outputs=3), [dw, db, dx])
        assert_close(run("FCTransposedGradient", x, w.T, dy, outputs=3), [dw.T, db, dx])


def run_in(order, name, inputs, arguments, outputs=1):
    """Takes and gives images with the channels first, in whichever order the operator runs."""

    def moved(arrays, *axes):
        return [np.moveaxis(x, *axes) if x.ndim == 4 and order == "NHWC" else x for x in arrays]

    results = run_op(name, moved(inputs, 1, -1), {**arguments, "order": order}, outputs=outputs)
    return moved(results, -1, 1)


class Windows:
    """Square windows over a padded image, by their definition."""

    def __init__(self, size, kernel, stride=1, pads=(0, 0), dilation=1):
        self.arguments = {"kernel": kernel, "stride": stride, "dilation": dilation}
        self.arguments["pads"] = np.repeat(pads, 2).tolist()
        self.size, self.kernel, self.pads = size, kernel, pads
        self.count = (size + sum(pads) - (kernel - 1) * dilation - 1) // stride + 1
        places = np.add.outer(np.arange(kernel) * dilation, np.arange(self.count) * stride)
        self.index = ..., places[:, None, :, None], places[None, :, None, :]

    def __repr__(self):
        return f"{self.size}{self.arguments}"

    def gather(self, x, padding=0.0):
        """Indexed by sample, channel, place in the window, and window."""
        widths = [(0, 0), (0, 0), self.pads, self.pads]
        return np.pad(x.astype(float), widths, constant_values=padding)[self.index]

    def scatter(self, parts):
        total = np.zeros((*parts.shape[:2], *[self.size + sum(self.pads)] * 2))
        np.add.at(total, self.index, parts)
        inside = slice(self.pads[0], self.pads[0] + self.size)
        return total[..., inside, inside]


@pytest.mark.parametrize("order", ["NCHW", "NHWC"])
@pytest.mark.parametrize(
    ("batch", "channels", "filters", "windows"),
    [
        (1, 5, 6, Windows(4, 1)),
        (2, 5, 6, Windows(5, 1, stride=2)),
        (1, 64, 64, Windows(16, 1)),
        (1, 5, 6, Windows(10, 3, pads=(1, 1))),
        (1, 5, 6, Windows(11, 3, pads=(1, 1))),
        (2, 16, 16, Windows(8, 3, pads=(0, 1))),
        (2, 16, 16, Windows(2, 3, pads=(1, 1))),
        (2, 5, 6, Windows(8, 1, pads=(1, 1))),
        (2, 5, 6, Windows(9, 3, pads=(2, 2), dilation=2)),
        (2, 4, 6, Windows(17, 3, stride=2)),
        (2, 4, 6, Windows(16, 4, stride=2, pads=(1, 1))),
        (2, 3, 6, Windows(9, 2, stride=3)),
        (2, 5, 6, Windows(16, 3, stride=2, pads=(1, 1))),
    ],
    ids=repr,
)
def test_convolutions_multiply_padding_and_nothing_else(order, batch, channels, filters, windows):
    image = batch, channels, windows.size, windows.size
    result = batch, filters, windows.count, windows.count
    for x, w, dy in spoilt(image, (filters, channels, windows.kernel, windows.kernel), result):
        y = np.einsum("ncijhw,fcij->nfhw", windows.gather(x), w)
        dw = np.einsum("ncijhw,nfhw->fcij", windows.gather(x), dy)
        dx = windows.scatter(np.einsum("nfhw,fcij->ncijhw", dy, w, dtype=float))
        arguments = {**windows.arguments, "no_bias": 1}
        assert_close(run_in(order, "Conv", [x, w], arguments), [y])
        assert_close(run_in(order, "ConvGradient", [x, w, dy], arguments, 2), [dw, dx])
        if arguments.pop("dilation") == 1:
            spare = (windows.size + sum(windows.pads) - windows.kernel) % arguments["stride"]
            arguments["adj"] = spare
            assert_close(run_in(order, "ConvTranspose", [dy, w], arguments), [dx])
            assert_close(run_in(order, "ConvTransposeGradient", [dy, w, x], arguments, 2), [dw, y])


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("name", ["Conv", "ConvTranspose"])
def test_both_methods_agree_on_any_rank_groups_and_padding(name, seed, monkeypatch):
    rng, rank, group = np.random.default_rng(seed), seed % 3 + 1, [1, 2, 6, 6][seed // 3]
    kernels, strides = rng.integers(1, 4, (2, rank)).tolist()
    arguments = {"kernels": kernels, "strides": strides, "group": group}
    arguments |= {"pads": rng.integers(0, 3, 2 * rank).tolist()} if seed % 4 else {"legacy_pad": 2}
    shapes = (2, 6, *[6] * rank), (6, 6 // group, *kernels), 6
    (y,) = run_op(name, next(spoilt(*shapes)), arguments)

    def results():
        for x, w, b, dy in spoilt(*shapes, y.shape):
            yield from run_op(name, [x, w, b], arguments)
            yield from run_op(f"{name}Gradient", [x, w, dy], arguments, outputs=3)

    usual = list(results())
    monkeypatch.setattr(_convolve, "_is_finite", lambda _: False)
    assert_close(usual, results())


@pytest.mark.parametrize("order", ["NCHW", "NHWC"])
@pytest.mark.parametrize(
    "windows",
    [Windows(20, 2, 2), Windows(19, 3, 2, (1, 1)), Windows(5, 5), Windows(2, 3, 2, (1, 1))],
    ids=repr,
)
def test_pooling_one_dimension_at_a_time_is_pooling_whole_windows(order, windows):
    shape, arguments = (2, 17, windows.size, windows.size), windows.arguments
    counts = windows.gather(np.ones(shape)).sum((2, 3))
    for x, dy in spoilt(shape, counts.shape):
        values = windows.gather(x, -np.inf)
        largest, mean = values.max((2, 3)), windows.gather(x).sum((2, 3)) / counts
        to_maxima = (values == largest[:, :, None, None]) * dy[:, :, None, None]
        to_all = np.broadcast_to((dy / counts)[:, :, None, None], values.shape)
        for name, y, parts in ("MaxPool", largest, to_maxima), ("AveragePool", mean, to_all):
            assert_close(run_in(order, name, [x], arguments), [y])
            dx = run_in(order, f"{name}Gradient", [x, y.astype("float32"), dy], arguments)
            assert_close(dx, [windows.scatter(parts)])


@pytest.mark.parametrize("order", ["NCHW", "NHWC"])
@pytest.mark.parametrize("shape", [(1, 3, 31, 1), (1, 3, 32, 1), (3, 3, 31, 1), (3, 3, 32, 1)])
def test_batch_statistics_do_not_depend_on_the_method(order, shape):
    cases = [(*inputs, 1e-5) for inputs in spoilt(shape, 3, 3, 3)]
    cases.append((np.zeros(shape, "float32"), *cases[0][1:4], 0.0))
    for x, scale, bias, old_mean, epsilon in cases:
        mean, var = x.mean((0, 2, 3), float), x.var((0, 2, 3), float)
        inverse_std = (var + epsilon) ** -0.5
        y = (x - mean[:, None, None]) * (inverse_std * scale)[:, None, None] + bias[:, None, None]
        ws, state = opcore.Workspace(), {"mean": old_mean, "var": np.ones(3, "float32")}
        moved = np.moveaxis(x, 1, -1) if order == "NHWC" else x
        inputs = {"x": moved, "scale": scale, "bias": bias, **state}
        for name, value in inputs.items():
            ws.feed_blob(name, value)
        outputs = ["y", *state, "batch_mean", "inverse_std"]
        arguments = {"is_test": 0, "order": order, "epsilon": epsilon}
        ws.run(opcore.CreateOperator("SpatialBN", list(inputs), outputs, **arguments))
        found = [ws.fetch_blob(name) for name in outputs]
        new_var = 0.9 + 0.1 * x.var((0, 2, 3), float, ddof=1)
        assert_close(found[1:], [0.9 * old_mean + 0.1 * mean, new_var, mean, inverse_std])
        # An infinite scale is multiplied by the values and by their mean apart, as in Caffe2.
        if not np.isinf(scale).any():
            assert_close(found[:1], [np.moveaxis(y, 1, -1) if order == "NHWC" else y])


@pytest.mark.parametrize(("bias", "alpha"), [(1.0, 1.0), (0.0, 1.0), (-0.0, -1.0)])
def test_the_usual_exponent_of_lrn_gives_what_a_power_gives(bias, alpha):
    x = np.array([*SPECIAL, 1e15, 1e-16], np.float32).reshape(1, 1, -1, 1)
    (y,) = run_op("LRN", [x], {"size": 1, "alpha": alpha, "beta": 0.75, "bias": bias})
    np.testing.assert_allclose(y, x * (bias + alpha * x * x) ** np.float32(-0.75), rtol=1e-5)
