"""Installations that are not plain: shadowed copies, missing extras, and names spelt otherwise."""

import json
import sys

import pytest

import opcore
from harness import run_python
from opcore.cli._list import main as list_command
from opcore.cli._main import main as opcore_command
from opcore.testing import run_op
from plugin_site import Site


@pytest.mark.parametrize("entry_points", ["acme = new_ops", ""])
def test_a_distribution_hides_its_copy_later_on_the_path(site, tmp_path, entry_points):
    older = Site(tmp_path / "older")
    sys.path.append(str(older.folder))
    older.module("old_ops", "Warp", "Dropped")
    older.distribution("Acme.Ops", "acme = old_ops", version="1.0")
    site.module("new_ops", "Warp")
    site.distribution("acme-ops", entry_points, version="2.0")
    assert not opcore.IsOperator("Dropped")
    assert (site.imports, older.imports) == (["new_ops"] if entry_points else [], [])


@pytest.mark.parametrize("module", ["acme", "acme.gone"])
def test_a_load_error_gives_the_file_that_was_found(site, capsys, module):
    path = site.module("acme.__init__", code="1 / 0" * (module == "acme"))
    site.distribution("acme", f"acme = {module}")
    opcore.RefreshRegisteredOperators()
    assert f"found at {path}" in str(*site.errors)
    list_command(["--library", "acme", "--json"])
    assert json.loads(capsys.readouterr().out)["libraries"][0]["file"] == str(path)


@pytest.mark.parametrize("spelling", ["ACME", "Acme_Ops", "[a-c]cme"])
def test_a_library_is_disabled_in_any_spelling(site, monkeypatch, spelling):
    monkeypatch.setenv("OPCORE_DISABLE_LIBRARIES", spelling)
    site.install("acme", "Warp")
    assert not opcore.IsOperator("Warp")


@pytest.mark.parametrize("variable", ["OPCORE_DISABLE_LIBRARIES", "OPCORE_ALLOW_LIBRARIES"])
def test_a_listed_name_that_matches_nothing_warns_once(site, monkeypatch, variable):
    monkeypatch.setenv(variable, "registered, queus")
    site.module("registered", "Warp")
    opcore.RegisterOpsLibrary("registered")
    with pytest.warns(opcore.OpcoreWarning, match=f"{variable} lists 'queus'.*'queues'") as caught:
        opcore.IsOperator("Warp")
    opcore.IsOperator("Warp")
    assert len(caught) == 1


def test_the_letter_case_of_a_device_does_not_count(opcore_registry, capsys):
    @opcore.hookimpl
    def opcore_devices():
        return {"FPGA": backend}

    backend = type("Backend", (), {"device_type": 77})()
    opcore_registry.add(opcore_devices)
    assert opcore_registry.get("device", "fpga") is backend
    assert opcore_registry.kernel("Relu", "CPU") is opcore_registry.kernel("Relu")
    assert list_command(["Relu", "--device", "CPU", "--library", "Activations"]) == 0
    assert "Relu(" in capsys.readouterr().out


@pytest.mark.parametrize(("module", "source"), [("ops", "~/ops.py"), ("__init__", "~")])
def test_a_path_may_start_at_the_home_folder(site, tmp_path, monkeypatch, module, source):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    site.module(module, "Warp", folder=tmp_path / "home")
    opcore.RegisterOpsLibrary(source)
    assert run_op("Warp", []) == [module.encode()]


def test_a_library_of_the_wrong_type_is_refused(opcore_registry):
    with pytest.raises(TypeError, match="a name, a path or a module, not a list"):
        opcore.RegisterOpsLibrary(["acme"])


@pytest.mark.parametrize(("is_declared", "status"), [(True, 0), (False, 1)])
def test_manifest_goes_on_past_a_library_that_lacks_its_extra(site, capsys, is_declared, status):
    requires = {"heavy": "Install acme[fast]."}
    site.module("fast", "Fast", code="import heavy", manifest=is_declared, requires=requires)
    plain = site.module("plain", "Plain")
    site.distribution("acme", "fast = fast\nplain = plain")
    assert opcore_command(["manifest", "--distribution", "acme"]) == status
    assert plain.with_suffix(".opcore.json").exists()
    assert ("Install acme[fast]" if is_declared else "'heavy'") in capsys.readouterr().err


def test_an_unknown_operator_imports_no_heavy_library():
    script = """
        import contextlib, sys, opcore
        for name in ("name", "shape", "cuda", "NCHW", "TORCH", "Reul", "GlobalLpPool", "Gemm"):
            with contextlib.suppress(opcore.UnknownOperatorError):
                opcore.default_registry().kernel(name)
        print(sorted({"torch", "numba", "onnx"} & set(sys.modules)))
    """
    assert run_python(script) == "[]"


def test_a_stale_manifest_is_named_though_its_library_has_requirements(site):
    code = "@opcore.op('New')\ndef new(): pass"
    site.install("acme", "Old", code=code, manifest=True, requires={"json": ""})
    with pytest.raises(opcore.UnknownOperatorError, match="manifest is stale"):
        run_op("New", [])
