"""The tools that build the manual's site. CI builds the whole site, so these build small ones."""

import re
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
# MyST uses parts of Sphinx that a later version will remove.
pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")


@pytest.fixture(autouse=True)
def tools(monkeypatch):
    monkeypatch.syspath_prepend(TESTS.parent / "tools")


@pytest.mark.parametrize(
    ("link", "status"), [("a.md#a-part", 0), ("..", 0), ("a.md#no-part", 1), ("absent.md", 1)]
)
def test_only_a_broken_link_or_anchor_fails_the_build(link, status, tmp_path):
    from build_manual import build

    (tmp_path / "docs").mkdir()
    (tmp_path / "README.md").write_text("# Top\n\n| Page |\n|---|\n| [A](docs/a.md) |\n")
    (tmp_path / "docs" / "a.md").write_text(f"# A\n\n## A part\n\nSee [this]({link}).\n")
    assert build(tmp_path, {}) == status


def test_the_reference_has_exactly_the_public_names():
    import api_reference
    import public_api

    found, module, owner = set(), "", ""
    pages = api_reference.pages()
    hooks = re.findall(r"\{py:function\} (\w+)", pages.pop("hooks"))
    for kind, name in re.findall(r"\{py:(\w+)\} ([\w.]+)", "".join(pages.values())):
        if kind == "module":
            module = name
            found.add(module)
        elif kind in ("method", "attribute"):
            found.add(f"{owner}.{name}")
        else:
            found.add(owner := f"{module}.{name}")
    lines = list(public_api.lines())
    names = {re.match(r"[\w.]+", line)[0] for line in lines if re.match(r"opcore\w*\.", line)}
    modules = {each.__name__ for each in public_api.public_modules()}
    # A constructor is shown as its class's signature.
    assert found - modules == {name for name in names - modules if not name.endswith(".__init__")}
    assert hooks == [line.split()[1] for line in lines if line.startswith("hook ")]


def test_the_reference_explains_fields_from_their_comments():
    import api_reference

    entry = api_reference.pages()["opcore"].partition("{py:class} TensorType(")[2]
    assert re.search(r"attribute\} shape\n:type: tuple\[int, \.\.\.\]\n\nThe size of each", entry)
