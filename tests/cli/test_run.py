import json

import numpy as np
import pytest

import opcore
from harness import net_of, operator
from opcore.cli._main import main

ODD = "[red]y\x1b[2J"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, opcore_registry):
    monkeypatch.chdir(tmp_path)
    net = net_of("Mul x w -> file", opcore.CreateOperator("Add", ["x", "w"], ODD))
    (tmp_path / "net").write_text(str(net))
    (tmp_path / "init").write_text(str(net_of(operator("ConstantFill -> w", shape=[1], value=3.0))))
    (tmp_path / "typo").write_text(str(net_of("Reul x -> y")))
    np.save("x.npy", np.array([1, 2], "float32"))
    np.save("pickled.npy", np.array([{}]))


def test_outputs_are_printed_as_text_and_saved(capsys):
    assert main(["run", "net", "--init", "init", "--input", "x=x.npy", "--output", "out.npz"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert rows[1] == ["file", "float32", "2", "3", "6", "3", "6"]
    assert rows[2][0] == "[red]y\\x1b[2J"
    with np.load("out.npz") as saved:
        assert {name: saved[name].tolist() for name in saved} == {"file": [3, 6], ODD: [4, 5]}


def test_a_terminal_gets_the_same_text(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert main(["run", "net", "--init", "init", "--input", "x=x.npy"]) == 0
    assert "[red]y\\x1b[2J" in capsys.readouterr().out


@pytest.mark.usefixtures("without_loops")
def test_a_run_can_be_profiled_and_traced(capsys, tmp_path):
    options = ["--random-input", "x=2x3", "--type", "dag", "--profile", "--trace", "trace.json"]
    assert main(["run", "net", "--init", "init", *options]) == 0
    printed = capsys.readouterr().out
    assert all(part in printed for part in ("2x3", "\nMul ", "\nwhole run "))
    entries = json.loads((tmp_path / "trace.json").read_text())
    assert {entry["name"] for entry in entries if entry["ph"] == "B"} == {"Add", "Mul"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent", "cannot read 'absent'"),
        ("x.npy", "'x.npy' is not a Caffe2 net"),
        ("typo", "no operator 'Reul' (net 'demo', operator 0). Did you mean 'Relu'"),
        ("net --init init", "no value is given for 'x'"),
        ("net --type daq", "no net type 'daq'"),
        ("net --input x=net", "'net' is not a usable .npy or .npz file"),
        ("net --input x=pickled.npy", "not a usable .npy or .npz file"),
        ("net --random-input x=3by4", "must look like"),
        ("net --input x=x.npy --random-input w=3", "'x' float32[2], 'w' float32[3]"),
        ("net --output no/out.npz", "its folder does not exist"),
        ("net --output out.npz --trace ./out.npz", "name the same file"),
        ("net --random-input 3", "'x', 'w' is needed"),
        ("net --device gpu", "'cuda'"),
    ],
)
def test_bad_input_gives_a_line_or_two_and_a_failure(capsys, arguments, cause):
    assert main(["run", *arguments.split()]) == 1
    line, *notes = capsys.readouterr().err.splitlines()
    assert len(notes) <= 1
    assert line.startswith("opcore: error: ")
    assert cause in line


def test_a_library_in_the_working_folder_is_found_by_its_name(site, tmp_path, capsys):
    site.module("right_here", "Warp", folder=tmp_path)
    (tmp_path / "warp").write_text(str(net_of("Warp -> y")))
    assert main(["run", "warp", "--library", "right_here"]) == 0
    assert "bytes" in capsys.readouterr().out


def shown_by(capsys, arguments):
    """The values of the output `file`, and the warnings."""
    assert main(["run", *arguments.split()]) == 0
    printed = capsys.readouterr()
    return printed.out.splitlines()[1].split()[5:], printed.err


@pytest.mark.parametrize(
    "given", ["x.npy", "named.npz", "unnamed.npz", "x=unnamed.npz", "x=a=b.npy", "swapped.npy"]
)
def test_an_input_may_come_in_any_numpy_file(capsys, given):
    x = np.load("x.npy")
    np.savez_compressed("named.npz", x=x)
    np.savez("unnamed.npz", x)
    np.save("a=b.npy", x)
    np.save("swapped.npy", x.astype(">f4"))
    assert shown_by(capsys, f"init net --input {given}") == (["3", "6"], "")


def test_arrays_that_the_net_does_not_read_are_reported(capsys):
    np.savez("all.npz", x=np.load("x.npy"), labels=[1, 0])
    values, warnings = shown_by(capsys, "net init --input all.npz")
    assert (values, "does not read 'labels'" in warnings) == (["3", "6"], True)


def test_float64_is_converted_only_where_the_net_needs_float32(capsys):
    np.save("wide.npy", np.array([1.0, 2.0]))
    values, warnings = shown_by(capsys, "net init --input wide.npy --output out.npz")
    assert (values, "'x' from float64 to float32" in warnings) == (["3", "6"], True)
    both = "net --input x=wide.npy --input w=wide.npy --output out.npz"
    assert shown_by(capsys, both) == (["1", "4"], "")
    with np.load("out.npz") as saved:
        assert saved["file"].dtype == "float64"


def test_a_net_writes_only_where_it_is_allowed(tmp_path, capsys):
    saving = operator("Save x ->", db="saves/x.db", db_type="minidb")
    (tmp_path / "saver").write_text(str(net_of(saving, "Copy x -> y")))
    (tmp_path / "saves").mkdir()
    assert main(["run", "saver", "--input", "x.npy"]) == 1
    assert "--allow-write" in capsys.readouterr().err
    assert not any((tmp_path / "saves").iterdir())
    assert main(["run", "saver", "--input", "x.npy", "--allow-write", "saves"]) == 0
    assert (tmp_path / "saves" / "x.db").exists()


def test_an_endless_net_ends_at_its_timeout(tmp_path, capsys):
    loop = operator("While yes ->", loop_net=net_of("Copy yes -> copy"))
    (tmp_path / "loop").write_text(
        str(net_of(operator("ConstantFill -> yes", value=1, dtype=5), loop))
    )
    assert main(["run", "loop", "--timeout", "0.05"]) == 1
    assert "0.05 s" in capsys.readouterr().err


@pytest.mark.parametrize("option", ["--output", "--trace"])
@pytest.mark.parametrize(
    ("model", "target"),
    [("net init", "net"), ("net --init init", "./init"), ("net init", "x.npy"), (".", "init")],
)
def test_a_file_that_is_read_is_never_replaced(capsys, tmp_path, option, model, target):
    before = (tmp_path / target).read_bytes()
    assert main(["run", *model.split(), "--input", "x=x.npy", option, target]) == 1
    assert "would be replaced" in capsys.readouterr().err
    assert (tmp_path / target).read_bytes() == before


def test_an_earlier_result_in_the_models_folder_is_replaced(tmp_path):
    (tmp_path / "typo").unlink()
    (tmp_path / "out.npz").write_text("earlier")
    assert main(["run", ".", "--input", "x=x.npy", "--output", "out.npz"]) == 0
    with np.load("out.npz") as saved:
        assert saved["file"].tolist() == [3, 6]


def test_an_unnamed_input_for_a_net_without_its_weights_says_so(capsys, tmp_path):
    (tmp_path / "fc").write_text(str(net_of("FC x w b -> y")))
    assert main(["run", "fc", "--random-input", "1x3"]) == 1
    assert "give its init net too" in capsys.readouterr().err


def test_a_run_can_stop_at_the_first_nan(capsys):
    np.save("bad.npy", np.float32([1, np.nan]))
    command = ["run", "net", "init", "--input", "x=bad.npy", "--no-optimize"]
    assert main([*command, "--check-finite"]) == 1
    assert "holds NaN at [1]" in capsys.readouterr().err
    assert main(command) == 0


def test_a_tilde_is_the_home_folder_in_every_path(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    files = ["~/net", "--init=~/init", "--input=x=~/x.npy", "--output=~/o.npz", "--trace=~/t.json"]
    assert main(["run", *files, "--type", "Simple"]) == 0
    assert main(["draw", "~/net", "--output=~/net.dot"]) == 0
    assert all((tmp_path / name).exists() for name in ("o.npz", "t.json", "net.dot"))


@pytest.mark.parametrize("terminals", [(), ("stderr",), ("stdout",), ("stdout", "stderr")])
def test_progress_is_shown_only_on_a_terminal(capsys, monkeypatch, terminals):
    monkeypatch.setenv("TERM", "xterm")
    for stream in terminals:
        monkeypatch.setattr(f"sys.{stream}.isatty", lambda: True)
    assert main(["run", "net", "init", "--input", "x=x.npy", "--profile-runs", "7"]) == 0
    out, err = capsys.readouterr()
    assert "p99" in out
    if len(terminals) == 2:
        assert all(part in err for part in ("Loading", "Running", "Profiling", "7/7"))
    else:
        assert err == ""
