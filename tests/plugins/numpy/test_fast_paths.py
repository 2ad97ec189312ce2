"""Every way in which a kernel may be run gives what the plain way gives, for special values too."""

import itertools
import math

import numpy as np
import pytest

import opcore
from opcore.proto import NetDef
from opcore_numpy._pointwise import BLOCK

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
FLOATS = ["float32", "float64", "float16"]


def special(dtype):
    tiny = np.finfo(dtype).smallest_subnormal
    return np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, tiny, -tiny, 0.3, -1.7], dtype)


def assert_same_bits(actual, expected):
    """But for those of a NaN, which depend on the order of the operands."""
    np.testing.assert_array_equal(actual, expected, strict=True)
    if actual.dtype.kind == "f":
        signs = [np.signbit(x) & ~np.isnan(x) for x in (actual, expected)]
        np.testing.assert_array_equal(*signs, err_msg="the signs of zeros differ")


class Runner:
    """One net, so that later runs are offered the buffers of earlier ones."""

    def __init__(self, name, count, outputs=("y",), **arguments):
        self.workspace, self.names = opcore.Workspace(), [f"x{i}" for i in range(count)]
        for each in self.names:
            self.workspace.create_blob(each)
        self.definition = opcore.CreateOperator(name, self.names, list(outputs), **arguments)
        self.net = self.workspace.create_net(NetDef(op=[self.definition]))

    def __call__(self, *inputs):
        for name, x in zip(self.names, inputs, strict=True):
            self.workspace.feed_blob(name, x)
        self.net.run()
        return [self.workspace.fetch_blob(name) for name in self.definition.output]

    def twice(self, *inputs):
        """The second run finds NaNs in its buffers."""
        first = self(*inputs)
        for name in self.definition.output:
            if self.workspace.blobs[name].value.dtype.kind == "f":
                self.workspace.blobs[name].value.fill(np.nan)
        for y, again in zip(first, self(*inputs), strict=True):
            assert_same_bits(again, y)
        return first


def elementwise_kernels():
    registry = opcore.Registry(discover=False)
    for library in ("activations", "arithmetic", "logic", "maths"):
        registry.load(f"opcore_numpy.{library}")
    kernels = [registry.kernel(name) for name in registry.names()]
    on_integers = ("And", "Or", "Xor", "Not", "Mod", "IsMemberOf", "DropoutGrad")
    return [k for k in kernels if k.elementwise and not k.name.endswith(on_integers)]


def check_sizes(name, columns, in_place, scalars=lambda columns: columns):
    """The plain way is one element at a time. In place, `in_place` gives each input's position."""
    one = Runner(name, len(scalars(columns)))
    rows = zip(*[x[:, None] for x in columns], strict=True)
    plain = np.concatenate([one(*scalars(row))[0] for row in rows])
    for size in (len(plain), 1031, BLOCK, BLOCK + 1, 2 * BLOCK + 7):
        inputs = scalars([np.resize(x, size) for x in columns])
        for output in ["y", *(f"x{position}" for position in in_place)]:
            (y,) = Runner(name, len(inputs), [output]).twice(*inputs)
            assert_same_bits(y, np.resize(plain, size))


