"""Fused products, attention, norms and activations give what the operators as written do."""

import gc
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from onnx import numpy_helper

import opcore
from harness import operator_types
from onnx_models import assert_alike, node_model, parsed
from opcore.models import _weights
from opcore_onnx.passes import _choosing, _threads
from opcore_torch.inference import _fusing, _kernels, _layers, _linear, _linear_fusing, _matrices
from random_onnx import RandomGraph

RNG = np.random.default_rng(0)
NUMBERS = {"half": 0.5, "one": 1, "two": 2, "three": 3, "zero": 0, "root": 2**0.5, "eps": 1e-5}
NUMBERS |= {"cubic": 0.044715, "steep": (2 / np.pi) ** 0.5}
WEIGHTS = {
    **{name: np.float32(value) for name, value in NUMBERS.items()},
    **{name: RNG.normal(0, 0.3, (16, 16)).astype("float32") for name in ("w", "wq", "wk", "wv")},
    **{name: RNG.normal(size=16).astype("float32") for name in ("b", "g")},
    "line": RNG.normal(size=(5, 5, 3)).astype("float32"),
    "heads": np.array([0, 0, 2, 8]),
    "rows": np.array([-1, 16]),
    "last": np.array([-1]),
    "bytes7": RNG.integers(-64, 65, (16, 16), "int8"),
    "bytes8": RNG.choice(np.int8([-128, 127]), (16, 16)),
    "unsigned": RNG.integers(0, 256, (16, 16), "uint8"),
    "middle": RNG.integers(100, 150, 16, "uint8"),
}
X = RNG.normal(size=(3, 5, 16)).astype("float32")
HEADS = """q0 = MatMul (x, wq) q1 = Add (b, q0) q2 = Reshape (q1, heads)
    k0 = MatMul (x, wk) k2 = Reshape (k0, heads) v0 = MatMul (x, wv) v2 = Reshape (v0, heads)
    q = Transpose <perm = [0, 2, 1, 3]> (q2) k = Transpose <perm = [0, 2, 3, 1]> (k2)
    v = Transpose <perm = [0, 2, 1, 3]> (v2)"""


@pytest.fixture(autouse=True)
def small_models_use_torch(monkeypatch, each_engine):
    monkeypatch.setattr(_choosing, "_LEAST_WEIGHTS", 0)


def model_of(body, inputs=""):
    model = parsed(f"net (float[N, L, D] x {inputs}) => (float y) {{ {body} }}")
    model.graph.output[0].type.tensor_type.ClearField("shape")
    for name in {name for node in model.graph.node for name in node.input} & WEIGHTS.keys():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(WEIGHTS[name]), name))
    return model


def optimised_types(body, inputs="", **others):
    """The operators that are left, once they have given the results of the net as written."""
    model = model_of(body, inputs)
    fast, plain = opcore.load(model), opcore.load(model, optimize=False)
    cases = [X, X * 0, X[:0], X[:, :0]][: 2 if others else 4]
    for value in (np.nan, np.inf, -np.inf):
        cases.append(X.copy())
        cases[-1][1, 2, 3] = value
    for x in [*cases, X]:
        try:
            wanted = plain(x=x, **others)["y"]
        except opcore.OperatorError:
            assert not x.size
            continue
        assert_alike(fast(x=x, **others)["y"], wanted, rtol=1e-4, atol=2e-5)
    return operator_types(fast).split()


