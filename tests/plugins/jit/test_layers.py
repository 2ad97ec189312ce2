"""Generated layers give what their formulas do in float64, at any size and on any threads."""

import ctypes
import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch

from opcore_jit import layers
from opcore_numpy.kit.windows import Axis

SPECIAL = np.nan, np.inf, -np.inf
ACTIVATIONS = {
    "": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x / 2 * (1 + np.vectorize(math.erf)(x / 2**0.5)),
    "gelu_by_tanh": lambda x: x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))),
    "silu": lambda x: x / (1 + np.exp(-x)),
}


class Threads:
    def __init__(self, count):
        self.size = lambda: count

    def run(self, function, arrays, threads):
        call = ctypes.CFUNCTYPE(None, ctypes.py_object)(function)
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(call, [arrays] * threads))


@pytest.fixture(autouse=True)
def special_values_are_expected():
    with np.errstate(all="ignore"):
        yield


def floats(rng, *shape):
    return rng.normal(size=shape).astype("float32")


def spoil(rng, x):
    x = x.copy()
    x.flat[rng.integers(x.size, size=3)] = SPECIAL
    return x


def check(compute, wanted):
    """`compute` takes a team."""
    alone, shared = compute(Threads(1)), compute(Threads(3))
    assert alone.shape == wanted.shape
    np.testing.assert_allclose(alone, wanted, rtol=1e-4, atol=1e-4)
    np.testing.assert_array_equal(alone, shared)


def filled(shape, fill):
    """The result lies between guards, which show a write beyond it."""
    room = np.full(math.prod(shape) + 128, 7, "float32")
    fill(y := room[64:-64].reshape(shape))
    assert (room[:64] == 7).all()
    assert (room[-64:] == 7).all()
    return y


@pytest.mark.parametrize("seed", range(30))
def test_a_product_with_what_follows_it(seed):
    rng, name = np.random.default_rng(seed), list(ACTIVATIONS)[seed % 5]
    rows, depth, columns = (int(rng.integers(1, rng.choice([8, 40, 300]))) for _ in range(3))
    w, bias, factors = floats(rng, columns, depth), floats(rng, columns), floats(rng, columns)
    x, other = floats(rng, rows, depth), floats(rng, rows, columns) if seed % 2 else None

    def compute(x, team):
        product = layers.Product(team, w, bias, name, factors)
        return filled((rows, columns), lambda y: product(x, y, other))

    for each in (x, spoil(rng, x)):
        wanted = ACTIVATIONS[name](each.astype(float) @ w.T + bias) * factors
        check(partial(compute, each), wanted if other is None else wanted + other)


@pytest.mark.parametrize("depth", [5, 128, 129, 700])
def test_wide_panels_give_the_bits_of_narrow_ones(depth, monkeypatch):
    rng = np.random.default_rng(depth)
    w, bias, x = floats(rng, 187, depth), floats(rng, 187), spoil(rng, floats(rng, 140, depth))
    widths, results = set(), []
    for has_avx512 in (False, True):
        monkeypatch.setattr("opcore_jit.layers._product.HAS_AVX512", has_avx512)
        product = layers.Product(Threads(2), w, bias, "", 1)
        product(x, y := np.empty((140, 187), "float32"), None)
        widths.add(product._matrix.tiling.width)
        results.append(y)
    assert len(widths) == 2
    np.testing.assert_array_equal(*results)
    np.testing.assert_allclose(results[0], x.astype(float) @ w.T + bias, rtol=1e-4, atol=1e-4)


@pytest.mark.skipif(not torch.cpu._is_avx2_supported(), reason="it needs AVX2")
@pytest.mark.parametrize("seed", range(12))
def test_a_quantised_product_is_exact_for_the_largest_codes(seed):
    rng = np.random.default_rng(seed)
    rows, depth, columns = (int(rng.integers(1, rng.choice([8, 40, 250]))) for _ in range(3))
    w, zero = rng.choice([-255, 255, 3], (columns, depth)), [0, 100, 255][seed % 3]
    x, scales = floats(rng, rows, depth) * 200, 2.0 ** rng.integers(-3, 3, columns)
    wanted = (np.clip(np.rint(x * 2) + zero, 0, 255) - zero) @ w.T * scales / 2
    for threads in (1, 3):
        product = layers.QuantizedProduct(Threads(threads), w, scales, np.zeros(columns), "")
        y = filled((rows, columns), partial(product, x, 0.5, zero, other=None))
        np.testing.assert_array_equal(y, wanted)


def test_a_rows_product_does_not_depend_on_the_other_rows():
    rng = np.random.default_rng(0)
    product = layers.Product(Threads(2), floats(rng, 70, 2000), floats(rng, 70), "gelu", 1.0)
    x, whole, one = floats(rng, 77, 2000), np.empty((77, 70), "f"), np.empty((1, 70), "f")
    product(x, whole, None)
    product(x[40:41], one, None)
    np.testing.assert_array_equal(whole[40:41], one)


