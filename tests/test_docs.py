"""The manual's examples and the example programs run."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
# The tutorial installs a package, so test_installation.py runs it.
EXAMPLE_PAGES = [page for page in PAGES if page.name != "tutorial.md"]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in EXAMPLE_PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_the_python_blocks_of_a_page_run_in_order(page, tmp_path):
    """A block that begins with `# name.py` is saved as that file instead."""
    script = ""
    for block in BLOCK.findall(page.read_text()):
        if name := re.match(r"# (\w+\.py)\b", block):
            (tmp_path / name[1]).write_text(block)
        else:
            script += block
    (tmp_path / "page.py").write_text(script)
    ended = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md"])
def test_the_commands_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    """Those that install are left to CI's own script and to test_installation.py."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    commands = re.findall(r"^(?:opcore|python examples/).*", "".join(blocks), re.MULTILINE)
    assert len(commands) > 2
    for command in commands:
        subprocess.run(shlex.split(command, comments=True), cwd=tmp_path, check=True)


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"`[^`]*`", "", prose_of(page))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"^\| \[.*\]\((.*)\)", (ROOT / "README.md").read_text(), re.MULTILINE))
    assert listed == {str(page.relative_to(ROOT)) for page in PAGES} - {"README.md"}


def test_the_example_model_recognises_each_line():
    printed = subprocess.check_output([sys.executable, ROOT / "examples" / "shapes.py"], text=True)
    pairs = re.findall(r"the (\w+) line is seen as (\w+)", printed)
    assert len(pairs) == 4
    assert all(drawn == seen for drawn, seen in pairs)
