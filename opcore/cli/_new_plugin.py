"""`opcore new-plugin`: write a package of operators to start from."""

import argparse
import keyword
import re
import sys
from importlib import resources
from pathlib import Path
from string import Template
from types import SimpleNamespace

from opcore._errors import OpcoreError
from opcore.cli._shell import user_path
from opcore.registry._contents import collect
from opcore.registry._manifest import manifest_path
from opcore.registry._sources import module_source

HELP = "write a package of operators that installs, and whose tests pass, as it is"
EXAMPLES = "opcore new-plugin acme-ops"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", type=user_path, metavar="NAME", help="the new folder, and the package's name"
    )


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.name
    module = re.sub(r"[-_.]+", "_", folder.name).lower()
    if not re.fullmatch(r"[a-z]\w*(?<!_)", module, re.ASCII):
        raise OpcoreError(
            f"{folder.name!r} cannot name a package",
            hint="Use letters, digits and hyphens, and begin with a letter.",
        )
    if keyword.iskeyword(module):
        raise OpcoreError(f"{module!r} cannot name a package, because it is a keyword of Python")
    if module in (*sys.stdlib_module_names, "tests") or module_source(module).file:
        raise OpcoreError(f"there is a module named {module!r} already; choose another name")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise OpcoreError(f"{str(folder)!r} exists already, and nothing is overwritten")
    operator = module.title().replace("_", "") + "Times"
    names = {"distribution": folder.name, "module": module, "operator": operator}
    library = folder / module / "__init__.py"
    targets = {
        "pyproject.toml": folder / "pyproject.toml",
        "README.md": folder / "README.md",
        "library.py": library,
        "test.py": folder / "tests" / f"test_{module}.py",
    }
    for template, target in targets.items():
        text = resources.files("opcore.cli").joinpath("template", f"{template}.txt").read_text()
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(Template(text).substitute(names))
    # Run rather than imported, which would leave a __pycache__ in the new package.
    namespace = SimpleNamespace()
    exec(library.read_text(), vars(namespace))
    manifest_path(library).write_text(collect(namespace).manifest.text())
    print(f'Wrote {folder}. Next:\n  cd {folder}\n  pip install -e ".[test]"\n  pytest')
    return 0
