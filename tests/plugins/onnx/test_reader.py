"""From ONNX's files to models: what is read, and what is refused."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import opcore
from harness import operator_types, run_python
from onnx_models import assert_agrees, parsed

X = np.float32([[1, -2], [3, 4]])
W = np.float32([[1, 2], [3, 4]])
Y = [[0, 0], [15, 22]]


def perceptron():
    model = parsed("g (float[n, 2] x) => (float[n, 2] y) { h = MatMul(x, w) y = Relu(h) }")
    model.graph.initializer.append(numpy_helper.from_array(W, "w"))
    return model


def saved(path, model, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path, **options)
    return path


def saved_with_data(path, location="weights.bin"):
    return saved(
        path, perceptron(), save_as_external_data=True, location=location, size_threshold=0
    )


def refusal(path):
    with pytest.raises(opcore.FileFormatError, match=f"{path.name}' is not a") as caught:
        opcore.load(path)
    return str(caught.value)


@pytest.mark.parametrize("name", ["model.onnx", "predict_net.pb", "modèle", "text.txtpb"])
def test_content_decides_and_a_folder_will_do(tmp_path, name):
    path = saved(tmp_path / name, perceptron())
    (tmp_path / "config.json").write_text("{}")
    np.savez(tmp_path / "inputs.npz", x=X)
    for source in (path, str(path), tmp_path, perceptron()):
        model = opcore.load(source)
        assert (model.inputs, model.outputs) == (("x",), ("y",))
        assert model(x=X)["y"].tolist() == Y


def test_a_folder_with_two_models_is_not_guessed_at(tmp_path):
    saved(tmp_path / "model.onnx", perceptron())
    saved(tmp_path / "model_quantized.onnx", perceptron())
    with pytest.raises(opcore.FileFormatError, match=r"more than one net: 'model\.onnx', 'model_q"):
        opcore.load(tmp_path)


def test_a_perceptron_imports_neither_torch_nor_another_runtime(tmp_path):
    path = saved(tmp_path / "model.onnx", perceptron())
    printed = run_python(f"""
        import sys, opcore
        opcore.load(opcore.Net("empty"))
        print("onnx" in sys.modules)
        print(opcore.load({str(path)!r})(x=[[3, 4]])["y"])
        print([name for name in ("torch", "onnxruntime", "onnx.reference") if name in sys.modules])
    """)
    assert printed.splitlines() == ["False", "[[15. 22.]]", "[]"]


def test_results_come_in_the_order_of_the_file_and_may_be_inputs_or_constants():
    text = """g (float[2] x) => (float[2] z, float[2] x, float[1] c, float[2] a) {
        a = Abs(x) z = Neg(a) c = Constant<value = float[1] {7}>() }"""
    model = opcore.load(parsed(text))
    for _ in range(2):
        results = model(x=[1, -2])
        listed = [(name, value.tolist()) for name, value in results.items()]
        assert listed == [("z", [-1, -2]), ("x", [1, -2]), ("c", [7]), ("a", [1, 2])]
        results["c"][0] = 0


def test_an_initializer_that_is_an_input_is_a_default_for_each_call():
    text = "g (float[2] x, float[2] b = {1, 2}) => (float[2] y) { c = Neg(b) y = Add(x, c) }"
    model = opcore.load(parsed(text))
    assert (model.inputs, list(model.input_types)) == (("x",), ["x", "b"])
    assert operator_types(model) == "Add"
    for given, wanted in [({}, [-1, -2]), ({"b": [5, 5]}, [-5, -5]), ({}, [-1, -2])]:
        assert model(x=[0, 0], **given)["y"].tolist() == wanted
    with pytest.raises(opcore.NetError, match="no input 'w'"):
        opcore.load(perceptron())(x=X, w=W)


def test_other_weights_may_replace_those_of_the_file():
    assert opcore.load(perceptron(), {"w": -W})(x=X)["y"].tolist() == [[5, 6], [0, 0]]
    with pytest.raises(opcore.NetError, match=r"no weight 'W'.*Did you mean 'w'"):
        opcore.load(perceptron(), {"W": W})
    with pytest.raises(opcore.NetError, match=r"'w' must be float32\[2, 2\], not float64\[2, 2\]"):
        opcore.load(perceptron(), {"w": np.eye(2)})
    with pytest.warns(opcore.OpcoreWarning, match="no weight 'bias'"):
        opcore.load(perceptron(), {"w": W, "bias": W})


def test_nodes_may_come_in_any_order():
    model = parsed("g (float[2] x) => (float[2] y) { y = Add(a, b) b = Neg(a) a = Exp(x) }")
    assert opcore.load(model)(x=[1, 2])["y"].tolist() == [0, 0]


@pytest.mark.parametrize("indices", [[1, 2], [[0, 1], [1, 0]]])
def test_a_sparse_initializer_is_made_dense(indices):
    model = perceptron()
    model.graph.ClearField("initializer")
    parts = (
        numpy_helper.from_array(np.float32([5, 6]), "w"),
        numpy_helper.from_array(np.array(indices)),
    )
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [2, 2]))
    assert opcore.load(model)(x=[[1, 2]])["y"].tolist() == [[12, 5]]


def test_sequences_optionals_and_text_are_plain_python():
    text = """g (seq(string[n]) s, optional(float[1]) o)
        => (seq(string[n]) t, optional(float[1]) p) { t = Identity(s) p = Identity(o) }"""
    model = opcore.load(parsed(text))
    assert [*map(str, model.input_types.values())] == ["list of string[n]", "float32[1] or None"]
    results = model(s=[["né", "a\0"], np.array(["b"])], o=None)
    assert ([each.tolist() for each in results["t"]], results["p"]) == (
        [["né", "a\0"], ["b"]],
        None,
    )
    assert model(s=[], o=[2])["p"].tolist() == [2]
    with pytest.raises(opcore.InputError, match=r"must be list of string\[n\], not ndarray"):
        model(s=X, o=None)


FUNCTIONS = """
    g (float[2] x, bool c) => (float[2] y, float[2] z, float[2] same) {
        y, same = local.leak(x)
        z = local.maybe<slope = 0.5>(x, c)
    }
    <domain: "local", opset_import: ["": 16]>
    leak <alpha: float = 0.25> (x) => (y, kept) {
        y = LeakyRelu<alpha: float = @alpha>(x)
        kept = Identity(x)
    }
    <domain: "local", opset_import: ["": 16, "local": 1]>
    maybe <slope> (a, b, unused) => (y) {
        x = Neg(a)
        y = If(b) <
            then_branch = t () => (float[2] z) { z, no = local.leak<alpha: float = @slope>(x) },
            else_branch = e () => (float[2] z) { z = Identity(x) }
        >
    }
