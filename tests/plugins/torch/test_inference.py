"""A loaded model gives the outputs of its net as written, whatever `load` has made of the net."""

import subprocess
import sys

import numpy as np
import pytest

import opcore
from harness import operator_types
from opcore.proto import NetDef, OperatorDef, make_argument

pytestmark = pytest.mark.usefixtures("each_engine")

CHANNELS = 4


def op(kind, inputs, outputs, **arguments):
    arg = [make_argument(name, value) for name, value in arguments.items()]
    return OperatorDef(type=kind, input=inputs.split(), output=outputs.split(), arg=arg)


def conv(x, y, w="w", **arguments):
    return op("Conv", f"{x} {w} b", y, **({"kernel": 3, "pad": 1} | arguments))


def norm(x, y, scale="s", **arguments):
    return op("SpatialBN", f"{x} {scale} b t v", y, is_test=1, **arguments)


def values(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).uniform(-1, 1, shape).astype("float32")


def weights(order="NCHW"):
    shape = (CHANNELS, CHANNELS, 3, 3) if order == "NCHW" else (CHANNELS, 3, 3, CHANNELS)
    return {
        **{name: values(*shape, seed=i) for i, name in enumerate(["w", "w2", "w3"])},
        **{name: values(CHANNELS, seed=i) for i, name in enumerate("bst")},
        "v": values(CHANNELS) + 2,
        "halves": values(CHANNELS, CHANNELS // 2, 3, 3),
        "zeros": np.zeros(CHANNELS, "float32"),
        "row": values(6),
    }


class Pair:
    """One net, loaded with and without the passes."""

    def __init__(self, *operators, outputs="y", blobs=None, **options):
        net = NetDef(name="net", op=operators, external_output=outputs.split())
        fills = [
            op("GivenTensorFill", "", name, shape=value.shape, values=value.ravel())
            for name, value in (blobs or weights()).items()
        ]
        self.fast = opcore.load(net, NetDef(op=fills), **options)
        self.plain = opcore.load(net, NetDef(op=fills), optimize=False)

    def types(self):
        return operator_types(self.fast)

    def agree(self, **inputs):
        inputs.setdefault("x", values(2, CHANNELS, 6, 6))
        got, wanted = self.fast(inputs), self.plain(inputs)
        assert got.keys() == wanted.keys()
        for name, value in wanted.items():
            np.testing.assert_allclose(got[name], value, rtol=1e-4, atol=2e-4, strict=True)


def residual(order="NCHW", join="Sum"):
    return [
        conv("x", "a", order=order),
        op("Relu", "a", "a"),
        conv("a", "c", "w2", order=order),
        norm("c", "c", order=order),
        op(join, "a c", "y"),
        op("Relu", "y", "y"),
    ]


BY_CHANNEL = {"broadcast": 1, "axis": 1}
FUSED_PAIR = "FusedConv FusedConv Transpose"
NETS = {
    "a residual block": (residual(), FUSED_PAIR),
    "a residual Add": (residual(join="Add"), FUSED_PAIR),
    "the zoo's batch norm": (
        [
            conv("x", "a"),
            norm("a", "y"),
            op("Mul", "y t", "c", **BY_CHANNEL),
            op("Add", "c s", "y", **BY_CHANNEL),
            op("Relu", "y", "y"),
        ],
        "FusedConv Transpose",
    ),
    "a norm after the Relu": (
        [conv("x", "a"), op("Relu", "a", "a"), norm("a", "y"), op("Relu", "y", "y")],
        "FusedConv FusedScale Transpose",
    ),
    "a norm after the Sum": (
        [*residual()[:-1], norm("y", "y")],
        "FusedConv FusedConv FusedScale Transpose",
    ),
    "a result with two readers": (
        [conv("x", "a"), op("Relu", "a", "c"), op("Sum", "a c", "y")],
        "FusedConv Relu Sum Transpose",
    ),
    "a residual that is read again": (
        [*residual(), op("Concat", "y a", "c sizes"), op("MaxPool", "c", "y", kernel=2)],
        "FusedConv FusedConv Concat MaxPool Transpose",
    ),
    "a residual that dies": (
        [*residual()[:2], conv("a", "c", "w2"), conv("c", "c2", "w3"), op("Sum", "c2 a", "y")],
        "FusedConv FusedConv FusedConv Transpose",
    ),
    "an Add that broadcasts": (
        [
            conv("x", "a"),
            op("AveragePool", "a", "p", global_pooling=1),
            conv("p", "c", "w2"),
            op("Add", "c a", "y"),
        ],
        "FusedConv AveragePool FusedConv Transpose",
    ),
    "an input overwritten before the Sum": (
        [conv("x", "a"), op("Tanh", "x", "x"), conv("x", "c", "w2"), op("Sum", "c a", "y")],
        "FusedConv Tanh FusedConv Transpose",
    ),
    "a name reused by another operator": (
        [conv("x", "a"), op("Softmax", "a", "c"), op("Tanh", "c", "a"), conv("a", "y", "w2")],
        "FusedConv Transpose Softmax Tanh FusedConv Transpose",
    ),
    "a factor along another axis": (
        [conv("x", "a"), op("Mul", "a row", "y", broadcast=1)],
        "FusedConv Transpose Mul",
    ),
    "a Concat of rows": (
        [conv("x", "a"), op("Concat", "a a", "y sizes", axis=2)],
        "FusedConv Transpose Concat",
    ),
    "a prepared constant": (
        [conv("x", "a"), op("ExpandDims", "s", "e", dims=[1, 2]), op("Mul", "a e", "y")],
        "FusedConv Transpose",
    ),
    "a shared filter": ([conv("x", "a"), norm("a", "c"), conv("c", "y")], FUSED_PAIR),
    "groups": ([conv("x", "a", "halves", group=2), norm("a", "y")], "FusedConv Transpose"),
    "strides, dilation and uneven pads": (
        [op("Conv", "x w", "y", kernel=3, strides=[2, 1], dilation=2, pads=[0, 1, 2, 3])],
        "FusedConv Transpose",
    ),
}


@pytest.mark.parametrize("name", NETS)
def test_a_rewritten_net_gives_the_same_outputs_as_shapes_change(name):
    operators, types = NETS[name]
    pair = Pair(*operators)
    for seed, (batch, height) in enumerate([(2, 6), (1, 6), (1, 6), (0, 6), (3, 17), (2, 6)]):
        pair.agree(x=values(batch, CHANNELS, height, 6, seed=seed))
    assert pair.types() == types


def test_channels_last_nets_are_fused_too():
    pair = Pair(*residual("NHWC"), blobs=weights("NHWC"))
    pair.agree(x=values(2, 5, 6, CHANNELS))
    pair.agree(x=values(2, 5, 6, CHANNELS), s=values(CHANNELS, seed=9))
    assert pair.types().count("FusedConv") == 2


@pytest.mark.parametrize("outputs", ["y a", "y c", "c"])
def test_any_blob_may_be_an_output(outputs):
    pair = Pair(*residual(), outputs=outputs)
    pair.agree()
    pair.agree()


@pytest.mark.parametrize("name", ["w", "w2", "b", "s", "t", "v"])
def test_a_given_weight_counts_and_stays(name):
    pair = Pair(*residual())
    pair.agree()
    pair.agree(**{name: weights()[name] + 1})
    rebuilt = pair.fast.net.executor
    pair.agree()
    pair.agree(**{name: weights()[name] + 2})
    assert pair.fast.net.executor is rebuilt


def test_a_weight_fed_through_the_workspace_counts():
    pair = Pair(*NETS["a prepared constant"][0])
    for model in (pair.fast, pair.plain):
        model.workspace.feed_blob("s", values(CHANNELS, seed=7))
    pair.agree()


def test_a_filter_that_was_scaled_by_zero_is_not_lost():
    pair = Pair(conv("x", "a"), norm("a", "y", "zeros"))
    pair.agree()
    pair.agree(zeros=values(CHANNELS))


def test_other_dtypes_work_once_all_weights_have_them():
    doubles = {name: weights()[name].astype("float64") for name in "wb"}
    Pair(conv("x", "y")).agree(x=values(1, CHANNELS, 6, 6).astype("float64"), **doubles)


def test_an_input_that_the_init_net_fills_is_still_an_input():
    pair = Pair(*residual(), blobs=weights() | {"x": values(1, CHANNELS, 3, 3)})
    first = pair.fast.net.executor
    pair.agree()
    assert pair.fast.net.executor is first


@pytest.mark.parametrize(
    "extra",
    [[op("Scale", "w", "w", scale=0.5)], [op("Alias", "a", "y"), op("Relu", "a", "a")]],
    ids=["updates a weight", "shares memory"],
)
def test_a_net_with_hidden_links_is_fused_around_them(extra):
    pair = Pair(conv("x", "c", "w2"), conv("c", "a"), op("Relu", "a", "y"), *extra)
    pair.agree()
    pair.agree()
    assert (pair.types().split()[0], pair.types().split().count("Conv")) == ("FusedConv", 1)


@opcore.op("Later")
async def later(x):
    return x


@opcore.op("Count", outputs=1)
class Count:
    def __init__(self):
        self.calls = 0

    def __call__(self, x):
        self.calls += 1
        return x + np.float32(self.calls)


def resnet(x):
    """A stem and three residual blocks: seven convolutions."""
    operators = [conv(x, "h0"), norm("h0", "h0"), op("Relu", "h0", "h0")]
    for block in range(3):
        x, y = f"h{block}", f"h{block + 1}"
        operators += [conv(x, "a", "w2"), norm("a", "a"), op("Relu", "a", "a")]
        operators += [
            conv("a", "c", "w3"),
            norm("c", "c"),
            op("Sum", f"c {x}", y),
            op("Relu", y, y),
        ]
    return [*operators, op("AveragePool", "h3", "pooled", global_pooling=1)]


@pytest.mark.parametrize("kind", ["Later", "Count"])
def test_a_resnet_between_async_or_impure_operators_is_still_fused(opcore_registry, kind):
    opcore_registry.add(later, Count)
    pair = Pair(op(kind, "x", "image"), *resnet("image"), op(kind, "pooled", "y"))
    pair.agree()
    assert pair.types() == f"{kind} {'FusedConv ' * 7}AveragePool Transpose {kind}"
    # The kernels carry on with their state when a new weight has the net compiled again.
    pair.agree(s=values(CHANNELS, seed=5))
    pair.agree()


SPECIAL = [np.nan, np.inf, -np.inf, -0.0, 1e-42]


@pytest.mark.parametrize("name", NETS)
def test_special_values_go_where_they_go_in_the_net_as_written(name):
    pair = Pair(*NETS[name][0])
    for special in SPECIAL:
        for height in (6, 40):
            x = values(1, CHANNELS, height, 6)
            x[0, 1, 0, 5] = special
            pair.agree(x=x)


def test_a_factor_that_would_make_a_weight_vanish_is_not_folded():
    blobs = {"w": np.float32([[[[1e-35]]]]), "b": np.float32([0]), "k": np.float32([1e-15])}
    operators = conv("x", "a", kernel=1, pad=0), op("Mul", "a k", "y", **BY_CHANNEL)
    pair = Pair(*operators, blobs=blobs)
    assert pair.fast(x=np.float32([[[[np.inf]]]]))["y"] == np.inf
    assert "too small to fold" in pair.fast.explain()


def test_explain_tells_what_was_fused_and_why_not_more():
    pair = Pair(conv("x", "a"), op("Relu", "a", "c"), conv("c", "y", "a", kernel=6))
    text = pair.fast.explain()
    assert "added 1 FusedConv" in text
    assert "left Conv (operator 2): its filter is no constant" in text
    assert "left Relu (operator 1): the result of the FusedConv before it is needed" in text


@pytest.mark.parametrize("net_type", ["async_scheduling", "dag"])
def test_a_net_type_that_is_asked_for_is_kept(net_type):
    pair = Pair(*NETS["a residual that dies"][0], type=net_type, shuffle_seed=3)
    pair.agree()
    assert (pair.fast.net.type, pair.fast.net.options.in_order) == (net_type, False)


def test_large_intermediates_are_freed_and_the_users_weights_stay_as_they_are():
    pair = Pair(*NETS["a residual that dies"][0])
    pair.agree(x=values(1, CHANNELS, 100, 100))
    cells = pair.fast.net.executor.frame.blobs
    held = {name for name, blob in cells.items() if isinstance(blob.value, np.ndarray)}
    assert held == {"x", "y"}
    for name, value in weights().items():
        np.testing.assert_array_equal(pair.fast.workspace.fetch_blob(name), value)
    assert set(pair.fast.workspace.blobs) == set(pair.plain.workspace.blobs)


def test_observers_outlive_a_rebuild():
    pair, profiler = Pair(*residual()), opcore.Profiler(warm_up=0)
    pair.fast.net.add_observer(profiler)
    pair.agree(w=weights()["w3"])
    assert "FusedConv" in str(profiler)


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (values(1, 3, 6, 6), "takes 4 channels, not 3"),
        (values(4, 6, 6), "must have 4 axes"),
        (values(1, 4, 6, 6).astype("float64"), "float32"),
    ],
)
def test_a_bad_input_is_explained_in_the_nets_own_names(x, cause):
    pair = Pair(*residual())
    with pytest.raises(opcore.OperatorError, match=cause) as caught:
        pair.fast(x=x)
    assert "Conv; inputs 'x'" in str(caught.value)
    assert "w (folded)" in str(caught.value)
    pair.agree()


def test_a_sum_of_unequal_shapes_is_still_refused():
    pair = Pair(*NETS["an Add that broadcasts"][0][:-1], op("Sum", "c a", "y"))
    with pytest.raises(opcore.OperatorError, match="the Sum's other input"):
        pair.fast(x=values(1, CHANNELS, 6, 6))


def test_a_net_without_a_convolution_imports_no_torch():
    program = (
        "import sys, opcore; net = opcore.Net(); net.Relu('x', 'y'); opcore.load(net)(x=[1.0]);"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], timeout=60, check=False).returncode == 0
