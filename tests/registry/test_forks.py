"""Forking while another thread loads a library. test_loading.py has the plainest case."""

import pytest

from harness import run_python

BLOCK = """
import __main__ as main, os
if os.getpid() == main.parent:
    main.inside.set()
    main.go_on.wait()
"""
WARP = "Warp = opcore.op('Warp')(lambda: 1)"


def in_child(code, wait_seconds=0, before_fork=""):
    """What `code` prints in a child that is forked once the load of `Warp` has reached BLOCK."""
    return run_python(f"""
import os, signal, sys, threading, opcore
from opcore.registry import _forks
_forks._WAIT_SECONDS = {wait_seconds}
opcore.SetErrorHandler("ignore")
kernel = opcore.default_registry().kernel
parent, inside, go_on = os.getpid(), threading.Event(), threading.Event()
threading.Thread(target=kernel, args=["Warp"]).start()
inside.wait()
{before_fork}
if os.fork() == 0:
    signal.alarm(60)
    try:
        {code}
    except Exception as error:
        print(type(error).__name__, error)
    sys.stdout.flush()
    os._exit(0)
go_on.set()
assert os.wait()[1] == 0
""")


def test_a_fork_waits_for_a_load_so_that_the_module_runs_once(site):
    site.install("acme", "Warp", code=BLOCK + "import time; time.sleep(0.1)")
    release = "os.register_at_fork(before=go_on.set)"
    assert in_child("print(kernel('Warp'))", 60, release) == "<Kernel Warp>"
    assert site.imports == ["acme"]


@pytest.mark.parametrize("blocked", ["acme.__init__", "acme.ops", "acme.maths", "helper"])
def test_the_child_runs_again_whichever_modules_were_half_imported(site, blocked):
    code = {
        "acme.__init__": "SCALE = 2\n",
        "acme.ops": f"from acme import maths\n{WARP}\n",
        "acme.maths": "import helper\nfrom . import SCALE\nVALUE = SCALE * helper.THREE\n",
        "helper": "THREE = 3\n",
    }
    for name, text in code.items():
        site.module(name, code=BLOCK * (name == blocked) + text)
    site.distribution("acme", "acme = acme.ops")
    use = "print(kernel('Warp')); import acme.ops; print(acme.maths.VALUE)"
    assert in_child(use).split("\n") == ["<Kernel Warp>", "6"]


def test_a_package_that_its_own_submodule_imports_is_run_again_too(site):
    site.module("acme.__init__", code="SCALE = 2\nfrom acme.kernels import Warp")
    site.module("acme.kernels", "Warp", code="from acme import SCALE" + BLOCK)
    site.distribution("acme", "acme = acme")
    assert in_child("print(kernel('Warp'))") == "<Kernel Warp>"


def test_a_library_named_by_its_path_is_run_again(site, tmp_path):
    path = site.module("loose", "Warp", code=BLOCK, folder=tmp_path / "away")
    site.install("acme", code=f"opcore.RegisterOpsLibrary({str(path)!r})")
    assert in_child("print(kernel('Warp'))") == "<Kernel Warp>"


def test_another_library_may_need_the_half_imported_module(site):
    site.module("helper", code=BLOCK)
    site.install("acme", "Warp", code="import helper", manifest=True)
    site.install("other", "Other", code="import helper", manifest=True)
    assert in_child("print(kernel('Other'))") == "<Kernel Other>"
    assert site.imports.count("acme") == 1


def test_a_module_that_cannot_run_twice_is_a_load_error_that_names_the_fork(site):
    once = "import sys\nassert not hasattr(sys, 'ran'), 'only once'\nsys.ran = True"
    site.module("helper", code=once + BLOCK)
    site.install("acme", "Warp", code="import helper", manifest=True)
    printed = in_child("print(kernel('Add')); kernel('Warp')")
    assert printed.startswith("<Kernel Add>\nLibraryLoadError 'Warp' comes from library 'acme'")
    assert "importing helper when this process was forked" in printed
    assert "AssertionError: only once" in printed


def test_a_plain_import_of_a_half_imported_module_raises_rather_than_hangs(site):
    site.install("acme", "Warp", code=BLOCK)
    assert in_child("import acme").startswith("ModuleNotFoundError import of acme halted")
