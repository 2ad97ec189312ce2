"""Quantising, products of quantised matrices, and packed codes."""

import sys

import numpy as np
import pytest
from onnx import TensorProto
from onnx.reference import ReferenceEvaluator

import opcore
from onnx_models import assert_alike, assert_node_agrees, node_model, run_node
from opcore.testing import check_op

ONE, BYTE = np.array(1, "f"), np.array(3, "uint8")
X = np.random.default_rng(0).normal(0, 40, (2, 5, 3)).astype("f")
# The numbers of values and of bytes in a block.
FORMATS = {
    "q1_0": (128, 18),
    "q2_0": (64, 18),
    "q4_0": (32, 18),
    "q4_1": (32, 20),
    "q5_0": (32, 22),
    "q5_1": (32, 24),
    "q8_0": (32, 34),
    "q8_1": (32, 36),
    "q2_k": (256, 84),
    "q3_k": (256, 110),
    "q4_k": (256, 144),
    "q5_k": (256, 176),
    "q6_k": (256, 210),
    "q8_k": (256, 292),
    "iq4_nl": (32, 18),
    "iq4_xs": (256, 136),
    "tq1_0": (256, 54),
    "tq2_0": (256, 66),
    "mxfp4": (32, 17),
    "nvfp4": (64, 36),
}
CODEBOOK_BYTES = {"iq1_s": 50, "iq1_m": 56, "iq2_xxs": 66, "iq2_xs": 74, "iq2_s": 82}
CODEBOOK_BYTES |= {"iq3_xxs": 98, "iq3_s": 110}


def codes(shape, dtype="uint8", seed=0):
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, shape, dtype, True)


def by_reference(kind, inputs, **options):
    model, feed = node_model(kind, inputs, opset=29, **options)
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(model).run(None, feed)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "uint16"])
@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((), {}),
        ((1,), {}),
        ((5,), {}),
        ((3,), {"axis": -1}),
        ((2, 3, 3), {"block_size": 2}),
        ((2, 5, 1), {"block_size": 3, "axis": 2}),
    ],
)
def test_linear_quantisation_has_the_bits_of_onnx_runtime(dtype, shape, options):
    scale = np.array(np.random.default_rng(1).uniform(0.1, 2, shape), "f")
    for kind, x in ("QuantizeLinear", X), ("DequantizeLinear", codes(X.shape, dtype)):
        inputs = [x, scale, codes(shape, dtype, 1)]
        assert_node_agrees(kind, inputs, opset=21, rtol=0, atol=0, **options)


@pytest.mark.parametrize("x", [[np.nan, np.inf, -np.inf, 0.5, 1.5, -2.5, 1e30], 2.5, []])
def test_special_values_are_quantised_as_by_onnx_runtime(x):
    assert_node_agrees("QuantizeLinear", [np.array(x, "f"), ONE, BYTE], opset=10)


def test_the_scale_sets_the_precision_of_the_division_from_opset_23():
    inputs = [np.array([6148], "float16"), np.array(3, "float16"), np.array(0, "int16")]
    assert run_node("QuantizeLinear", inputs, opset=21)[0] == 2049
    assert run_node("QuantizeLinear", inputs, opset=23)[0] == 2050
    assert run_node("QuantizeLinear", inputs, opset=23, precision=TensorProto.FLOAT)[0] == 2049


@pytest.mark.parametrize(
    ("dtype", "ends"),
    [
        ("int4", [-8, 7]),
        ("uint2", [0, 3]),
        ("float4_e2m1fn", [-6, 6]),
        ("float6_e3m2fn", [-28, 28]),
        ("float8_e5m2", [-57344, 57344]),
    ],
)
def test_small_types_saturate_and_come_back(dtype, ends):
    scale, zero = np.array(4, "float8_e8m0fnu"), np.zeros((), dtype)
    (y,) = run_node("QuantizeLinear", [np.array([-1e9, 1e9, 8], "f"), scale, zero], opset=28)
    assert (y.dtype, y.tolist()) == (dtype, [*ends, 2])
    (x,) = run_node("DequantizeLinear", [y, scale, zero], opset=28, output_dtype=TensorProto.FLOAT)
    assert_alike(x, np.array([*ends, 2], "f") * 4)


def test_dynamic_quantisation_has_the_bits_of_onnx_runtime():
    rng = np.random.default_rng(0)
    samples = [rng.normal(rng.normal(0, 2), rng.uniform(), 5000) for _ in range(20)]
    for x in [*samples, np.zeros(3), np.zeros(0), np.array(-2), np.arange(511) / 2]:
        assert_node_agrees("DynamicQuantizeLinear", [x.astype("f")], outputs=3, rtol=0, atol=0)


@pytest.mark.parametrize("types", [("uint8", "uint8"), ("uint8", "int8"), ("int8", "int8")])
@pytest.mark.parametrize("depth", [0, 258, 259, 1200, 40000])
def test_integer_sums_are_exact_at_the_extremes(types, depth):
    a, b = (
        np.full(s, np.iinfo(t).max, t) for s, t in zip([(2, depth), (depth, 3)], types, strict=True)
    )
    for zeros in [], [np.array(np.iinfo(t).min, t) for t in types]:
        left, right = (x.astype(int) - z for x, z in zip((a, b), zeros or (0, 0), strict=True))
        assert_alike(run_node("MatMulInteger", [a, b, *zeros]), [(left @ right).astype("int32")])