@pytest.mark.parametrize(
    "rest",
    [
        "y = Gelu (h)",
        'y = Gelu <approximate = "tanh"> (h)',
        "d = Div (h, root) e = Erf (d) s = Add (e, one) m = Mul (h, s) y = Mul (m, half)",
        "m = Mul (half, h) d = Div (h, root) e = Erf (d) s = Add (one, e) y = Mul (s, m)",
        "m = Mul (h, half) c = Pow (h, three) d = Mul (c, cubic) e = Add (h, d) f = Mul (e, steep)"
        " t = Tanh (f) s = Add (t, one) y = Mul (m, s)",
        "s = Sigmoid (h) y = Mul (h, s)",
        "r = Relu (h) m = Mul (r, g) y = Add (x, m)",
        "y = Add (h, b)",
        "m = Mul (h, g) r = Relu (m) n = Mul (r, half) y = Add (n, x)",
    ],
)
def test_a_product_takes_in_what_follows_it(rest):
    assert optimised_types(f"p = MatMul (x, w) h = Add (p, b) {rest}") == ["FusedLinear"]


@pytest.mark.parametrize(
    "rest",
    [
        "d = Div (h, two) e = Erf (d) s = Add (e, one) m = Mul (h, s) y = Mul (m, half)",
        "s = Sigmoid (h) y = Mul (x, s)",
        "s = Sigmoid (h) m = Mul (h, s) y = Add (m, s)",
    ],
)
def test_a_formula_that_only_resembles_an_activation_stays(rest):
    assert set(optimised_types(f"h = MatMul (x, w) {rest}")[1:]) == {"Threaded"}


@pytest.mark.parametrize(
    ("gemm", "kind"),
    [
        ("Gemm <transB = 1> (r, w, b)", "FusedLinear"),
        ("Gemm (r, w)", "FusedLinear"),
        ("Gemm <alpha = 2.0> (r, w, b)", "Threaded"),
        ("Gemm (r, w, r)", "Threaded"),
    ],
)
def test_gemm_runs_on_torch(gemm, kind):
    types = optimised_types(f"h = MatMul (x, w) r = Reshape (h, rows) y = {gemm}")
    assert types == ["FusedLinear", "View", kind]


@pytest.mark.parametrize("capability", ["AVX2", "AVX512"])
def test_any_number_of_rows_is_multiplied(monkeypatch, capability):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    monkeypatch.setattr(_linear, "_MOST_WEIGHTS", 1 << 15)
    w = RNG.normal(size=(500, 96)).astype("float32")
    layer = _linear._OneDNNProduct(w, _linear.Layer.of(w), torch.float32)
    for rows in (1, 2, 5, 9, 17, 129, 514, 1025):
        x = RNG.normal(size=(rows, 96)).astype("float32")
        assert_alike(layer(x), x @ w.T, atol=1e-4)


def test_rows_that_fit_no_image_are_multiplied_in_parts(monkeypatch):
    monkeypatch.setattr(_matrices, "_arrangement", lambda *key: (1, 128) * (key[2] == 128))
    x = RNG.normal(size=(300, 16)).astype("float32")
    y = _matrices._AsConvolution(WEIGHTS["w"], WEIGHTS["b"])(x)
    assert_alike(y, x @ WEIGHTS["w"].T + WEIGHTS["b"], atol=1e-5)


def test_a_table_that_is_needed_elsewhere_is_not_copied(monkeypatch):
    monkeypatch.setattr(_linear_fusing, "_LEAST_TABLE", 0)
    body = "t = Transpose (w) p = MatMul (x, t) y = MatMul (p, w)"
    assert optimised_types(body) == ["Threaded", "FusedLinear"]


@pytest.mark.parametrize(
    "norm",
    [
        "y = LayerNormalization (h, g, b)",
        "m = ReduceMean (h, last) d = Sub (h, m) s = Pow (d, two) v = ReduceMean (s, last)"
        " e = Add (v, eps) r = Sqrt (e) n = Div (d, r) t = Mul (n, g) y = Add (t, b)",
        "c = Cast <to = 1> (h) s = Pow (c, two) v = ReduceMean (s, last) e = Add (v, eps)"
        " r = Sqrt (e) i = Div (one, r) n = Mul (h, i) t = Cast <to = 1> (n) y = Mul (g, t)",
        "s = Mul (h, h) v = ReduceMean (s, last) e = Add (v, eps) r = Sqrt (e)"
        " i = Reciprocal (r) y = Mul (i, h)",
    ],
)
def test_a_norm_is_fused(norm):
    body = f"h = MatMul (x, w) {norm}"
    assert optimised_types(body) == ["FusedLinear", "FusedNorm"]
    fast, plain = (opcore.load(model_of(body), optimize=each) for each in (True, False))
    assert_alike(fast(x=X * 1e30)["y"], plain(x=X * 1e30)["y"])


