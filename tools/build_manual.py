"""Build the manual as a site in build/manual. Any warning, such as a broken link, fails the build.

    python tools/in_venv.py tools/build_manual.py

The README is the site's first page, and its tables of pages give the menu. The API reference is
written to docs/api first. Git ignores both folders.
"""

import re
import shutil
import sys
from pathlib import Path

import api_reference
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

ROOT = Path(__file__).resolve().parents[1]
SETTINGS = {
    "project": "opcore",
    "extensions": ["myst_parser"],
    "root_doc": "README",
    "include_patterns": ["README.md", "CONTRIBUTING.md", "docs/**.md"],
    "exclude_patterns": [".*", "build"],
    "myst_heading_anchors": 4,
    "smartquotes": False,
    "add_module_names": False,
    "maximum_signature_line_length": 100,
    "toc_object_entries_show_parents": "hide",
    "html_theme": "furo",
    "html_title": "opcore",
    "html_copy_source": False,
    "html_show_copyright": False,
}


def menu(readme: str) -> str:
    """A part of the menu for each heading of the README that has a table of pages under it."""
    parts = ""
    for section in re.split(r"^#+ ", readme, flags=re.MULTILINE)[1:]:
        if pages := re.findall(r"^\| \[.*?\]\((.*?)\.md\)", section, re.MULTILINE):
            parts += toctree(f":hidden:\n:caption: {section.splitlines()[0]}", pages)
    return parts


def toctree(options: str, pages: list[str]) -> str:
    return "\n".join(["", "```{toctree}", options, "", *pages, "```", ""])


def build(root: Path, reference: dict[str, str]) -> int:
    """Build the pages under `root`, with these pages of the reference. Returns the exit status."""
    site, generated = root / "build" / "manual", root / "docs" / "api"
    for folder in (site, generated):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    for name, text in reference.items():
        (generated / f"{name}.md").write_text(text, encoding="utf-8")

    def adapt(app: Sphinx, page: str, source: list[str]) -> None:
        """Add what only the site needs, so that the files stay plain Markdown."""
        # A site cannot show a folder of the repository, so a link to one keeps only its text.
        source[0] = re.sub(
            r"\[([^]]*)\]\(([\w./-]+)\)",
            lambda link: link[1] if ((root / page).parent / link[2]).is_dir() else link[0],
            source[0],
        )
        if page == "README":
            source[0] += menu(source[0])
        if page == "docs/reference":
            source[0] += toctree(":titlesonly:", [f"api/{name}" for name in reference])

    with docutils_namespace():
        app = Sphinx(
            root, None, site, site / ".doctrees", "html", SETTINGS, None, warningiserror=True
        )
        app.connect("source-read", adapt)
        app.build()
    shutil.copy(site / "README.html", site / "index.html")
    return app.statuscode


if __name__ == "__main__":
    if build(ROOT, api_reference.pages()):
        sys.exit("The manual has the faults that are listed above.")
    print(f"Open {ROOT / 'build' / 'manual' / 'index.html'}")
