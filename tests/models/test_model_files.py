"""Models as they lie in repositories and downloads: each gives the clean result, or the cause."""

import codecs
import gzip
import io
import pickle

import numpy as np
import pytest

import opcore
from harness import net_of, operator
from opcore import storage
from opcore.proto import NetDef

X = np.array([[1, -2], [3, 4]], "float32")
W, B = np.array([[1, 2], [0, -1], [3, 1]], "float32"), np.array([1, 0, -2], "float32")
EXPECTED = np.maximum(X @ W.T + B, 0).tolist()


def make_net(x="data", w="w", b="b", y="y", **fields):
    fields = {"external_input": [x, w, b], "external_output": [y], **fields}
    return net_of(f"FC {x} {w} {b} -> hidden", f"Relu hidden -> {y}", **fields)


def make_init(w="w", b="b", *more):
    given = [
        operator(f"GivenTensorFill -> {n}", shape=v.shape, values=v) for n, v in [(w, W), (b, B)]
    ]
    return net_of(*given, *more, name="init")


NET, INIT = make_net(), make_init()
BINARY = NetDef.SerializeToString


def text(net):
    return f"# exported\n{net}".encode()


def saved(path, net, encode=BINARY):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(encode(net))
    return path


def assert_clean(model, x="data", y="y"):
    assert (model.inputs, model.outputs) == ((x,), (y,))
    assert model({x: X})[y].tolist() == EXPECTED


@pytest.mark.parametrize("suffix", [".pb", ".model", ".c2", ".pbtxt", ".onnx", ""])
@pytest.mark.parametrize(
    "encode",
    [
        BINARY,
        text,
        lambda net: codecs.BOM_UTF8 + text(net).replace(b"\n", b"\r\n"),
        lambda net: text(net).decode().encode("utf-16"),
        lambda net: codecs.BOM_UTF16_BE + text(net).decode().encode("utf-16-be"),
        lambda net: text(net) + b"device_option { device_type: 0 cuda_gpu_id: 0 }",
    ],
    ids=["binary", "text", "windows", "utf-16", "utf-16-be", "cuda_gpu_id"],
)
def test_any_encoding_under_any_name(tmp_path, suffix, encode):
    folder = tmp_path / "mes modèles"
    net = saved(folder / f"réseau final{suffix}", NET, encode)
    assert_clean(opcore.load(net, saved(folder / f"poids{suffix}", INIT, encode)))
    assert_clean(opcore.load(folder))


@pytest.mark.parametrize(
    "fields",
    [
        {"name": None},
        {"external_output": []},
        {"external_input": []},
        {"external_input": ["data", "w", "data", "b", "w"], "external_output": ["y", "y"]},
        {"external_input": ["w", "b", "data"]},
    ],
    ids=str,
)
@pytest.mark.parametrize("more", [[], [operator("ConstantFill -> data", shape=[1])]], ids=len)
def test_loosely_declared_nets(tmp_path, fields, more):
    net = saved(tmp_path / "net", make_net(**fields))
    assert_clean(opcore.load(net, saved(tmp_path / "init", make_init("w", "b", *more))))


def test_numeric_names(tmp_path):
    net, init = make_net("0", "1", "2", "3"), make_init("1", "2")
    model = opcore.load(saved(tmp_path / "net", net, text), saved(tmp_path / "init", init))
    assert_clean(model, "0", "3")
    assert model({0: X})["3"].tolist() == EXPECTED


def test_the_files_may_come_in_either_order(tmp_path):
    net, init = saved(tmp_path / "init_net.pb", NET), saved(tmp_path / "predict_net.pb", INIT)
    assert_clean(opcore.load(init, net))
    storage.save_blobs(tmp_path / "checkpoint", {"w": W, "b": B})
    assert_clean(opcore.load(tmp_path / "checkpoint", net))


