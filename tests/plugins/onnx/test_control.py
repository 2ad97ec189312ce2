"""If, Loop and Scan, beyond the conformance cases."""

import os
import signal

import numpy as np
import pytest

import opcore
from harness import NET_TYPES
from onnx_models import assert_agrees, parsed

# The inner graphs read values from one and two levels up, and reuse each other's names.
NESTED = """g (int64 n, float[2] x, float limit) => (float[2] last, float[k, 2] steps) {
    step = Abs(x)
    go = Constant<value = bool {1}>()
    last, steps = Loop(n, go, x) <body = b (int64 i, bool c, float[2] v) => (
            bool more, float[2] next, float[2] seen) {
        total = ReduceSum<keepdims = 0>(v)
        more = Less(total, limit)
        next = If(more) <
            then_branch = t () => (float[2] z) { k = Constant<value = float {2}>() s = Mul(step, k) z = Add(v, s) },
            else_branch = e () => (float[2] z) { k = Constant<value = float {3}>() z = Mul(v, k) }
        >
        seen = Identity(v)
    }>
}"""  # noqa: E501
ENDLESS = """g (float x) => (float y) { y = Loop("", "", x) <
    body = b (int64 i, bool c, float v) => (bool c, float w) { w = %s(v) }> }"""


def feed(n, limit):
    return {"n": np.array(n), "x": np.float32([1, -2]), "limit": np.array(limit, "float32")}


@pytest.mark.parametrize(("n", "limit"), [(0, 9), (1, 9), (3, 99), (99, 9), (-1, 9)])
def test_nested_graphs_see_what_is_around_them(n, limit):
    assert_agrees(parsed(NESTED), feed(n, limit))


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_an_iteration_never_overwrites_what_an_earlier_one_gave(net_type):
    text = """g (int64 n, float[m] x) => (float[m] y, float[k, m] all, seq(float[m]) kept) {
        none = SequenceEmpty()
        y, kept, all = Loop(n, "", x, none) <body = b (int64 i, bool c, float[m] v, seq(float[m]) s) => (
                bool c, float[m] w, seq(float[m]) t, float[m] w) {
            w = Add(v, x) t = SequenceInsert(s, w) }> }"""  # noqa: E501
    model, x = opcore.load(parsed(text), type=net_type), np.ones(50_000, "float32")
    for _ in range(2):
        y, stack, kept = model(n=3, x=x).values()
        assert (y[0], stack[:, 0].tolist(), [each[0] for each in kept]) == (4, [2, 3, 4], [2, 3, 4])


def test_an_endless_loop_obeys_a_timeout():
    model = opcore.load(parsed(ENDLESS % "Neg"), timeout=0.05)
    with pytest.raises(opcore.RunTimeoutError):
        model(x=1)


def test_an_endless_loop_obeys_ctrl_c(opcore_registry):
    presses = [signal.SIGINT]

    @opcore.op("Press", domain="test", blocks=False)
    def press(x):
        if presses:
            os.kill(os.getpid(), presses.pop())
        return x

    opcore_registry.add(press)
    with pytest.raises(KeyboardInterrupt):
        opcore.load(parsed(ENDLESS % "test.Press", test=1))(x=1)


@pytest.mark.parametrize(
    "attributes",
    [
        "scan_input_axes = [1], scan_output_axes = [-1]",
        "scan_input_directions = [1], scan_output_directions = [1]",
        "scan_input_axes = [-1], scan_input_directions = [1]",
    ],
)
def test_a_scan_goes_along_any_axis_in_either_direction(attributes):
    text = f"""g (float[2] s, float[2, 2] x) => (float[2] last, float[2, 2] all) {{
        last, all = Scan(s, x) <num_scan_inputs = 1, {attributes},
            body = b (float[2] h, float[2] v) => (float[2] n, float[2] o) {{
                m = Mul(h, s) n = Add(m, v) o = Neg(n) }}> }}"""
    assert_agrees(parsed(text), {"s": np.float32([2, 3]), "x": np.float32([[1, 2], [4, 8]])})


def test_a_scan_of_opset_8_stops_at_each_length():
    text = """g (int64[2] n, float[2, 1] s, float[2, 3, 1] x) => (float[2, 1] last, float[2, 3, 1] all) {
        last, all = Scan(n, s, x) <num_scan_inputs = 1, directions = [1],
            body = b (float[1] h, float[1] v) => (float[1] t, float[1] o) {
                t = Add(h, v) o = Identity(t) }> }"""  # noqa: E501
    x = np.float32([[1, 2, 4], [8, 16, 32]])[..., None]
    last, stack = opcore.load(parsed(text, 8))(n=[3, 2], s=[[0], [0]], x=x).values()
    assert (last.ravel().tolist(), stack[..., 0].tolist()) == ([7, 24], [[4, 6, 7], [16, 24, 0]])


def test_a_body_that_does_not_fit_is_refused_at_load():
    text = """g (float x) => (float y) { y = Loop("", "", x) <
        body = b (int64 i, bool c) => (bool c, float w) { w = Neg(x) }> }"""
    with pytest.raises(opcore.NetError, match="must have 3 inputs and 2 outputs, not 2 and 2"):
        opcore.load(parsed(text))