@pytest.mark.parametrize("shape", [(1,), (3, 15), (2, 5, 16), (700, 49), (2, 40_000)])
@pytest.mark.parametrize("is_centred", [False, True])
def test_a_norm(shape, is_centred):
    rng = np.random.default_rng(0)
    x, scale, bias = floats(rng, *shape) + 30, floats(rng, shape[-1]), floats(rng, shape[-1])

    def compute(x, team):
        return layers.Norm(team, is_centred, 1e-3, scale, bias if is_centred else None)(x)

    for each in (x, spoil(rng, x), np.asfortranarray(x)):
        d = each - each.mean(-1, float, keepdims=True) if is_centred else each.astype(float)
        wanted = d / np.sqrt((d * d).mean(-1, keepdims=True) + 1e-3) * scale
        check(partial(compute, each), wanted + bias * is_centred)


@pytest.mark.parametrize("shape", [(), (0, 4), (2, 3), (2, 1)])
def test_a_norm_declines_another_shape(shape):
    norm = layers.Norm(Threads(1), True, 1e-5, np.ones(4, "f"), None)
    assert norm(np.ones(shape, "f")) is None


@pytest.mark.parametrize("seed", range(40))
def test_attention(seed):
    rng, clears_nans = np.random.default_rng(seed), seed % 2
    queries, depth, keys, width = (int(rng.integers(1, rng.choice([5, 110]))) for _ in range(4))
    front = (2, 3)[seed % 3 :]
    q = floats(rng, *front, queries, depth)
    # Keys are usually a transposed view, and several heads may share their values.
    k = floats(rng, *front, keys, depth).mT if seed % 4 else floats(rng, *front, depth, keys)
    v = floats(rng, *[rng.choice([1, n]) for n in front], keys, 2 * width)[..., ::2]
    v = v if seed % 5 == 0 else v.copy()
    mask_shape = [rng.choice([1, n]) for n in (*front, queries, keys)][seed % 2 :]
    mask = rng.choice(np.float32([0, 0, 1, -np.inf, -3e38]), mask_shape)

    def compute(inputs, team):
        return layers.Attention(team, 0.25, clears_nans)(*inputs)

    for inputs in ((q, k, v), (q, k, v, mask), (spoil(rng, q), k, v), (q, k, spoil(rng, v), mask)):
        scores = inputs[0].astype(float) @ k * 0.25 + sum(inputs[3:])
        powers = np.exp(scores - scores.max(-1, keepdims=True))
        weights = powers / powers.sum(-1, keepdims=True)
        wanted = (np.nan_to_num(weights) if clears_nans else weights) @ inputs[2]
        check(partial(compute, inputs), wanted)


@pytest.mark.parametrize(
    "shapes",
    [
        [(4,), (4,), (4,)],
        [(2, 4), (5, 3), (3, 2)],
        [(2, 4), (4, 3), (1, 2)],
        [(2, 4), (4, 3), (3, 2), (2, 2)],
        [(1, 4), (4, 3), (3, 2), (2, 3)],
        [(1, 2, 4), (1, 4, 3), (1, 3, 2), (5, 2, 3)],
        [(2, 2, 4), (3, 4, 3), (3, 3, 2)],
        [(0, 2, 4), (0, 4, 3), (0, 3, 2)],
        [(2, 4), (4, 0), (0, 2)],
    ],
)
def test_attention_declines_other_shapes(shapes):
    assert layers.Attention(Threads(1), 1, False)(*(np.ones(s, "f") for s in shapes)) is None


def random_axis(rng, is_pointwise):
    size = int(rng.integers(7, 24))
    if is_pointwise:
        return Axis(size, size, 1, 1, 0, 0)
    kernel, stride, dilation, head, tail = map(
        int, rng.integers([1, 1, 1, -1, -1], [4, 4, 3, 4, 4])
    )
    windows = (head + size + tail - (kernel - 1) * dilation - 1) // stride + 1
    return Axis(size, windows, kernel, stride, head, tail, dilation)


@pytest.mark.parametrize("seed", range(40))
def test_a_convolution_with_what_follows_it(seed):
    rng, is_depthwise = np.random.default_rng(seed), seed % 2
    down, across = axes = [random_axis(rng, seed % 5 == 0) for _ in range(2)]
    channels, filters = map(int, rng.integers(1, 50, 2))
    filters, groups = (channels, channels) if is_depthwise else (filters, 1)
    w = floats(rng, filters, channels // groups, down.kernel, across.kernel)
    x, bias = floats(rng, 2, down.size, across.size, channels), floats(rng, filters)
    shape = 2, down.windows, across.windows, filters
    other, limits = (floats(rng, *shape), (0, 6)) if seed % 3 else (None, (-np.inf, np.inf))

    def compute(x, team):
        layer = (layers.DepthwiseConvolution if is_depthwise else layers.Convolution)(team, w, bias)
        return filled(shape, lambda y: layer(x, axes, y, other, limits))

    for each in (x, spoil(rng, x)):
        image, *operands = (torch.from_numpy(a).double() for a in (each, w, bias))
        pads = across.head, across.tail, down.head, down.tail
        image = torch.nn.functional.pad(image.permute(0, 3, 1, 2), pads)
        geometry = [a.stride for a in axes], 0, [a.dilation for a in axes], groups
        wanted = torch.conv2d(image, *operands, *geometry).permute(0, 2, 3, 1).numpy()
        check(partial(compute, each), np.clip(wanted + (0 if other is None else other), *limits))
