"""Each trait is declared falsely once, and truly once, to show that `check_op` can tell."""

import threading

import numpy as np
import pytest

import opcore
from harness import net_of
from opcore.proto import NetDef
from opcore.testing import check_op, run_op
from opcore_numpy.kit import namespace

X = np.linspace(1, 2, 12, dtype="float32").reshape(3, 4)
SHARED_GENERATOR, SCRATCH = np.random.default_rng(0), np.empty_like(X)


def check(function, *inputs, arguments=None, **traits):
    kernel = opcore.op("Probe", **{"pure": True, "outputs": 1, **traits})(function)
    return check_op(kernel, inputs or [X], arguments)


def same_type(inputs, arguments):
    return inputs[:1]


def positive(x):
    return x[x > 0]


def through_scratch(x):
    np.multiply(x, 2, out=SCRATCH)
    return SCRATCH + 1


def peek(x, *, ctx):
    return x + ctx.workspace.has_blob("secret")


def leave_a_note(x, *, ctx):
    ctx.workspace.feed_blob("note", x)
    return x + 1


@pytest.mark.parametrize(
    ("function", "traits", "message"),
    [
        (lambda x: x.T, {"shape": same_type}, r"gives float32\[3, 4\] .* is float32\[4, 3\]"),
        (lambda x: x > 0, {"shape": same_type}, r"which is bool\[3, 4\]"),
        (lambda x: x[x[:, 0] > 0], {"shape": same_type, "sized_by": (0,)}, "for other values"),
        (positive, {"thread_safe": True}, "values of input 0, which sized_by does not list"),
        (lambda x: x - x.mean(), {"elementwise": True}, "elements rearranged"),
        (lambda x: x * np.arange(4, dtype="f"), {"elementwise": True}, "elements rearranged"),
        (lambda x: x.sum(0), {"elementwise": True}, "is not broadcast to"),
        (lambda x: x[:, :] * 2, {"elementwise": True}, r"refuses its own elements as \[11\]"),
        (lambda x: x * 2, {"computes": "Relu"}, "for these inputs its output 0 differs"),
        (lambda x: abs(x), {"computes": "Relu"}, "output 0 differs"),
        (lambda x: np.fmax(x, 0), {"computes": "Relu"}, r"(?s)nan.*output 0 differs"),
        (lambda x: x * 1, {"computes": "Not"}, "only one of the two fails"),
        (lambda x: x * 1, {"computes": "Reul"}, "there is no such operator"),
        (lambda x: x + SHARED_GENERATOR.random(), {"pure": False, "random": True}, "same seed"),
        (lambda x: np.exp(x), {"portable": True}, "another library's arrays it fails"),
        (lambda x: x + np.ones(4, "f"), {"portable": True}, "combined with a NumPy array"),
        (lambda x: x * (2 if type(x) is np.ndarray else 3), {"portable": True}, "0 differs"),
        (through_scratch, {"thread_safe": True}, "beside another call its output 0 differs"),
        (lambda x: np.multiply(x, 2, out=SCRATCH), {"thread_safe": True}, "beside another call"),
        (peek, {"elementwise": True}, r"touches the blobs \['secret'\]"),
        (leave_a_note, {"reaches_workspace": lambda op: False}, r"touches the blobs \['note'\]"),
    ],
)
def test_a_false_trait_is_caught(function, traits, message):
    with pytest.raises(AssertionError, match=message):
        check(function, **traits)


@pytest.mark.parametrize(
    ("function", "traits"),
    [
        (lambda x: x * 2, {"shape": same_type, "elementwise": True, "thread_safe": True}),
        (lambda x: x.T, {"shape": lambda inputs, arguments: [None]}),
        (positive, {"sized_by": (0,)}),
        (lambda x: np.where(x < 0, 0, x), {"computes": "Relu"}),
        (lambda x, *, ctx: x + ctx.rng.random(), {"pure": False, "random": True}),
        (lambda x: namespace(x).exp(x).sum(0), {"portable": True}),
        (leave_a_note, {"pure": False, "reaches_workspace": True}),
    ],
)
def test_a_true_trait_passes(function, traits):
    assert check(function, **traits)[0].dtype == np.float32


