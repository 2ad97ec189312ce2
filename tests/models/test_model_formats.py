"""The hook for formats, the types that a file declares, and weights that are arrays."""

import json

import numpy as np
import pytest

import opcore
from harness import net_of
from opcore.cli._main import main

LIBRARY = """
import json
import numpy as np
import opcore

def read(source, workspace):
    scale = source.scale if isinstance(source, Scaler) else json.loads(source.read_bytes()[6:])
    net = opcore.Net("scaler")
    net.AddExternalOutput(net.Mul(["x", "scale"], "y"), net.Copy("ids", "same"))
    floats = opcore.DeclaredType(np.dtype("float32"), ("batch", 2))
    inputs = {"x": floats, "ids": opcore.DeclaredType(np.dtype("int8"), ("batch", None))}
    return opcore.ModelContents(net.Proto(), {"scale": np.float32(scale)}, inputs, {"y": floats})

class Scaler:
    scale = [3, 3]

@opcore.hookimpl
def opcore_model_formats():
    return {"scaler": opcore.ModelFormat(read, rb"\\xffSCALE", ["scaler_format.Scaler"])}
"""
X, IDS = np.float32([[1, 2]]), np.int8([[1]])


@pytest.fixture
def path(site, tmp_path):
    (site.folder / "scaler_format.py").write_text(LIBRARY)
    assert main(["manifest", "scaler_format"]) == 0
    opcore.RegisterOpsLibrary("scaler_format")
    (tmp_path / "m").write_bytes(b"\xffSCALE[2, 10]")
    return tmp_path / "m"


def test_a_format_is_loaded_only_when_its_file_is_met(path, tmp_path):
    (tmp_path / "net").write_bytes(net_of("Relu x -> y").SerializeToString())
    opcore.load(tmp_path / "net")
    assert "scaler_format" not in opcore.GetImportedOpsLibraries()
    assert opcore.load(path)(x=X, ids=IDS)["y"].tolist() == [[2, 20]]
    assert "scaler_format" in opcore.GetImportedOpsLibraries()


def test_a_format_takes_objects_of_its_classes_and_their_subclasses(path):
    import scaler_format

    class Mine(scaler_format.Scaler):
        pass

    assert opcore.load(Mine())(x=X, ids=IDS)["y"].tolist() == [[3, 6]]
    with pytest.raises(
        opcore.NetError, match=r"a scaler_format\.Scaler, a Net or a NetDef, not int"
    ):
        opcore.load(7)


def test_caffe2s_files_load_in_a_registry_that_discovers_nothing(tmp_path):
    (tmp_path / "net").write_bytes(net_of("Relu x -> y").SerializeToString())
    with opcore.Registry(discover=False).as_default() as registry:
        registry.register("opcore_numpy.activations")
        assert opcore.load(tmp_path / "net")(x=-X)["y"].tolist() == [[0, 0]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"x": X.astype(float)}, "'x' must be float32[batch, 2], not float64[1, 2]"),
        ({"x": X[0]}, "'x' must be float32[batch, 2], not float32[2]"),
        ({"x": X.T}, "not float32[2, 1]"),
        ({"x": None}, "not NoneType"),
        ({"x": [["a", "b"]]}, "not string[1, 2]"),
        ({"x": [[1, 2], [3]]}, "not a list that is no array"),
        ({"x": np.array([[None, None]])}, "not an array of objects"),
        ({"ids": [[0.5]]}, "'ids' must be int8[batch, ?], not float64[1, 1]"),
        ({"ids": [[300]]}, "cannot hold the numbers given"),
        ({"X": X}, "Did you mean 'x'? It takes 'x' float32[batch, 2], 'ids' int8[batch, ?]"),
    ],
)
def test_a_wrong_input_is_refused_with_what_was_expected(path, given, message):
    model = opcore.load(path)
    with pytest.raises(opcore.OpcoreError) as caught:
        model({"x": X, "ids": IDS} | given)
    assert message in str(caught.value)


def test_pythons_numbers_take_the_declared_type(path):
    results = opcore.load(path)(x=[[1, 0.5]], ids=[[]])
    assert [(each.dtype, each.tolist()) for each in results.values()] == [
        ("float32", [[2, 5]]),
        ("int8", [[]]),
    ]


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_inputs_and_weights_may_be_any_librarys_arrays(path):
    torch = pytest.importorskip("torch")
    for wrap in (OnlyDLPack, torch.tensor, lambda x: torch.nn.Parameter(torch.tensor(x))):
        declared = opcore.load(path, {"scale": wrap(np.float32([4, 4]))})
        assert declared(x=wrap(X), ids=IDS)["y"].tolist() == [[4, 8]]
        plain = opcore.load(net_of("Mul x w -> y"), {"w": wrap(X)})
        assert (plain.inputs, plain(x=wrap(X))["y"].tolist()) == (("x",), [[1, 4]])
    halves = opcore.load(net_of("Copy x -> y"))(x=torch.ones(1, dtype=torch.bfloat16))["y"]
    assert (halves.dtype.name, halves.tolist()) == ("bfloat16", [1])


def test_weights_are_copied_and_may_come_first():
    weights = {"w": X.copy()}
    model = opcore.load(weights, net_of("Mul x w -> y"))
    weights["w"][...] = 0
    assert model(x=X)["y"].tolist() == [[1, 4]]
    with pytest.raises(opcore.NetError, match="only weights"):
        opcore.load(weights)


def test_a_folder_gives_its_arrays_as_weights_unless_they_hold_an_input(tmp_path):
    (tmp_path / "net.pb").write_bytes(net_of("Mul x w -> y").SerializeToString())
    np.savez(tmp_path / "sample.npz", x=X, w=X)
    assert opcore.load(tmp_path).inputs == ("x", "w")
    np.savez(tmp_path / "trained.npz", w=X)
    assert opcore.load(tmp_path).inputs == ("x",)


@pytest.mark.parametrize(
    ("options", "shapes"),
    [
        ("--random-input", [(1, 2), (1, 1)]),
        ("--random-input --random-input x=5x2", [(5, 2), (5, 1)]),
        ("--random-input 3x2", [(3, 2), (3, 2)]),
        ("--input x=wide.npy --random-input ids", [(4, 2), (4, 1)]),
    ],
)
def test_random_inputs_have_the_declared_types(path, monkeypatch, options, shapes):
    monkeypatch.chdir(path.parent)
    np.save("wide.npy", np.ones((4, 2)))
    assert main(["run", "m", "--output", "out.npz", *options.split()]) == 0
    with np.load("out.npz") as saved:
        assert [each.shape for each in saved.values()] == shapes
        assert [each.dtype for each in saved.values()] == ["float32", "int8"]


def test_inspect_and_draw_take_every_format(path, capsys):
    capsys.readouterr()
    assert main(["inspect", str(path), "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["inputs"][0] == {"name": "x", "dtype": "float32", "shape": ["batch", 2]}
    assert facts["parameters"] == [{"name": "scale", "dtype": "float32", "shape": [2]}]
    assert main(["inspect", str(path)]) == 0
    assert "batch x ?" in capsys.readouterr().out
    assert main(["draw", str(path), "-o", f"{path}.dot"]) == 0
    assert "0: Mul" in path.with_suffix(".dot").read_text()
