import subprocess
import sys

import pytest

import opcore
from opcore.cli import _list, _main


def test_the_module_is_the_command_and_knows_its_version():
    printed = subprocess.check_output([sys.executable, "-m", "opcore", "--version"], text=True)
    assert printed == f"opcore {opcore.__version__}\n"


@pytest.mark.parametrize("command", [None, *_main.COMMANDS])
def test_help_has_examples(capsys, command):
    with pytest.raises(SystemExit, match="0"):
        _main.main([command, "--help"]) if command else _list.main(["--help"])
    start = f"opcore {command} " if command else "opcore-list "
    assert f"examples:\n  {start}" in capsys.readouterr().out


def test_no_color_leaves_a_terminal_without_styles(capsys, monkeypatch):
    def has_styles():
        assert _list.main(["Sparse*"]) == 0
        return "\x1b" in capsys.readouterr().out

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert not has_styles()
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert has_styles()
    monkeypatch.setenv("NO_COLOR", "1")
    assert not has_styles()
