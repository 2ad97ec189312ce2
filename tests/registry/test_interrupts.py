"""Signals, timeouts and forks that arrive while something is being imported."""

import signal
import sys

import pytest

import opcore
from harness import run_python
from opcore.registry import _signals

ONLY_ONCE = "import sys, signal\nassert not hasattr(sys, 'ran'), 'only once'\nsys.ran = True\n"


def raise_timeout(*_):
    raise TimeoutError


@pytest.fixture(autouse=True)
def handlers(monkeypatch):
    """SIGUSR1 stands for an alarm, since pytest's own timeout has that."""
    ours = {signal.SIGINT: signal.default_int_handler, signal.SIGUSR1: raise_timeout}
    before = {number: signal.signal(number, handler) for number, handler in ours.items()}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)
    vars(sys).pop("ran", None)


def kernel(name):
    return opcore.default_registry().kernel(name)


@pytest.mark.parametrize("times", [1, 2, 5])
@pytest.mark.parametrize(("name", "error"), [("INT", KeyboardInterrupt), ("USR1", TimeoutError)])
def test_a_handlers_exception_is_raised_once_the_load_has_ended(site, name, error, times):
    site.install(
        "acme", "Warp", code=ONLY_ONCE + f"signal.raise_signal(signal.SIG{name})\n" * times
    )
    with pytest.raises(error):
        kernel("Warp")
    assert kernel("Warp")
    assert (site.imports, site.errors) == (["acme"], [])
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("hang", ["threading.Event().wait()", "while True:\n  x = 1\n  x = 2"])
def test_a_stuck_load_is_interrupted_and_stays_pending(site, monkeypatch, hang):
    monkeypatch.setattr(_signals, "_PATIENCE_SECONDS", 0.05)
    code = f"import signal, threading\nsignal.raise_signal(signal.SIGUSR1)\n{hang}"
    site.install("acme", "Warp", code=code)
    with pytest.raises(TimeoutError):
        kernel("Warp")
    site.module("acme", "Warp")
    assert kernel("Warp")
    assert site.errors == []


def test_a_library_may_install_a_handler_that_calls_the_previous_one(site):
    code = "import signal\nold = signal.signal(signal.SIGUSR1, new := lambda *given: old(*given))"
    site.install("acme", "Warp", code=code)
    assert kernel("Warp")
    assert signal.getsignal(signal.SIGUSR1) is sys.modules["acme"].new
    with pytest.raises(TimeoutError):
        signal.raise_signal(signal.SIGUSR1)


def test_a_late_import_tells_an_interrupt_from_a_failure(site):
    site.module("heavy", code=ONLY_ONCE + "signal.raise_signal(signal.SIGUSR1)\nVALUE = 3")
    site.module("broken", code="1 / 0")
    failures = []
    with pytest.raises(TimeoutError):
        opcore.import_whole("heavy", failures.append)
    assert opcore.import_whole("heavy", failures.append).VALUE == 3
    assert opcore.import_whole("broken", failures.append) is None
    assert [type(each) for each in failures] == [ZeroDivisionError]
    with pytest.raises(ZeroDivisionError):
        opcore.import_whole("broken")


def test_the_end_of_a_run_does_not_stop_the_nets_of_a_library_that_it_loads(site):
    code = "opcore.Workspace().run(opcore.CreateOperator('ConstantFill', [], 'x', shape=[1]))"
    site.install("acme", "Warp", code=code, manifest=True)

    @opcore.op("LoadLate", outputs=0)
    def load_late(*, ctx: opcore.Context):
        ctx.cancellation.cancel()
        kernel("Warp")

    opcore.default_registry().add(load_late)
    with pytest.raises(opcore.RunCancelledError):
        opcore.Workspace().run(opcore.CreateOperator("LoadLate", [], []))
    assert kernel("Warp")
    assert (site.imports, site.errors) == (["acme"], [])


def test_a_fork_does_not_stall_a_load_that_uses_logging(site):
    code = "import __main__ as main, logging\nmain.inside.set()\nmain.forking.wait()\n"
    site.install("acme", "Warp", code=ONLY_ONCE + code + "logging.getLogger('acme')")
    program = """
import os, threading, opcore
from opcore.registry import _forks
inside, forking = threading.Event(), threading.Event()
wait = _forks.wait_for_imports
_forks.wait_for_imports = lambda *given: (forking.set(), wait(*given))
kernel = opcore.default_registry().kernel
threading.Thread(target=kernel, args=["Warp"]).start()
inside.wait()
if os.fork() == 0:
    print(kernel("Warp"), flush=True)
    os._exit(0)
os.wait()
"""
    assert run_python(program) == "<Kernel Warp>"


def test_ctrl_c_in_the_first_use_of_a_public_name_leaves_numpy_whole():
    program = """
import signal, sys, opcore
class Press:
    def find_spec(self, name, path=None, target=None):
        if name == "numpy.linalg":
            signal.raise_signal(signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Press())
try:
    opcore.Workspace
except KeyboardInterrupt:
    print("numpy" in sys.modules, opcore.Workspace().has_blob("x"))
"""
    assert run_python(program) == "True False"
