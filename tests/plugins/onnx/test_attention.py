"""Attention, RotaryEmbedding, LinearAttention and CausalConvWithState."""

import numpy as np
import pytest
import torch
from onnx import TensorProto
from onnx.reference import ReferenceEvaluator

import opcore
from onnx_models import assert_alike, assert_node_agrees, node_model, run_node
from opcore.testing import check_op


def draw(*shapes, dtype="float32"):
    rng = np.random.default_rng(0)
    return [shape and rng.normal(0, 0.5, shape).astype(dtype) for shape in shapes]


def assert_agrees_with_reference(kind, inputs, **options):
    model, feed = node_model(kind, inputs, **options)
    with np.errstate(all="ignore"):
        wanted = ReferenceEvaluator(model).run(None, feed)
    assert_alike(run_node(kind, inputs, **options), wanted, atol=1e-5)


QKV = draw((2, 4, 3, 6), (2, 2, 5, 6), (2, 2, 5, 7))
CACHES = draw((2, 2, 2, 6), (2, 2, 2, 7))
ROTARY = [*draw((2, 3, 12), (9, 2), (9, 2)), np.array([[0, 8, 3], [1, 1, 2]])]
LINEAR = draw((2, 3, 8), (2, 3, 4), (2, 3, 6), (2, 2, 2, 3), (2, 3, 4), (2, 3, 1))
LINEAR_HEADS = {"q_num_heads": 4, "kv_num_heads": 2}
CONVOLUTION = draw((2, 3, 7), (3, 1, 3), (3,), (2, 3, 4))


@pytest.mark.parametrize("seed", range(48))
def test_random_attention_agrees_with_the_reference(seed):
    rng = np.random.default_rng(seed)
    inputs, options = list(QKV), {"qk_matmul_output_mode": seed % 4}
    if rng.random() < 0.5:
        inputs = [x.swapaxes(1, 2).reshape(2, x.shape[2], -1) for x in inputs]
        options |= {"q_num_heads": 4, "kv_num_heads": 2}
    cache = [[], CACHES, [None, None, np.array([2, 4])]][seed % 3]
    keys = (7 if cache is CACHES else 5) - rng.integers(2)
    mask = rng.normal(size=(*[(), (4,), (2, 1)][rng.integers(3)], 3, keys)).astype("f")
    inputs += [[None, mask, mask > 0][rng.integers(3)], *cache]
    choices = {"is_causal": 1, "softcap": 0.5, "scale": 2.0, "left_window_size": 1}
    choices |= {"right_window_size": 1, "softmax_precision": TensorProto.DOUBLE}
    options |= {name: value for name, value in choices.items() if rng.random() < 0.4}
    # The reference caps the scores of mode 0, unlike the specification and ONNX Runtime.
    outputs = 3 if "softcap" in options and seed % 4 == 0 else 4
    assert_agrees_with_reference("Attention", inputs, opset=25, outputs=outputs, **options)


@pytest.mark.parametrize("mode", [0, 1])
def test_only_later_modes_show_capped_scores(mode):
    assert_node_agrees("Attention", QKV, outputs=4, softcap=0.5, qk_matmul_output_mode=mode)


@pytest.mark.parametrize("shape", [(3, 1), (2, 1, 1, 5), (5,), ()])
def test_a_mask_of_opset_23_is_broadcast_as_in_torch(shape):
    inputs = [
        *(x.astype(float) for x in QKV),
        np.array(np.random.default_rng(0).normal(size=shape)),
    ]
    q, k, v, mask = map(torch.tensor, inputs)
    wanted = torch.nn.functional.scaled_dot_product_attention(
        q, k, v, mask.expand(2, 4, 3, 5), enable_gqa=True
    )
    assert_alike(run_node("Attention", inputs, opset=23), [wanted.numpy()], 1e-12, 1e-12)


def test_a_query_that_sees_no_key_gives_zeros_but_nan_spreads():
    q, mask = QKV[0].copy(), np.zeros((3, 5), "f")
    mask[0], q[:, :, 1] = -np.inf, np.nan
    (y,) = run_node("Attention", [q, *QKV[1:], mask])
    assert (y[:, :, 0] == 0).all()
    assert np.isnan(y[:, :, 1]).all()
    assert np.isfinite(y[:, :, 2]).all()


