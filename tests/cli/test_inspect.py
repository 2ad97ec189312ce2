import json

import numpy as np
import pytest

import opcore
from harness import net_of, operator, run_python
from opcore import storage
from opcore.cli._main import main

NET = net_of("Conv data w -> a", "Relu a -> b", "Warp b -> left", "Tanh b -> right")
INIT = net_of(operator("XavierFill -> w", shape=[4, 3, 1, 1]))
W = {"name": "w", "dtype": "float32", "shape": [4, 3, 1, 1]}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net").write_text(str(NET))
    (tmp_path / "init").write_bytes(INIT.SerializeToString())


@pytest.fixture
def facts_of(capsys):
    def inspect(*arguments):
        assert main(["inspect", "--json", *arguments]) == 0
        return json.loads(capsys.readouterr().out)

    return inspect


def names(blobs):
    return [blob["name"] for blob in blobs]


@pytest.mark.parametrize("arguments", [["net", "init"], ["init", "net"], ["."]])
def test_a_model_is_described(facts_of, arguments):
    facts = facts_of(*arguments)
    assert (names(facts["inputs"]), names(facts["outputs"])) == (["data"], ["left", "right"])
    assert (facts["parameters"], facts["lacking"]) == ([W], ["Warp"])
    assert facts["chains"] == [[0, 1], [2], [3]]
    assert {"fills", "torch-convolution"} <= set(names(facts["libraries"]))


def test_without_weights_the_inputs_are_a_guess_and_it_says_so(facts_of):
    facts = facts_of("net")
    assert (names(facts["inputs"]), names(facts["parameters"])) == (["data"], ["w"])
    assert facts["notes"]


def test_predictors_and_checkpoints_are_described(facts_of):
    workspace = opcore.Workspace()
    workspace.feed_blob("w", weights := np.ones(W["shape"], "float32"))
    storage.save_predictor("predictor", NET, workspace, ["data"], ["right"])
    storage.save_blobs("checkpoint", {"w": weights})
    facts = facts_of("predictor")
    assert facts["inputs"] == [{"name": "data", "dtype": None, "shape": None}]
    assert (facts["kind"], facts["parameters"]) == ("predictor", [W])
    facts = facts_of("checkpoint")
    assert (facts["kind"], facts["parameters"]) == ("checkpoint", [W])


def test_it_imports_no_library():
    printed = run_python("""
        import sys, opcore
        from opcore.cli._main import main
        main(["inspect", "net", "init"])
        print(opcore.GetImportedOpsLibraries() or "none", "torch" in sys.modules)
    """).splitlines()
    assert printed[0] == "net 'demo': 4 operators in 3 chains"
    assert printed[-2:] == ["Lacking: Warp", "none False"]


@pytest.mark.parametrize("is_terminal", [False, True])
def test_names_stay_text(tmp_path, capsys, monkeypatch, is_terminal):
    odd = "[b]\x1b]0;title\x07\u202e"
    net = net_of(name=odd)
    net.op.add(type=odd, input=[odd], output=[odd + "y"])
    (tmp_path / "odd").write_bytes(net.SerializeToString())
    monkeypatch.setattr("sys.stdout.isatty", lambda: is_terminal)
    assert main(["inspect", "odd"]) == 0
    printed = capsys.readouterr().out
    assert printed.count("[b]\\x1b]0;title\\x07\\u202e") == 5
    assert not {"\x07", "\u202e"} & set(printed)


@pytest.mark.usefixtures("without_loops")
def test_optimized_shows_what_each_pass_did(tmp_path, capsys):
    net = opcore.Net("twice")
    net.Add([net.Tanh("x", "a"), net.Tanh("x", "b")], "y")
    (tmp_path / "net.pbtxt").write_text(str(net.Proto()))
    assert main(["inspect", str(tmp_path / "net.pbtxt"), "--optimized"]) == 0
    printed = capsys.readouterr().out
    assert "3 operators as written, 2 as it runs" in printed
    assert "common-subexpressions (simplify): removed 1 Tanh" in printed
    assert "channels-last (fuse): the net has no Conv or Conv2D" in printed
