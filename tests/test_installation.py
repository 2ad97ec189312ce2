"""The packages, installed with pip into clean environments that have no network."""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from harness import net_of

ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.timeout(300)


def run(*command, **options):
    ended = subprocess.run(command, capture_output=True, text=True, **options)
    return ended.returncode, ended.stdout + ended.stderr


def succeed(*command, **options):
    status, printed = run(*command, **options)
    assert status == 0, printed
    return printed


def link_requirements(requirements, site):
    """Stand in for downloading: link what is installed here, with all that it requires."""
    for requirement in requirements:
        installed = importlib.metadata.distribution(requirement.name)
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(installed.locate_file(top))
        link_requirements(required_by(requirement.name, requirement.extras), site)


def required_by(name, extras=()):
    requirements = map(Requirement, importlib.metadata.requires(name) or ())
    settings = [{"extra": extra} for extra in ("", *extras)]
    return [r for r in requirements if not r.marker or any(map(r.marker.evaluate, settings))]


def environment(home, *more):
    venv.create(home, symlinks=True)
    site = next(home.glob("lib/*/site-packages"))
    link_requirements([*required_by("opcore"), *map(Requirement, more)], site)
    return home


def install(home, *arguments):
    pip = [sys.executable, "-m", "pip", "--python", home / "bin" / "python"]
    succeed(*pip, "install", "--no-index", "--no-compile", *arguments)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """The `bin` folder of the environment, beside the folder of a new plugin that it has too."""
    home = environment(tmp_path_factory.mktemp("clean"), "pytest", "pyopencl")
    succeed(sys.executable, "-m", "opcore", "new-plugin", home / "acme-ops")
    for project in (ROOT, *ROOT.glob("plugins/opcore-*"), home / "acme-ops"):
        succeed(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home, cwd=project)
    install(home, *home.glob("*.whl"))
    return home / "bin"


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    succeed(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", folder, cwd=ROOT)
    return next(folder.iterdir())


def git_url_of(sdist, folder):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    succeed("tar", "-xf", sdist, "-C", folder, "--strip-components=1")
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        succeed(*git, *command)
    # Older versions of pip refuse a URL without a host.
    return f"git+file://localhost{folder}"


def test_the_wheel_has_manifests_types_and_the_licence_but_no_tests(clean):
    names = zipfile.ZipFile(next(clean.parent.glob("opcore-*.whl"))).namelist()
    packages = {name.partition("/")[0] for name in names if ".dist-info/" not in name}
    assert packages == {"opcore", *(each.name for each in ROOT.glob("plugins/opcore_*"))}
    assert {f"{package}/py.typed" for package in packages} <= set(names)
    manifests = ROOT.glob("plugins/opcore_*/**/*opcore.json")
    assert "opcore/models/caffe2_files.opcore.json" in names
    assert {name for name in names if re.match(r"opcore_.*opcore\.json", name)} == {
        each.relative_to(ROOT / "plugins").as_posix() for each in manifests
    }
    assert any(name.endswith("/licenses/LICENSE") for name in names)
    assert not any("tests" in name.split("/") for name in names)


@pytest.mark.parametrize("source", ["sdist", "git"])
def test_with_extras_the_example_model_runs_outside_the_checkout(source, sdist, tmp_path):
    (repository := tmp_path / "repository").mkdir()
    url = sdist.as_uri() if source == "sdist" else git_url_of(sdist, repository)
    home = environment(tmp_path / "home", "hatchling", "torch", "array-api-compat")
    install(home, "--no-build-isolation", f"opcore[torch] @ {url}")
    assert "torch-convolution" in succeed(home / "bin" / "opcore-list", cwd=home)
    shutil.copy(ROOT / "examples" / "shapes.py", home)
    assert "seen as level" in succeed(home / "bin" / "python", "shapes.py", cwd=home)


def test_the_opencl_wheel_has_its_kernels_source_and_fresh_manifests(clean):
    names = zipfile.ZipFile(next(clean.parent.glob("opcore_opencl-*.whl"))).namelist()
    assert "opcore_opencl/kernels.cl" in names
    succeed(clean / "opcore", "manifest", "--check", "--distribution", "opcore-opencl", cwd=clean)
    assert "Conv" in succeed(clean / "opcore-list", "--device", "opencl", cwd=clean)


def test_the_example_plugin_passes_its_tests(clean):
    project = ROOT / "plugins" / "opcore-example"
    assert " passed" in succeed(
        clean / "python", "-P", "-m", "pytest", "-p", "no:cacheprovider", cwd=project
    )


def test_the_example_plugins_manifests_are_up_to_date(clean):
    assert (
        succeed(
            clean / "opcore", "manifest", "--check", "--distribution", "opcore-example", cwd=clean
        )
        == ""
    )


def test_a_new_plugin_installs_and_runs(clean, tmp_path):
    (tmp_path / "net").write_text(str(net_of("AcmeOpsTimes x -> y", "Relu y -> z")))
    printed = succeed(clean / "opcore", "run", "net", "--random-input", "x=2x5", cwd=tmp_path)
    assert printed.splitlines()[1].split()[:3] == ["z", "float32", "2x5"]


def test_without_torch_its_operators_are_listed_and_say_what_to_install(clean, tmp_path):
    assert "Conv(" in succeed(clean / "opcore-list", "Conv")
    assert "unavailable" in succeed(clean / "opcore-list", "--check", "--library", "opcore_torch*")
    (tmp_path / "net").write_text(str(net_of("Conv x w -> y")))
    status, printed = run(clean / "opcore", "run", "net", cwd=tmp_path)
    assert status == 1
    assert "needs torch" in printed
    assert "[torch]" in printed
    assert "needs torch" in succeed(clean / "opcore", "inspect", "net", cwd=tmp_path)


def test_the_tutorial_works_as_written_and_prints_what_it_shows(clean, tmp_path):
    """But for its first block, since the environment is made here, without a network."""
    text = (ROOT / "docs" / "tutorial.md").read_text()
    first, *blocks = re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert "-m venv" in first[1]
    script = f'pip() {{ "{sys.executable}" -m pip --python "$VIRTUAL_ENV" "$@" $OFFLINE; }}\n'
    for language, code in blocks:
        if language == "python":
            script += f"cat > {code.split()[1]} <<'END'\n{code}END\n"
        elif language == "sh":
            script += code
    home = environment(tmp_path / "home", "aiohttp", "hatchling", "pytest")
    settings = {
        "OFFLINE": "--no-index --no-build-isolation --no-compile",
        "OPCORE": str(next(clean.parent.glob("opcore-*.whl"))),
        "PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "VIRTUAL_ENV": str(home),
    }
    (folder := tmp_path / "empty").mkdir()
    printed = succeed("bash", "-ec", script, cwd=folder, env=os.environ | settings)
    (shown,) = (code for language, code in blocks if language == "text")
    assert shown in printed