@pytest.mark.parametrize(("few", "most"), [(1 << 12, 1 << 20), (0, 1 << 20), (0, 0)])
@pytest.mark.parametrize(
    "weights",
    [
        "s = MatMul (q, k) d = Div (s, root) m = Add (d, mask) p = Softmax (m)",
        "a = Mul (q, half) c = Mul (k, half) s = MatMul (a, c) m = Add (mask, s) e = Softmax (m)"
        " n = IsNaN (e) p = Where (n, zero, e)",
        "s = MatMul (q, k) p = Softmax <axis = 3> (s)",
        "s = MatMul (q, k) p = Softmax <axis = 2> (s)",
    ],
)
def test_attention_is_fused_after_one_product(monkeypatch, weights, few, most):
    monkeypatch.setattr(_layers, "_FEW_SCORES", few)
    monkeypatch.setattr(_layers, "_MOST_SCORES", most)
    mask = np.where(np.tri(5), 0, -np.inf).astype("float32")
    for first_row in (0, -np.inf, -3e38):
        mask[0] = first_row
        body = f"{HEADS} {weights} y = MatMul (p, v)"
        types = optimised_types(body, ", float[5, 5] mask", mask=mask)
        assert [each for each in types if each != "View"] == ["FusedLinear", "FusedAttention"]


@pytest.mark.parametrize("weights", ["bytes7, z", "bytes8, z", "unsigned, z, middle"])
def test_a_quantised_product_is_fused_and_never_saturates(weights):
    body = f"""c, s, z = DynamicQuantizeLinear (x) i = MatMulInteger (c, {weights})
        f = Cast <to = 1> (i) k = Mul (s, eps) m = Mul (f, k) y = Add (m, b)"""
    assert optimised_types(body) == ["FusedLinear"]


def test_a_convolution_along_one_axis_is_fused():
    body = "c = Conv <pads = [2, 1], strides = [2]> (x, line) g0 = Gelu (c) y = Conv (g0, line)"
    assert optimised_types(body).count("FusedConv") == 2


@pytest.mark.parametrize("seed", range(100, 120))
def test_a_random_graph_agrees_on_torch(monkeypatch, seed):
    monkeypatch.setattr(_choosing, "_is_on_torch", lambda node: True)
    monkeypatch.setattr(_threads, "LEAST_FOR_THREADS", 0)
    graph = RandomGraph(seed)
    fast, plain = (opcore.load(graph.model(), optimize=each) for each in (True, False))
    special = {name: x.copy() for name, x in graph.feed.items()}
    for x, value in zip(special.values(), (np.nan, np.inf, -np.inf), strict=True):
        x.flat[0] = value
    for feed in (graph.feed, special, graph.feed):
        assert_alike([*fast(feed).values()], [*plain(feed).values()], rtol=1e-3, atol=1e-3)