"""


def test_local_functions_nest_and_have_defaults_and_names_of_their_own():
    results = opcore.load(parsed(FUNCTIONS, 17, local=1))(x=[-4, 4], c=True)
    assert [each.tolist() for each in results.values()] == [[-1, 4], [4, -2], [-4, 4]]


def test_a_function_keeps_the_meaning_of_its_own_opset():
    text = """g (float[1, 2, 2] x) => (float[1, 2, 2] y) { y = local.f(x) }
        <domain: "local", opset_import: ["": 11]> f (x) => (y) { y = Softmax(x) }"""
    assert opcore.load(parsed(text, 17, local=1))(x=[[[0, 0], [0, 0]]])["y"].max() == 0.25


def test_an_operator_without_a_kernel_is_expanded_from_its_standard_function():
    text = """g (float[2, 2] x) => (float[2, 2] y) { a = Neg(x) b = local.f(a) y = Elu(b) }
        <domain: "local", opset_import: ["": 21]> f (x) => (y) { e = Exp(x) y = LogSoftmax(e) }"""
    with opcore.Registry(discover=False).as_default() as registry:
        for name in ("reader", "arithmetic", "casts", "fills", "logic", "maths", "reductions"):
            registry.register(f"opcore_onnx.{name}")
        assert "Softmax" not in operator_types(opcore.load(parsed(text, local=1)))
        assert_agrees(parsed(text, local=1), {"x": X})


def test_a_third_party_adds_operators_and_replaces_ours(opcore_registry):
    @opcore.op("leak", domain="local", pure=True, outputs=2)
    def leak(x, *, alpha: float = 2.0):
        return x * alpha, x

    @opcore.op("Neg", domain="ai.onnx", overrides=True, pure=True)
    def neg(x):
        return x + 1

    opcore_registry.add(leak, neg)
    results = opcore.load(parsed(FUNCTIONS, 17, local=1))(x=[-4, 4], c=True)
    assert [each.tolist() for each in results.values()] == [[-8, 8], [-1.5, 2.5], [-4, 4]]


def test_all_lacking_operators_are_listed_by_domain_and_version():
    text = """g (float[2] x, bool c) => (float[2] y) { a = acme.Warp(x) b = Reul(a) d = acme.Bend(b)
        y = If(c) <then_branch = t () => (float[2] z) { z = other.Twist(d) },
                   else_branch = e () => (float[2] z) { z = Gelu(d) }> }"""
    with pytest.raises(opcore.UnknownOperatorError) as caught:
        opcore.load(parsed(text, 13, acme=2, other=1))
    listed = [line.strip() for line in str(caught.value).splitlines()[-3:]]
    wanted = [
        "acme version 2: Bend, Warp",
        "ai.onnx version 13: Gelu, Reul",
        "other version 1: Twist",
    ]
    assert listed == wanted


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("a = Add(x, y) y = Neg(a)", "has a cycle: '"),
        ("y = Add(x, y)", "has a cycle: 'y' -> 'y'"),
        ("y = Add(x, ghost)", "nothing defines the value 'ghost', which its Add needs"),
        ("z = Neg(x)", "nothing defines the value 'y', which an output needs"),
        ("y = Neg(x) y = Abs(x)", "defines the value 'y' twice"),
        ("y = acme.Warp(x)", "no version of the domain 'acme'"),
        ('y = local.f(x) } <domain: "local"> f (a) => (b) { b = local.f(a)', "'f' calls itself"),
    ],
)
def test_a_broken_graph_is_refused(tmp_path, body, cause):
    model = parsed(f"g (float[2] x) => (float[2] y) {{ {body} }}", local=1)
    assert cause in refusal(saved(tmp_path / "m.onnx", model))


def test_an_opset_from_the_future_is_refused(tmp_path):
    model = parsed("g (float[2] x) => (float[2] y) { y = Neg(x) }", 99)
    assert "needs version 99 of ai.onnx" in refusal(saved(tmp_path / "m.onnx", model))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"raw_data": bytes(12)}, "holds 12 bytes, where its shape [2, 2] needs 16"),
        ({"float_data": [1] * 5}, "holds 5 values, where its shape [2, 2] needs 4"),
        ({"raw_data": bytes(3), "data_type": TensorProto.INT4}, "holds 3 bytes"),
        ({"data_type": TensorProto.STRING}, "holds 0 strings"),
        ({"raw_data": bytes(16), "dims": [2, -1]}, "its shape is [2, -1]"),
        ({"raw_data": bytes(16), "dims": [2**40, 2**40]}, "holds 16 bytes"),
        ({"data_type": 99}, "99 is not the number of an element type"),
    ],
)
def test_a_tensor_that_disagrees_with_its_shape_is_refused(tmp_path, fields, cause):
    model, usual = perceptron(), {"name": "w", "dims": [2, 2], "data_type": TensorProto.FLOAT}
    model.graph.initializer[0].CopyFrom(TensorProto(**usual | fields))
    message = refusal(saved(tmp_path / "m.onnx", model))
    assert "the tensor 'w'" in message
    assert cause in message


def test_a_file_that_is_cut_anywhere_is_refused(tmp_path):
    data, path = perceptron().SerializeToString(), tmp_path / "m.onnx"
    for size in range(2, len(data)):
        path.write_bytes(data[:size])
        assert "cut short" in refusal(path)


def test_damage_gives_a_model_or_one_of_our_errors(tmp_path):
    data, path = parsed(FUNCTIONS, 17, local=1).SerializeToString(), tmp_path / "m.onnx"
    generator, refused = np.random.default_rng(0), 0
    for _ in range(400):
        damaged = bytearray(data)
        damaged[generator.integers(len(data))] = generator.integers(256)
        path.write_bytes(damaged)
        try:
            opcore.load(path)
        except (opcore.OpcoreError, opcore.OpcoreWarning):
            refused += 1
    assert refused > 200


def test_external_data_is_read_from_the_models_folder(tmp_path, monkeypatch):
    (tmp_path / "m" / "data").mkdir(parents=True)
    path = saved_with_data(tmp_path / "m" / "m.onnx", "data/weights.bin")
    monkeypatch.chdir(tmp_path)
    for source in (path, "m/m.onnx", "m"):
        assert opcore.load(source)(x=X)["y"].tolist() == Y
    with pytest.raises(opcore.FileFormatError, match="Load the model by its path"):
        opcore.load(onnx.load(path, load_external_data=False))


def test_the_links_of_a_hugging_face_cache_are_followed(tmp_path):
    snapshot = tmp_path / "snapshots" / "main" / "onnx"
    saved_with_data(snapshot / "model.onnx")
    (tmp_path / "blobs").mkdir()
    for number, file in enumerate(sorted(snapshot.iterdir())):
        file.rename(tmp_path / "blobs" / str(number))
        file.symlink_to(f"../../../blobs/{number}")
    assert opcore.load(snapshot / "model.onnx")(x=X)["y"].tolist() == Y


@pytest.mark.parametrize("way", ["../weights.bin", "absolute", "link", "linked folder/weights.bin"])
def test_external_data_outside_the_folder_is_refused(tmp_path, way):
    model = onnx.load(saved_with_data(tmp_path / "m.onnx"), load_external_data=False)
    entry = model.graph.initializer[0].external_data[0]
    entry.value = str(tmp_path / "weights.bin") if way == "absolute" else way
    (folder := tmp_path / "inner").mkdir()
    (folder / "link").symlink_to(tmp_path / "weights.bin")
    (folder / "linked folder").symlink_to(tmp_path)
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    assert "lies outside the model's folder" in refusal(folder / "m.onnx")


def test_external_data_that_is_short_or_missing_is_named(tmp_path):
    path = saved_with_data(tmp_path / "m.onnx")
    (tmp_path / "weights.bin").write_bytes(bytes(15))
    assert "'weights.bin' is cut short" in refusal(path)
    (tmp_path / "weights.bin").unlink()
    assert "'weights.bin' is missing" in refusal(path)
