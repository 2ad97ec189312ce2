"""Libraries in zip archives, without sources, without metadata, and frozen by PyInstaller."""

import compileall
import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import opcore
from harness import PATIENCE
from opcore._pyinstaller import hook_folders
from opcore._pyinstaller._needs import data_in, modules_in, needs_of_libraries
from opcore.testing import run_op


def packed(folder, form):
    """The entry of `sys.path` that holds the folder's modules in that form."""
    if "compiled" in form:
        assert compileall.compile_dir(folder, legacy=True, quiet=1)
        for source in list(folder.rglob("*.py")):
            source.unlink()
    return Path(shutil.make_archive(str(folder), "zip", folder)) if "zip" in form else folder


@pytest.fixture
def bundle(site, tmp_path):
    """A folder that is not on the path yet, with an installed plugin and a plain module."""
    folder = tmp_path / "app"
    site.module("acme.__init__", folder=folder)
    site.module("acme.inner.__init__", "Inner", manifest=True, folder=folder)
    site.module("acme.leaf", "Leaf", manifest=True, folder=folder)
    site.module("flat", "Flat", manifest=True, folder=folder)
    site.module("loose", "Loose", folder=folder)
    (folder / "acme/leaf.absent.json").write_text('{"It was retired.": ["Twig"]}')
    entry_points = "inner = acme.inner\nleaf = acme.leaf\nflat = flat"
    shutil.move(site.distribution("acme", entry_points), folder)
    return folder


@pytest.mark.parametrize("form", ["zip", "compiled", "compiled zip"])
def test_a_bundled_plugin_stays_lazy(site, bundle, form):
    sys.path.insert(0, str(packed(bundle, form)))
    assert all(map(opcore.IsOperator, ["Inner", "Leaf", "Flat"]))
    with pytest.raises(opcore.UnknownOperatorError, match="It was retired"):
        run_op("Twig", [])
    assert site.imports == []
    assert run_op("Leaf", []) == [b"acme.leaf"]
    assert (site.imports, site.errors) == (["acme.__init__", "acme.leaf"], [])


@pytest.mark.parametrize("form", ["zip", "compiled", "compiled zip"])
def test_a_bundled_module_may_be_registered_by_its_path(site, bundle, form):
    sys.path.insert(0, str(root := packed(bundle, form)))
    opcore.RegisterOpsLibrary(root / "loose.py")
    assert run_op("Loose", []) == [b"loose"]


def test_a_frozen_module_is_known_by_its_manifest_alone(site, bundle):
    (bundle / "acme/leaf.py").unlink()
    sys.path.insert(0, str(bundle))
    assert (opcore.IsOperator("Leaf"), site.imports) == (True, [])


@pytest.mark.parametrize("form", ["folder", "zip"])
def test_without_metadata_manifests_show_the_libraries(site, bundle, form):
    shutil.rmtree(bundle / "acme-1.2.dist-info")
    unwanted = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(opcore.__file__).parent, bundle / "opcore", ignore=unwanted)
    (bundle / "__main__.py").write_text(
        "import importlib_metadata, opcore\n"
        "importlib_metadata.distributions = lambda **_: []\n"
        "print(opcore.default_registry().names(), opcore.default_registry().kernel('Flat')())\n"
        "opcore.default_registry().kernel('Relu')\n"
    )
    command = [sys.executable, packed(bundle, form)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=10 * PATIENCE)
    assert ended.stdout.strip() == "['Flat', 'Inner', 'Leaf'] b'flat'"
    assert "entry points were not found" in ended.stderr
    assert site.imports == ["flat"]


def test_the_pyinstaller_hook_takes_each_plugin_without_importing_it(site, bundle):
    site.module("acme.inner.helper", folder=bundle)
    site.module("acme.unrelated", folder=bundle)
    sys.path.insert(0, str(bundle))
    modules, data, distributions = needs_of_libraries()
    assert {"acme.inner.helper", "acme.leaf", "flat", "opcore.runtime"} <= set(modules)
    assert {"opcore_numpy.activations", "opcore_jit._program"} <= set(modules)
    assert not {"acme.unrelated", "loose", "opcore.testing.fixtures"} & set(modules)
    places = {Path(folder, Path(file).name).as_posix() for file, folder in data}
    assert {"flat.opcore.json", "acme/inner/__init__.opcore.json", "acme/leaf.absent.json"} < places
    assert {"acme", "opcore"} <= set(distributions)
    assert site.imports == []
    assert Path(*hook_folders(), "hook-opcore.py").exists()


def test_the_pyinstaller_hook_takes_the_caffe2_package_whole():
    if importlib.util.find_spec("caffe2") is None:
        pytest.skip("opcore-caffe2 is not installed")
    assert "caffe2.python._import_c_extension" in modules_in("caffe2")
    assert ("_absent.json", "caffe2") in [(Path(file).name, to) for file, to in data_in("caffe2")]
