import numpy as np
import onnx
import pytest

import opcore
from onnx_models import assert_alike, node_model, parsed, run_node

X = np.random.default_rng(0).normal(size=(2, 3, 3, 3)).astype("float32")
V = np.float32([1, -2, 3])
BY_CHANNEL, MEANS = V.reshape(3, 1, 1), X.mean((0, 2, 3), keepdims=True)
ALONG = {"broadcast": 1, "axis": 1}
CASES = [
    ("Add", [X, V], ALONG | {"consumed_inputs": [0, 0]}, X + BY_CHANNEL),
    ("Sub", [X, V], {"broadcast": 1}, X - V),
    ("Mul", [X, V[1:2]], ALONG, X * -2),
    ("Div", [X, X[0, 0]], ALONG, X / X[0, 0, :, :, None]),
    ("Less", [X, V], ALONG, X < BY_CHANNEL),
    ("Relu", [X], {"consumed_inputs": [1]}, np.maximum(X, 0)),
    ("PRelu", [X, V], {}, np.where(X < 0, X * BY_CHANNEL, X)),
    ("Selu", [V], {}, 1.0507 * np.where(V < 0, 1.6732 * np.expm1(V), V)),
    ("Gemm", [X[0, 0], X[0, 1], V], {"broadcast": 1, "transB": 1}, X[0, 0] @ X[0, 1].T + V),
    ("Gemm", [X, np.ones((27, 3), "float32"), V], {}, X.sum((1, 2, 3))[:, None] + V),
    ("Cast", [V], {"to": "INT32"}, np.int32([1, -2, 3])),
    ("Concat", [X, X], {}, np.concatenate([X, X], 1)),
    ("Reshape", [X], {"shape": [0, -1]}, X.reshape(2, 27)),
    ("Dropout", [X], {"is_test": 1, "ratio": 0.9}, X),
    ("Pad", [V], {"paddings": [1, 0], "value": 7.0}, np.float32([7, 1, -2, 3])),
    ("Tile", [X, np.array(2), np.array(1)], {}, np.tile(X, (1, 2, 1, 1))),
    ("Upsample", [X], {"height_scale": 2.0, "width_scale": 3.0}, X.repeat(2, 2).repeat(3, 3)),
    ("ConstantFill", [np.array([2])], {"input_as_shape": 1, "dtype": 7}, np.int64([0, 0])),
    ("ConstantFill", [V], {"value": 2.0, "extra_shape": [1]}, np.full((3, 1), 2, "float32")),
    ("GivenTensorFill", [], {"values": [1.0, -2.0, 3.0], "shape": [3, 1, 1]}, BY_CHANNEL),
    ("ImageScaler", [X], {"scale": 2.0, "bias": V.tolist()}, 2 * X + BY_CHANNEL),
    ("Crop", [X], {"border": [1, 0, 0, 2]}, X[:, :, :1, 1:]),
    ("Crop", [X], {"border": [0, 1, 0, 0], "scale": [1, 2]}, X[:, :, 1:2, :2]),
    ("Affine", [V], {"alpha": 2.0, "beta": 1.0}, 2 * V + 1),
    ("Scale", [V], {"scale": 2.0}, 2 * V),
    ("ScaledTanh", [V], {"alpha": 2.0, "beta": 0.5}, 2 * np.tanh(V / 2)),
    ("ParametricSoftplus", [V], {"alpha": 2.0, "beta": 0.5}, 2 * np.log1p(np.exp(V / 2))),
    ("ThresholdedRelu", [V], {"alpha": 2.0}, np.float32([0, 0, 3])),
    ("DynamicSlice", [V, np.array([1]), np.array([3])], {}, V[1:]),
    ("MeanVarianceNormalization", [X], {"across_channels": 1}, (X - X.mean()) / X.std()),
    ("MeanVarianceNormalization", [X], {"normalize_variance": 0}, X - MEANS),
]


@pytest.mark.parametrize(("kind", "inputs", "given", "wanted"), CASES, ids=[c[0] for c in CASES])
def test_an_operator_has_the_meaning_of_opset_1(kind, inputs, given, wanted):
    model, feed = node_model(kind, inputs, opset=1, **given)
    for optimize in (False, True):
        assert_alike(opcore.load(model, optimize=optimize)(feed)["y0"], wanted)


def test_dropout_trains_unless_it_is_a_test():
    (y,) = run_node("Dropout", [np.ones(200, "float32")], opset=6, ratio=0.75)
    assert set(y.tolist()) == {0, 4}


def test_split_takes_its_sizes_as_an_input_of_floats():
    assert_alike(run_node("Split", [V, np.float32([1, 2])], opset=1, outputs=2), [V[:1], V[1:]])


@pytest.mark.parametrize(("kind", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
def test_recurrent_layers_mean_what_they_do_in_opset_7(kind, gates):
    w = np.tile(X[0, :1], (1, gates, 1))
    old = run_node(kind, [X[0], w, w], opset=3, hidden_size=3, output_sequence=1)
    assert_alike(old, run_node(kind, [X[0], w, w], opset=7, hidden_size=3))


def test_a_file_without_opsets_adds_its_bias_by_channel_after_the_passes():
    model = parsed("""old (float[2, 3, 3, 3] x) => (float[2, 3, 3, 3] y)
        <float[3, 3, 1, 1] w = {1, 0, 0, 0, 1, 0, 0, 0, 1}, float[3] b = {1, -2, 3}> {
            a = Conv(x, w)
            y = Add<broadcast = 1, axis = 1>(a, b)
        }""")
    model.ir_version = 2
    model.ClearField("opset_import")
    assert_alike(opcore.load(model)(x=X)["y"], X + BY_CHANNEL)


@pytest.mark.parametrize(
    ("kind", "given"), [("Cast", {"to": "REAL"}), ("Reshape", {}), ("Pad", {})]
)
def test_a_wrong_or_missing_attribute_is_refused_at_load(kind, given):
    model, _ = node_model(kind, [V], opset=1, **given)
    with pytest.raises(opcore.FileFormatError, match=given.get("to", kind)):
        opcore.load(model)


def test_every_standard_operator_of_the_early_opsets_loads_with_all_its_attributes():
    samples = {"INT": 1, "FLOAT": 1.0, "INTS": [1, 1], "FLOATS": [1.0]}
    schemas = [s for s in onnx.defs.get_all_schemas_with_history() if not s.domain]
    for schema in schemas:
        if schema.since_version < 7 and schema.name not in ("Constant", "If", "Loop"):
            kinds = {name: each.type.name for name, each in schema.attributes.items()}
            given = {name: samples[kind] for name, kind in kinds.items() if kind in samples}
            given |= {"to": "FLOAT"} if kinds.get("to") == "STRING" else {}
            inputs = [X] * schema.min_input
            options = {"opset": schema.since_version, "outputs": max(schema.min_output, 1)}
            model, feed = node_model(schema.name, inputs, **options, **given)
            assert opcore.load(model, optimize=False).inputs == tuple(feed)