@pytest.mark.parametrize("b_shape", [(600, 4), (2, 600, 4)])
def test_zero_points_may_differ_by_row_and_by_column(b_shape):
    a, b, rows, columns = codes((2, 4, 600)), codes(b_shape, "int8"), codes(4), codes(4, "int8", 1)
    wanted = (a.astype(int) - rows[:, None]) @ (b.astype(int) - columns)
    assert_alike(run_node("MatMulInteger", [a, b, rows, columns]), [wanted.astype("int32")])


@pytest.mark.parametrize(("b_shape", "columns"), [((30, 7), ()), ((30, 7), (7,)), ((30,), ())])
def test_a_quantised_product_has_the_bits_of_onnx_runtime(b_shape, columns):
    b_scale = np.array(np.random.default_rng(0).uniform(0.01, 0.02, columns), "f")
    b = [codes(b_shape, seed=1), b_scale, codes(columns, seed=2)]
    a = [codes((2, 9, 30)), np.array(0.02, "f"), np.array(120, "uint8")]
    assert_node_agrees("QLinearMatMul", [*a, *b, ONE, a[2]])


@pytest.mark.parametrize("word", [TensorProto.UINT8, TensorProto.UINT32])
@pytest.mark.parametrize(("radix", "size"), [(2, 1), (8, 1), (256, 1), (3, 5), (5, 9), (255, 7)])
def test_codes_are_packed_as_by_the_reference_and_come_back(word, radix, size):
    for shape, axis in ((11, 3), 0), ((2, 40), -1), ((2, 0), 1), ((0, 5), 1):
        x = np.random.default_rng(0).integers(0, radix, shape, "uint8")
        options = {"radix": radix, "group_size": size, "axis": axis}
        packed = run_node("Pack", [x], opset=29, output_type=word, **options)
        assert_alike(packed, by_reference("Pack", [x], output_type=word, **options))
        assert_alike(run_node("Unpack", [*packed, np.array(shape[axis])], opset=29, **options), [x])


@pytest.mark.parametrize("name", [*FORMATS, *CODEBOOK_BYTES])
def test_blocks_are_decoded_as_by_the_reference(name):
    if name in CODEBOOK_BYTES:
        pytest.importorskip("gguf")
    values, size = FORMATS.get(name) or (256, CODEBOOK_BYTES[name])
    # Enough of the formats whose scale is a byte that every scale occurs.
    blocks = codes((256 if "fp4" in name else 6, size))
    blocks[:, 0] = np.arange(len(blocks))
    options = {"format": f"gguf:{name}", "shape": [2, len(blocks) // 2 * values]}
    wanted = by_reference("DequantizePacked", [blocks.ravel()], **options)
    assert_alike(run_node("DequantizePacked", [blocks.ravel()], opset=29, **options), wanted, 0, 0)


def test_a_format_with_a_codebook_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "gguf", None)
    with pytest.raises(opcore.OperatorError, match="pip install gguf"):
        run_node("DequantizePacked", [codes(50)], opset=29, format="gguf:iq1_s", shape=[256])


@pytest.mark.parametrize(
    ("kind", "inputs", "arguments", "outputs"),
    [
        ("QuantizeLinear", [X, ONE, BYTE], {}, 1),
        ("DequantizeLinear", [codes(4), ONE, BYTE], {}, 1),
        ("DynamicQuantizeLinear", [X], {}, 3),
        ("MatMulInteger", [codes(3), codes(3), None, BYTE], {}, 1),
        ("QLinearMatMul", [codes(3), ONE, BYTE, codes((3, 2)), ONE, BYTE, ONE, BYTE], {}, 1),
        ("Pack", [codes(5) % 8], {"bits": 3}, 1),
        ("Unpack", [codes(2), np.array(4)], {"bits": 3}, 1),
        ("DequantizePacked", [codes(18)], {"format": "gguf:q4_0", "shape": [32]}, 1),
    ],
)
def test_traits_are_true(kind, inputs, arguments, outputs):
    check_op(kind, inputs, arguments, outputs=outputs, domain="ai.onnx")


@pytest.mark.parametrize(
    ("kind", "inputs", "options", "message"),
    [
        ("QuantizeLinear", [X, np.ones(3, "f")], {}, r"the scale must have shape \[5\]"),
        ("QuantizeLinear", [X, X], {"block_size": 2}, r"must have shape \[2, 3, 3\]"),
        ("QuantizeLinear", [X, ONE, BYTE], {"output_dtype": 3}, "is uint8, not int8"),
        ("QuantizeLinear", [X, ONE, ONE], {}, "cannot quantise to float32"),
        ("DequantizeLinear", [codes(2, "int8"), ONE, BYTE], {}, "cannot mix int8 and uint8"),
        ("MatMulInteger", [codes((2, 258)), codes((259, 2))], {}, "258 and 259"),
        ("MatMulInteger", [codes((2, 3)), codes((3, 2)), codes((1, 3))], {}, "does not suit"),
        ("Pack", [np.array([8], "uint8")], {"bits": 3}, "must be below 8"),
        ("Pack", [codes(1)], {"radix": 3, "group_size": 2**62}, "either bits"),
        ("Unpack", [codes(2), np.array(2**60)], {"bits": 3}, "do not hold exactly"),
        ("Unpack", [np.array([243], "B"), np.array(5)], {"radix": 3, "group_size": 5}, "above 242"),
        ("DequantizePacked", [codes(17)], {"format": "gguf:q4_0", "shape": [32]}, r"shape \[18\]"),
        ("DequantizePacked", [codes(18)], {"format": "q4_0", "shape": [32]}, "is not a format"),
    ],
)
def test_bad_input_is_refused(kind, inputs, options, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_node(kind, inputs, opset=29, **options)