@pytest.mark.parametrize(("batch", "queries", "keys"), [(0, 3, 5), (2, 0, 5), (2, 3, 0)])
def test_attention_takes_empty_inputs(batch, queries, keys):
    inputs = draw((batch, 2, queries, 4), (batch, 1, keys, 4), (batch, 1, keys, 3))
    assert_alike(
        run_node("Attention", inputs, is_causal=1), [np.zeros((batch, 2, queries, 3), "f")]
    )


def test_halves_do_not_overflow_in_the_scores():
    x = np.full((1, 1, 2, 4), 1000, "float16")
    assert_alike(run_node("Attention", [x, x, x]), [x])


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("heads", [{"num_heads": 3}, {"num_heads": 2, "rotary_embedding_dim": 4}])
def test_rotary_embedding_agrees_with_onnx_runtime(interleaved, heads):
    assert_node_agrees("RotaryEmbedding", ROTARY, interleaved=interleaved, **heads)


@pytest.mark.parametrize("rule", ["linear", "gated", "delta", "gated_delta"])
def test_linear_attention_agrees_with_the_reference(rule):
    inputs = [
        *LINEAR[:4],
        LINEAR[4] if "gated" in rule else None,
        LINEAR[5] if "delta" in rule else None,
    ]
    options = {"update_rule": rule, **LINEAR_HEADS}
    assert_agrees_with_reference("LinearAttention", inputs, opset=29, outputs=3, **options)


def test_a_convolution_in_chunks_equals_the_whole():
    x, weights, bias, state = CONVOLUTION
    options = {"opset": 29, "outputs": 2, "dilation": 2, "activation": "silu"}
    assert_agrees_with_reference("CausalConvWithState", CONVOLUTION, **options)
    parts = []
    for chunk in np.split(x, [1, 1, 6], axis=2):
        y, state = run_node("CausalConvWithState", [chunk, weights, bias, state], **options)
        parts.append(y)
    whole = run_node("CausalConvWithState", CONVOLUTION, **options)
    assert_alike([np.concatenate(parts, 2), state], whole)


@pytest.mark.parametrize(
    ("kind", "version", "inputs", "arguments", "outputs"),
    [
        ("Attention", 23, [*QKV, np.ones((3, 1), bool), *CACHES], {"is_causal": 1}, 4),
        ("Attention", 25, [*QKV, *draw((3, 4)), None, None, np.array([2, 4])], {"is_causal": 1}, 1),
        ("Attention", 25, QKV, {"softmax_precision": 11, "softcap": 2.0}, 1),
        ("RotaryEmbedding", 23, ROTARY, {"num_heads": 3}, 1),
        ("LinearAttention", 29, LINEAR, LINEAR_HEADS, 3),
        ("CausalConvWithState", 29, CONVOLUTION[:3], {"activation": "swish"}, 2),
    ],
)
def test_traits_are_true(kind, version, inputs, arguments, outputs):
    check_op(kind, inputs, arguments, outputs=outputs, domain="ai.onnx", version=version)


@pytest.mark.parametrize(
    ("kind", "inputs", "options", "message"),
    [
        ("Attention", [QKV[0][:, :3], *QKV[1:]], {}, "3 heads cannot be shared equally among 2"),
        ("Attention", [x[0] for x in QKV], {}, "needs the number of heads"),
        ("Attention", [*QKV, np.ones((3, 6), bool)], {}, r"mask of shape \[3, 6\] does not suit"),
        ("Attention", [*QKV, None, CACHES[0]], {}, "both keys and values"),
        ("Attention", [*QKV, None, None, None, np.array([1, 6])], {}, "from 0 to 5"),
        ("Attention", QKV, {"qk_matmul_output_mode": 4}, "from 0 to 3"),
        ("RotaryEmbedding", [*ROTARY[:3], -ROTARY[3]], {"num_heads": 3}, "from 0 to 8"),
        ("RotaryEmbedding", ROTARY, {"num_heads": 4}, "cannot turn 3"),
        ("LinearAttention", LINEAR[:4], LINEAR_HEADS, "needs decay"),
        ("CausalConvWithState", CONVOLUTION, {}, r"state must have shape \[2, 3, 2\]"),
    ],
)
def test_bad_input_is_refused(kind, inputs, options, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_node(kind, inputs, opset=29, **options)