IMAGE = X.reshape(1, 3, 5, 16)


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes"),
    [
        ("Attention", [IMAGE, IMAGE * 2, IMAGE + 1], {"is_causal": 1}),
        ("Einsum", [X, X], {"equation": "bid,bjd->bij"}),
        ("Einsum", [X], {"equation": "bid->dib"}),
        ("InstanceNormalization", [IMAGE, X[0, 0, :3], X[0, 1, :3]], {}),
        ("GroupNormalization", [IMAGE, X[0, 0, :3], X[0, 1, :3]], {"num_groups": 1}),
        ("HardSwish", [X], {}),
        ("Softmax", [IMAGE], {"axis": 1}),
        ("Add", [X, X[0, 0]], {}),
    ],
)
def test_an_operator_on_torchs_threads_agrees(monkeypatch, kind, inputs, attributes):
    monkeypatch.setattr(_choosing, "_is_on_torch", lambda node: True)
    monkeypatch.setattr(_threads, "LEAST_FOR_THREADS", 0)
    model, feed = node_model(kind, inputs, **attributes)
    fast, plain = (opcore.load(model, optimize=each) for each in (True, False))
    assert operator_types(fast) == "Threaded"
    for value in (1, np.nan, np.inf, -np.inf):
        feed["x0"] = feed["x0"].copy()
        feed["x0"].flat[7] = value
        assert_alike(fast(feed)["y0"], plain(feed)["y0"], rtol=1e-4, atol=1e-5)


def test_a_bad_input_is_refused():
    with pytest.raises(opcore.OperatorError, match="last axis must have size 16"):
        opcore.load(model_of("y = MatMul (x, w)"))(x=X[..., :3])


def test_packed_weights_are_not_compared_in_each_call_but_their_change_counts(monkeypatch):
    gc.disable()
    try:
        model = opcore.load(model_of("y = MatMul (x, w)"))
        model(x=X)
        with monkeypatch.context() as patch:
            patch.setattr(_weights, "_fingerprint", None)
            model(x=X)
    finally:
        gc.enable()
    model.workspace.create_blob("w").feed(WEIGHTS["wq"])
    assert_alike(model(x=X)["y"], X @ WEIGHTS["wq"], atol=1e-5)


def test_bfloat16_warns_and_stays_float32_where_the_processor_lacks_it(monkeypatch):
    monkeypatch.setattr(_linear_fusing, "has_bfloat16", lambda: False)
    with pytest.warns(opcore.OpcoreWarning, match="stays in float32"):
        model = opcore.load(model_of("y = MatMul (x, w)"), precision="bfloat16")
    assert_alike(model(x=X)["y"], X @ WEIGHTS["w"], atol=1e-5)
    with pytest.raises(opcore.NetError, match="'float32' or 'bfloat16'"):
        opcore.load(model_of("y = MatMul (x, w)"), precision="half")


def emulate_bfloat16(monkeypatch):
    """oneDNN refuses the dtype on other processors, where torch's own kernels take it."""

    def linear(x, w, b, *_):
        return torch.nn.functional.linear(x, w, b)

    def conv(x, w, b, pads, strides, dilations, group, *_):
        y = torch.conv2d(x, w, b, strides, pads, dilations, group)
        return y.contiguous(memory_format=torch.channels_last)

    onednn = SimpleNamespace(
        _reorder_linear_weight=lambda w, *_: w,
        _reorder_convolution_weight=lambda w, *_: w,
        _get_mkldnn_serialized_md=lambda w: torch.ones(1, dtype=torch.uint8),
        _linear_pointwise=SimpleNamespace(default=SimpleNamespace(op=linear)),
        _convolution_pointwise=SimpleNamespace(default=conv),
    )
    for module in (_matrices, _kernels):
        monkeypatch.setattr(module, "_ONEDNN", onednn)
    for module in (_linear_fusing, _fusing):
        monkeypatch.setattr(module, "has_bfloat16", lambda: True)


@pytest.mark.parametrize("body", ["p = MatMul (x, w) y = Add (p, x)", "y = Conv (x, line)"])
def test_bfloat16_rounds_more_and_gives_float32(monkeypatch, body):
    wanted = opcore.load(model_of(body), optimize=False)(x=X)["y"]
    if not _matrices.has_bfloat16():
        emulate_bfloat16(monkeypatch)
    with warnings.catch_warnings(action="error"):
        y = opcore.load(model_of(body), precision="bfloat16")(x=X)["y"]
    assert y.dtype == np.float32
    assert 1e-4 < np.linalg.norm(y - wanted) / np.linalg.norm(wanted) < 2e-2
