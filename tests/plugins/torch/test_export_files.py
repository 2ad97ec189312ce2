"""Reading .pt2 files, sound and damaged."""

import io
import json
import pathlib
import zipfile

import pytest
import safetensors.torch
import torch

import opcore
from exported_programs import assert_same, floats, module, program

MODEL, CONFIG = "m/models/model.json", "m/data/weights/model_weights_config.json"
X = floats(3, 3, 4, 4)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "m.pt2"
    torch.export.save(program("residual"), path)
    return path


@pytest.fixture
def members(saved):
    with zipfile.ZipFile(saved) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def load(members, folder):
    with zipfile.ZipFile(folder / "m.pt2", "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return opcore.load(folder / "m.pt2")


def edited(members, name, edit):
    document = json.loads(members[name])
    edit(document)
    return members | {name: json.dumps(document)}


def nodes(document):
    return document["graph_module"]["graph"]["nodes"]


def pickled(value):
    torch.save(value, buffer := io.BytesIO())
    return buffer.getvalue()


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return pathlib.Path.touch, (self.path,)


def test_a_file_runs_and_takes_other_weights(saved, tmp_path):
    eager = module("residual")
    assert_same(opcore.load(saved)(x=X), eager(X))
    eager.head.weight.data.mul_(-2)
    safetensors.torch.save_file({"head.weight": eager.head.weight}, tmp_path / "w")
    assert_same(opcore.load(saved, tmp_path / "w")(x=X), eager(X))


def test_a_file_of_torch_save_is_not_claimed(tmp_path):
    torch.save({"w": X}, tmp_path / "m.pt2")
    with pytest.raises(opcore.FileFormatError, match="a PyTorch file of pickles"):
        opcore.load(tmp_path / "m.pt2")


@pytest.mark.parametrize("layout", ["2.7", "2.8"])
def test_older_files_are_unpickled_only_as_far_as_tensors(members, tmp_path, layout):
    document, weights, constants = {
        "2.7": [
            f"serialized_{n}" for n in ("exported_program.json", "state_dict.pt", "constants.pt")
        ],
        "2.8": [MODEL, "m/data/weights/model.pt", "m/data/constants/model.pt"],
    }[layout]
    exported = program("residual")
    old = {document: members[MODEL], weights: pickled(exported.state_dict)}
    old[constants] = pickled(exported.constants)
    assert_same(load(old, tmp_path)(x=X), module("residual")(X))
    with pytest.raises(opcore.FileFormatError, match="holds more than tensors"):
        load(old | {weights: pickled({"w": Touch(tmp_path / "ran")})}, tmp_path)
    assert not (tmp_path / "ran").exists()


def test_neither_pickles_nor_expressions_are_run(members, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    members["m/data/sample_inputs/model.pt"] = pickled(Touch(tmp_path / "ran"))

    def edit(document):
        document["guards_code"] = [code]
        size = document["graph_module"]["graph"]["tensor_values"]["x"]["sizes"][0]
        size["as_expr"]["expr_str"] = code

    assert_same(load(edited(members, MODEL, edit), tmp_path)(x=X), module("residual")(X))
    assert not (tmp_path / "ran").exists()


def test_all_lacking_operators_are_listed(members, tmp_path):
    targets = ["acme.warp.default", "higher_order.scan", "aten.from_file.default", "opcore.output"]

    def edit(document):
        for node, target in zip(nodes(document), targets, strict=False):
            node["target"] = f"torch.ops.{target}"

    with pytest.raises(opcore.UnknownOperatorError) as caught:
        load(edited(members, MODEL, edit), tmp_path)
    assert all(each in str(caught.value) for each in [*targets, "m.pt2"])


def reading(name):
    def edit(document):
        made = nodes(document)[-1]["outputs"][0]
        nodes(document)[0]["inputs"][0]["arg"] = {"as_tensor": {"name": name}} if name else made

    return edit


def bias(document):
    return document["config"]["conv.bias"]


@pytest.mark.parametrize(
    ("name", "edit", "cause"),
    [
        (MODEL, reading("ghost"), "'ghost' is used, but is undefined"),
        (MODEL, reading(None), "there is a cycle"),
        (MODEL, lambda d: nodes(d).append(nodes(d)[-1]), "defined twice"),
        (MODEL, lambda d: d["graph_module"].pop("signature"), "damaged .*signature"),
        (MODEL, lambda d: d["schema_version"].update(major=99), "version 99"),
        (CONFIG, lambda d: bias(d)["tensor_meta"].update(sizes=[{"as_int": 4}]), "needs 16 bytes"),
        (CONFIG, lambda d: bias(d)["tensor_meta"].update(sizes=[{"as_int": 2}]), r"float32\[2\]"),
        (CONFIG, lambda d: bias(d).update(use_pickle=True), "'conv.bias' is a pickled object"),
        (CONFIG, lambda d: bias(d).update(path_name="gone"), "lacks the member"),
        (CONFIG, lambda d: d["config"].pop("conv.bias"), "no values for the tensor 'conv.bias'"),
    ],
)
def test_a_faulty_description_is_refused_with_its_cause(members, tmp_path, name, edit, cause):
    with pytest.raises(opcore.FileFormatError, match=rf"m\.pt2.*{cause}"):
        load(edited(members, name, edit), tmp_path)


def test_a_cut_file_and_a_changed_byte_are_noticed(saved, tmp_path):
    data, path = saved.read_bytes(), tmp_path / "m.pt2"
    for damaged in (data[:90], data[:-40], data[:70] + bytes([data[70] ^ 1]) + data[71:]):
        path.write_bytes(damaged)
        with pytest.raises(opcore.FileFormatError, match=r"m\.pt2.*cut short or damaged"):
            opcore.load(path)
