import gc
import os
import signal
import sys

import pytest

from opcore.registry import _discovery, _sources
from plugin_site import Site

# A shell starts a background job with Ctrl-C ignored, and many tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Tests run side by side, and torch's idle threads would spin against each other.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")


def pytest_collection_finish():
    # Each full collection would otherwise walk the thousands of tests and all that they import.
    gc.freeze()


@pytest.fixture
def site(tmp_path, monkeypatch, opcore_registry):
    """A folder on the path of this process and its children, to install plugins in."""
    made = Site(tmp_path / "site")
    monkeypatch.syspath_prepend(made.folder)
    monkeypatch.setenv("PYTHONPATH", str(made.folder))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(_sources._by_path, "files", {})
    opcore_registry.set_error_handler(made.errors.append)
    _discovery.scan.cache_clear()
    yield made
    _discovery.scan.cache_clear()
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(vars(module).get("__file__") if module else ""):
            del sys.modules[name]


@pytest.fixture(params=["generated", "oneDNN"])
def each_engine(request, monkeypatch):
    """For a test of the fused layers, which run on torch's own kernels without the extra `jit`."""
    if request.param == "oneDNN":
        for module in ("_generated_convolution", "_layers", "_linear"):
            monkeypatch.setattr(f"opcore_torch.inference.{module}.generator", lambda: None)


@pytest.fixture
def without_loops(monkeypatch):
    """For a test that looks at the operators which earlier passes leave."""
    monkeypatch.setattr("opcore_jit.loops._fusing.running_module", lambda: None)