def test_a_folder_may_hold_other_files_and_the_net_twice(tmp_path):
    saved(tmp_path / "predict_net.pb", NET)
    saved(tmp_path / "predict_net.pbtxt", NET, text)
    saved(tmp_path / "init_net.pb", INIT)
    storage.save_blobs(tmp_path / "training data", {"w": -W})
    (tmp_path / "README.md").write_text("A model.\n")
    (tmp_path / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    np.save(tmp_path / "mean.npy", X)
    assert_clean(opcore.load(tmp_path))


def test_a_predictor_is_found_beside_checkpoints(tmp_path):
    workspace = opcore.Workspace()
    workspace.run(INIT)
    storage.save_predictor(tmp_path / "served", NET, workspace, ["data"], ["y"])
    storage.save_blobs(tmp_path / "epoch 1", {"w": -W, "b": B})
    assert_clean(opcore.load(tmp_path))


def test_a_folder_is_not_guessed_at(tmp_path):
    with pytest.raises(opcore.FileFormatError, match="holds no net"):
        opcore.load(tmp_path)
    saved(tmp_path / "a", NET)
    saved(tmp_path / "b", make_net(y="z"))
    with pytest.raises(opcore.FileFormatError, match="more than one net: 'a', 'b'"):
        opcore.load(tmp_path)


def torch_file(**options):
    torch = pytest.importorskip("torch")
    torch.save({"w": torch.ones(2)}, file := io.BytesIO(), **options)
    return file.getvalue()


# ONNX's ModelProto: ir_version, producer_name, and a graph with one node.
ONNX = b"\x08\x07\x12\x07pytorch\x3a\x0e\x0a\x0c\x0a\x01x\x12\x01y\x22\x04Relu"
FOREIGN = {
    "Git LFS pointer.*git lfs pull": b"version https://git-lfs.github.com/spec/v1\nsize 6181001\n",
    "HTML page": b"\n\n<!DOCTYPE html>\n<html lang='en'><body>init_net.pb</body></html>",
    "XML": b"<?xml version='1.0'?><Error><Code>AccessDenied</Code></Error>",
    "empty": b"",
    "zero bytes": bytes(9000),
    "cut short, damaged": BINARY(INIT)[:-7],
    "seems cut short": text(INIT)[:-30],
    "ONNX": ONNX,
    "a Caffe model.": b'name: "LeNet"\nlayer {\n  name: "data"\n  type: "Input"\n}\n',
    # Caffe's NetParameter: a name, and a layer in field 100.
    "Caffe model": b"\x0a\x05LeNet\xa2\x06\x0d\x0a\x05conv1\x12\x04ReLU",
    "a PyTorch file": torch_file,
    "PyTorch file": lambda: torch_file(_use_new_zipfile_serialization=False),
    "pickle": pickle.dumps({"blobs": {}}, 2),
    "archive": gzip.compress(BINARY(INIT)),
}


@pytest.mark.parametrize("cause", FOREIGN)
def test_another_kind_of_file_is_named_for_what_it_is(tmp_path, cause):
    net, bad, content = saved(tmp_path / "net.pb", NET), tmp_path / "init_net.pb", FOREIGN[cause]
    bad.write_bytes(content() if callable(content) else content)
    for sources in ([bad], [net, bad], [tmp_path]):
        with pytest.raises(opcore.FileFormatError, match=f"init_net.pb' is not.*{cause}"):
            opcore.load(*sources)


def test_a_net_without_its_weights_asks_for_them():
    with pytest.raises(opcore.MissingBlobError, match=r"'w', 'b'.*no weights.*init net"):
        opcore.load(NET)(data=X)


@pytest.mark.parametrize(
    ("given", "shown"), [(X.astype("int64"), "int64[2, 2]"), (X[:, :1], "float32[2, 1]")]
)
def test_an_unsuitable_input_is_shown_with_the_refusal(given, shown):
    model = opcore.load(net_of("Copy data -> x", *make_net("x").op), INIT)
    with pytest.raises(opcore.OperatorError) as refusal:
        model(data=given)
    assert f"The model was given 'data' {shown}." in refusal.value.__notes__
    assert_clean(model)


def test_a_dummy_input_that_was_not_replaced_is_blamed():
    model = opcore.load(NET, make_init("w", "b", operator("ConstantFill -> data", shape=[1, 1])))
    with pytest.raises(opcore.OperatorError, match="'data' was not given"):
        model()