def combinations(dtype, count):
    values = special(dtype)
    pairs = np.array(list(itertools.product(values, repeat=min(count, 2))), dtype).T
    return [np.roll(pairs[index % 2], index // 2) for index in range(count)]


@pytest.mark.parametrize("kernel", elementwise_kernels(), ids=lambda kernel: kernel.name)
def test_an_elements_result_depends_on_no_size_buffer_or_run(kernel):
    least, most = kernel.signature.inputs
    count = 3 if most is None else 2 if kernel.name == "Pow" else least
    pairs = kernel.inplace
    in_place = range(count) if pairs is True else [i for i, o in (pairs or {}).items() if o == 0]
    for dtype in FLOATS[:2] if most == 1 else FLOATS[:1]:
        check_sizes(kernel.name, combinations(dtype, count), in_place)


@pytest.mark.parametrize("weights", [(1, -0.5), (1, 0), (0, 1), (-0.0, np.inf), (1, 2, np.nan)])
def test_a_weighted_sum_depends_on_no_size_buffer_or_run(weights):
    def with_weights(columns):
        return [y for x, w in zip(columns, weights, strict=True) for y in (x, np.float32([w]))]

    check_sizes("WeightedSum", combinations("float32", len(weights)), [0], with_weights)


@pytest.mark.parametrize("dtype", FLOATS)
def test_formulas_that_avoid_a_slow_function_keep_its_special_values(dtype):
    x, slopes = combinations(dtype, 2)
    (y,) = Runner("Erf", 1)(x)
    assert_same_bits(y.round(2), np.array([math.erf(each) for each in x], dtype).round(2))
    (y,) = Runner("PRelu", 2)(x[None], slopes)
    np.testing.assert_array_equal(y[0], np.where(x > 0, x, slopes * x))


def sprinkled(seed, *shape):
    """Small whole numbers, whose sums are exact in any order, with zeros and a few specials."""
    rng = np.random.default_rng([seed, *shape])
    x = rng.integers(-2, 3, shape).astype("float32")
    if x.size:
        x.flat[rng.integers(0, x.size, 2)] = rng.choice(special("float32")[:7], 2)
    return x


def assert_same_sums(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-30)


def product(a, b):
    return (a[..., None] * b).sum(-2)


# On both sides of: a tiny product, few rows, few samples, and a dimension of 1.
@pytest.mark.parametrize(
    ("rows", "depth", "width"),
    [
        *[(1, 1, 1), (1, 1, 3000), (3000, 1, 1), (1, 40000, 1), (1, 300, 300), (300, 300, 1)],
        *[(60, 1, 60), (16, 112, 16), (16, 113, 16), (17, 40, 40), (32, 40, 40), (33, 40, 40)],
        *[(2, 1, 600), (2, 512, 512), (2, 513, 512), (2, 40000, 2), (40, 0, 60)],
        # Several bands with a short last one, and both sides of a short product.
        *[(8, 200, 330), (16, 256, 512), (16, 256, 513), (2, 140000, 3)],
    ],
)
def test_products_keep_special_values_at_every_size(rows, depth, width):
    for seed in range(4):
        x, w = sprinkled(seed, rows, depth), sprinkled(seed + 9, width, depth)
        b, dy = sprinkled(seed, width), sprinkled(seed + 5, rows, width)
        if seed < 2:
            # BLAS may skip a factor of zero, and with it the NaN that an infinity would give.
            (x, w)[seed].fill(0)
            (w, x)[seed].flat[:1] = np.inf
        y = product(x, w.T)
        assert_same_sums(Runner("FC", 3).twice(x, w, b)[0], y + b)
        assert_same_sums(Runner("MatMul", 2, trans_b=1).twice(x, w)[0], y)
        assert_same_sums(Runner("BatchMatMul", 2, broadcast=1).twice(x[None], w.T)[0], y[None])
        gradients = Runner("FCGradient", 3, ["dw", "db", "dx"]).twice(x, w, dy)
        plain = product(dy.T, x), dy.sum(0), product(dy, w)
        for actual, expected in zip(gradients, plain, strict=True):
            assert_same_sums(actual, expected)


@pytest.mark.parametrize(
    ("lengths", "width"), [([2, 2, 2], 3), ([3, 0, 1, 2], 3), ([3, 0, 1, 2], 90000)]
)
def test_segments_keep_special_values_on_each_path(lengths, width):
    x = np.random.default_rng(0).choice(special("float32")[:7], (6, width))
    runs = np.split(x, np.cumsum(lengths)[:-1])
    for name, fold in [("LengthsSum", np.sum), ("LengthsMax", np.max)]:
        (y,) = Runner(name, 2).twice(x, np.int32(lengths))
        np.testing.assert_array_equal(y, [fold(r, 0) if len(r) else np.zeros(width) for r in runs])


@pytest.mark.parametrize(("rows", "repeats"), [(40, 0), (40, 2), (40, 12), (4000, 2)])
def test_a_scattered_sum_keeps_special_values_on_each_path(rows, repeats):
    table, slices, one = sprinkled(0, rows, 3), sprinkled(1, 20 + repeats, 3), np.float32([1])
    indices = np.int32([*range(20), *range(repeats)])
    slices[[0, -1], 0] = np.inf, -np.inf
    (y,) = Runner("ScatterWeightedSum", 5, ["x0"]).twice(table, one, indices, slices, one)
    np.add.at(table, indices, slices)
    assert_same_sums(y, table)


@pytest.mark.parametrize("repeats", [3, 600])
@pytest.mark.parametrize(("value", "scale"), [(np.inf, 0.5), (0, 2)])
def test_a_row_that_is_scaled_many_times_keeps_zero_and_infinity(value, scale, repeats):
    indices, slices = np.zeros(repeats, "int32"), np.zeros((repeats, 1), "float32")
    run = Runner("ScatterWeightedSum", 5, ["x0"])
    (y,) = run(np.float32([[value]]), np.float32([scale]), indices, slices, np.float32([1]))
    assert y.tolist() == [[value]]


@pytest.mark.parametrize("repeats", [3, 600])
def test_an_infinite_moment_stays_infinite_however_often_its_index_repeats(repeats):
    grad, state = np.ones((repeats, 1), "float32"), np.zeros((1, 1), "float32")
    grad[0] = np.inf
    run = Runner("SparseMomentumSGDUpdate", 5, ["y", "x1", "x3"], momentum=0.5)
    steps, moment, param = run(grad, state, np.float32([1]), state, np.zeros(repeats, "int32"))
    assert np.isposinf([*steps, *moment, *-param]).all()


@pytest.mark.parametrize("k", [1, 3, 4, 5, 16])
def test_top_k_ranks_special_values_alike_with_and_without_a_partition(k):
    rng = np.random.default_rng(0)
    for _ in range(20):
        x = rng.permutation(np.float32([*rng.choice(special("float32"), 5), *-np.arange(1, 12)]))
        order = sorted(range(16), key=lambda i, x=x: (np.isnan(x[i]), -np.nan_to_num(float(x[i]))))
        values, indices = Runner("TopK", 1, ["y", "at"], k=k)(x)
        assert indices.tolist() == order[:k]
        assert_same_bits(values, x[order[:k]])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("rows", [500, 501, 140000])
def test_a_dataset_keeps_every_bit_however_it_copies(dtype, rows):
    x, workspace, net = np.resize(special(dtype), rows), opcore.Workspace(), opcore.Net("n")
    workspace.feed_blob("column", x[:0])
    workspace.feed_blob("x", x)
    for _ in range(3):
        net.Append(["column", "x"], "column")
    cursor = net.CreateTreeCursor([], "cursor", fields=["column"])
    for _ in range(3):
        net.ReadNextBatch([cursor, "column"], "y", batch_size=rows)
    workspace.run(net)
    assert workspace.fetch_blob("column").tobytes() == x.tobytes() * 3
    assert workspace.fetch_blob("y").tobytes() == x.tobytes()