@pytest.mark.parametrize(("function", "message"), [(positive, "sized_by"), (peek, "secret")])
def test_a_kernel_that_declares_no_trait_is_only_warned_of_one_that_it_lacks(function, message):
    with pytest.warns(opcore.OpcoreWarning, match=message):
        check(function)


def test_sized_by_must_list_the_right_input():
    with pytest.raises(AssertionError, match="values of input 1"):
        check(lambda x, n: x[: n[0]], X, np.int32([2]), sized_by=(0,))


def test_a_slope_for_each_channel_is_not_elementwise():
    with pytest.raises(AssertionError, match=r"float32\[3\] is not broadcast to \[3, 4\]"):
        check(lambda x, slopes: x * slopes[:, None], X, X[:, 0], elementwise=True)


def test_an_input_that_is_read_on_the_host_must_be_declared_and_no_other():
    def repeat(x, counts):
        return namespace(x).tile(x, tuple(np.asarray(counts)))

    counts = np.int32([1, 2])
    check(repeat, X, counts, portable=True, sized_by=(1,), host_inputs=(1,))
    with pytest.raises(AssertionError, match="given to NumPy"):
        check(repeat, X, counts, portable=True, sized_by=(1,))
    with pytest.raises(AssertionError, match=r"host_inputs=\(1,\).*combined with a NumPy array"):
        check(lambda a, b: a + b, X, X, portable=True, host_inputs=(1,))


def test_scratch_space_under_a_lock_is_thread_safe():
    class Locked:
        def __init__(self):
            self.lock = threading.Lock()

        def __call__(self, x):
            with self.lock:
                return through_scratch(x)

    np.testing.assert_array_equal(check(Locked, thread_safe=True)[0], 2 * X + 1)


def test_an_alias_must_be_of_the_declared_input():
    check(lambda a, b: b, X, X, aliases={1: 0})
    with pytest.raises(AssertionError, match=r"shares memory with \{'x1'\}"):
        check(lambda a, b: b, X, X, aliases={0: 0})


def test_an_inner_net_may_touch_only_the_blobs_that_the_scope_shows():
    class Nested:
        def __init__(self, ctx: opcore.Context, *, net: NetDef):
            self.ctx, self.net = ctx, ctx.create_net(net)

        def __call__(self, x):
            self.ctx.run_net(self.net)
            return x + 1

    options = {"arguments": {"net": net_of("Relu x0 -> spare")}, "pure": False}
    check(Nested, scope=lambda op: {"x0": "x0", "spare": "spare"}, **options)
    with pytest.raises(AssertionError, match=r"\['spare'\], which its scope hides"):
        check(Nested, scope=lambda op: {"x0": "x0"}, **options)


def test_a_domain_and_a_version_are_looked_up(opcore_registry):
    opcore_registry.add(opcore.op("Relu", domain="acme", version=3)(lambda x: x))
    with pytest.raises(opcore.UnknownOperatorError, match="'acme' has no version 2"):
        check_op("Relu", [X], domain="acme", version=2)


def test_a_domain_and_a_version_choose_the_kernel_that_runs(opcore_registry):
    old = opcore.op("Relu", domain="acme", version=3)(lambda x: x + 3)
    opcore_registry.add(old, opcore.op("Relu", domain="acme", version=5)(lambda x: x + 5))
    check_op("Relu", [X], domain="acme", reference=lambda x: x + 5)
    check_op("Relu", [X], domain="acme", version=4, reference=lambda x: x + 3)
    check_op(old, [X], reference=lambda x: x + 3)


def test_none_stands_for_an_omitted_input():
    @opcore.op("Shift", pure=True, elementwise=True, portable=True, thread_safe=True)
    def shift(x, scale=None, bias=None, *, ctx):
        assert list(ctx.definition.input) == ["x0", "", "x2"]
        return (x if scale is None else x * scale) + bias

    check_op(shift, [X, None, X], reference=lambda x, scale, bias: x + bias)
    np.testing.assert_array_equal(run_op(shift, [X, None, X])[0], 2 * X)
