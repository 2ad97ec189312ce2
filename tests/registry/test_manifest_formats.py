"""Every release reads the manifests in `manifests/`. Never write them again: add a new one."""

import json
import shutil
from pathlib import Path

import pytest

import opcore
from opcore.cli._main import main as opcore_command

SAMPLES = Path(__file__).parent / "manifests"


def install_sample(site, name):
    site.distribution(name, f"{name} = {name}")
    shutil.copy(SAMPLES / f"{name}.py", site.folder)
    return Path(shutil.copy(SAMPLES / f"{name}.opcore.json", site.folder))


@pytest.mark.parametrize(
    ("name", "domain", "kind", "thing"),
    [("version_1", "", "net type", "wide"), ("version_2", "acme", "pass", "squash")],
)
def test_a_sample_answers_without_an_import_and_then_loads(site, name, domain, kind, thing):
    install_sample(site, name)
    registry = opcore.default_registry()
    assert registry.is_operator("Warp", domain=domain)
    assert thing in registry.names(kind)
    assert name not in registry.imported_libraries()
    assert registry.kernel("Warp", domain=domain).domain == domain
    assert (name in registry.imported_libraries(), site.errors) == (True, [])


@pytest.mark.parametrize("name", ["version_1", "version_2"])
def test_a_sample_passes_the_check_and_would_be_written_just_so(site, name):
    path = install_sample(site, name)
    assert opcore_command(["manifest", "--check", name]) == 0
    path.unlink()
    assert opcore_command(["manifest", name]) == 0
    assert path.read_text() == (SAMPLES / path.name).read_text()


@pytest.mark.parametrize(
    ("option", "number"), [("elementwise=True", 1), ("domain='acme'", 2), ("version=3", 2)]
)
def test_format_2_is_written_only_when_an_entry_needs_it(site, option, number):
    path = site.module("acme", code=f"warp = opcore.op('Warp', {option})(lambda x: x)")
    assert opcore_command(["manifest", "acme"]) == 0
    assert json.loads(path.with_suffix(".opcore.json").read_text())["format"] == number


def test_a_later_format_is_refused_by_its_number(site):
    path = install_sample(site, "version_2")
    path.write_text(path.read_text().replace('"format": 2', '"format": 3'))
    with pytest.raises(opcore.LibraryLoadError, match="its format is 3; this opcore reads 1 and 2"):
        opcore.InitOpsLibrary("version_2")
