import ast
import subprocess
import sys
from pathlib import Path

import opcore
from opcore._api import MODULE_BY_NAME


def test_type_checkers_see_the_same_names_from_the_same_modules_as_programs():
    stub = ast.parse(Path(opcore.__file__).with_suffix(".pyi").read_text())
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    # A stub exports only what it imports with `as`.
    exported = {alias.asname: node.module for node in imports for alias in node.names}
    assert exported == MODULE_BY_NAME


def test_a_star_import_and_dir_give_every_public_name():
    namespace = {}
    exec("from opcore import *", namespace)
    assert set(namespace) - {"__builtins__"} == set(MODULE_BY_NAME)
    assert set(dir(opcore)) == {*MODULE_BY_NAME, "__version__"}


def test_importing_opcore_imports_nothing_else_and_a_name_leaves_the_collector_alone():
    script = """
import gc, sys
before = set(sys.modules)
import opcore
assert set(sys.modules) - before == {"opcore"}
gc.disable = gc.enable = None
opcore.op
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
