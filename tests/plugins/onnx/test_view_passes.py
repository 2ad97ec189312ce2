"""Views and remembered arithmetic on shapes give what the operators as written do."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

import opcore
from harness import operator_types
from onnx_models import assert_alike, parsed
from opcore_onnx.passes import _view_kernels

RNG = np.random.default_rng(0)
NUMBERS = """zero = Constant <value_ints = [0]> () one = Constant <value_ints = [1]> ()
    back = Constant <value_ints = [-1]> () far = Constant <value_ints = [-99]> ()"""
STEPS = [
    "{y} = Transpose <perm = [2, 0, 1]> ({x})",
    "{y} = Transpose <perm = [0, 2, 1]> ({x})",
    "{y} = Slice ({x}, back, far, one, back)",
    "{y} = Slice ({x}, zero, one, back)",
    "{y} = Cast <to = 1> ({x})",
    "{y}s = Shape <end = 1> ({x}) {y}t = Concat <axis=0> (back, one, {y}s)"
    " {y} = Reshape ({x}, {y}t)",
    "{y}s = Shape <start = 2> (x) {y}t = Concat <axis=0> ({y}s, one, one, one)"
    " {y}e = Expand ({x}, {y}t) {y}f = Flatten <axis = 2> ({y}e) {y} = Unsqueeze ({y}f, one)",
    "{y}c = Concat <axis = 1> ({x}, {x}) {y}a, {y} = Split <axis = 1, num_outputs = 2> ({y}c)",
    "{y} = Add ({x}, {x})",
]


def both(body, dtype="float"):
    model = parsed(f"net ({dtype}[A, B, C] x) => (float[?, ?, ?] y) {{ {NUMBERS} {body} }}")
    return opcore.load(model), opcore.load(model, optimize=False)


@pytest.mark.parametrize("seed", range(30))
def test_a_random_run_of_views_keeps_every_value(seed):
    rng, names = np.random.default_rng(seed), ["x", *(f"v{i}" for i in range(6))]
    steps = [rng.choice(STEPS).format(x=x, y=y) for x, y in pairwise(names)]
    fast, plain = both(" ".join(steps) + " y = Neg (v5)")
    for shape in [(2, 3, 4), (1, 1, 1), (4, 3, 2), (2, 3, 4), (20, 30, 1), (20, 30, 1)]:
        x = rng.normal(size=shape).astype("float32")
        assert_alike(fast(x=x)["y"], plain(x=x)["y"], rtol=0, atol=0)


def test_a_cast_that_converts_is_no_view():
    fast, plain = both("t = Transpose (x) c = Cast <to = 1> (t) y = Neg (c)", "int32")
    for x in RNG.integers(9, size=(2, 2, 3, 4), dtype="int32"):
        assert_alike(fast(x=x)["y"], plain(x=x)["y"])


def test_a_shape_that_depends_on_data_is_followed():
    fast, _ = both("""n = NonZero (x) s = Shape <start = 1> (n) c = Cast <to = 1> (s)
        y = Add (x, c)""")
    assert "FromShapes" in operator_types(fast)
    for count in (1, 5, 1):
        x = (np.arange(8) < count).astype("float32").reshape(2, 2, 2)
        assert_alike(fast(x=x)["y"], x + count)


def test_what_is_remembered_is_bounded(monkeypatch):
    monkeypatch.setattr(_view_kernels, "_MOST_ENTRIES", 8)
    monkeypatch.setattr(_view_kernels, "_MOST_BYTES", 100)
    fast, _ = both("s = Shape (x) c = ConstantOfShape (s) t = Transpose (x) y = Add (c, t)")
    memory = next(iter(fast.net.executor.frame.program.constants.values())).memory
    for size in range(1, 40):
        assert fast(x=np.ones((1, size, 1), "float32"))["y"].sum() == size
        assert 0 < len(memory.entries) <= 8
        assert sum(getattr(each, "nbytes", 0) for each in memory.entries.values()) <= 100


def test_a_bad_shape_is_still_refused():
    fast, _ = both("r = Reshape (x, one) y = Neg (r)")
    with pytest.raises(opcore.OperatorError, match="cannot reshape"):
        fast(x=np.ones((1, 2, 1), "float32"))


def test_a_model_with_small_matrices_imports_no_torch():
    script = """if True:
        import sys, numpy as np, onnx, opcore
        model = onnx.parser.parse_model(
            '<ir_version: 10, opset_import: ["": 21]> n (float[2] x) => (float[2] y)'
            '<float[2, 2] w = {1, 2, 3, 4}> { p = MatMul (x, w) y = Softmax (p) }')
        opcore.load(model)(x=[1, 2])
        assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
