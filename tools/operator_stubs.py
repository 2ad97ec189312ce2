"""Write the stub from which editors and mypy know opcore's own operators; --check only compares.

It reads the manifests, so run `opcore manifest` first.
"""

import json
import keyword
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

import opcore

STUB = Path(__file__).resolve().parent.parent / "opcore" / "frontend" / "_operator_stubs.pyi"
HEAD = """# tools/operator_stubs.py writes this file. Only type checkers and editors read it.
# ruff: noqa
# fmt: off
from collections.abc import Iterable
from os import PathLike
from typing import Any, Protocol, TypeAlias, overload

import numpy as np
from google.protobuf.message import Message

from opcore.proto import NetDef, TensorProto

class _Blob(Protocol):
    def GetUnscopedName(self) -> str: ...

class _Builder(Protocol):
    def Proto(self) -> Any: ...

Int: TypeAlias = int | np.integer[Any] | np.bool_
Bool: TypeAlias = bool | Int
Float: TypeAlias = float | np.floating[Any] | Int
Text: TypeAlias = str | bytes | PathLike[str] | _Blob | Message | _Builder
InnerNet: TypeAlias = NetDef | _Builder

class OperatorMethods:
"""
# A checker holds each value of an unpacked dict against every argument, and so would refuse
# `net.Conv(x, **settings)`. Only such a call can fill this overload's required keyword.
UNPACKED = "self, /, *blobs: Any, unpacked_dict: object, **arguments: Any"
# Each takes all that `make_argument` stores as that type.
ITEM_TYPES = {
    "int": "Int",
    "bool": "Bool",
    "float": "Float",
    "str": "Text",
    "bytes": "Text",
    "NetDef": "InnerNet",
    "TensorProto": "TensorProto",
}


def annotation(listed: str) -> str:
    """The Python type for a type as a manifest words it, such as `list[int]` or `'a'|'b'`."""
    is_list = listed.startswith("list[")
    item = listed.removeprefix("list[").removesuffix("]")
    # A Literal would refuse a program that keeps the choice in a variable.
    if item.startswith("'"):
        item = "str"
    elif item.lstrip("-")[0].isdigit():
        item = "int"
    if (python := ITEM_TYPES.get(item)) is None:
        return "Any"
    return f"Iterable[{python}] | {python} | None" if is_list else f"{python} | None"


def method(op: dict[str, Any]) -> str:
    """All arguments are optional, since `arg=` can give them, and an engine may take others."""
    arguments = [
        f"{name}: {annotation(listed)} = ..."
        for name, listed in re.findall(r"(?:\(|, )(\w+): ([^ ,)]+)", op["signature"])
        if not keyword.iskeyword(name) and name not in ("self", "inputs", "outputs", "arguments")
    ]
    blobs = ["self", "/", "inputs: Any = ...", "outputs: Any = ..."]
    parameters = ", ".join([*blobs, *["*"] * bool(arguments), *arguments, "**arguments: Any"])
    text = f"{op['signature']}\n\n{op['help']}".strip().replace("\\", "\\\\").replace('"', '\\"')
    docstring = textwrap.indent(f'"""{text}"""', " " * 8)
    typed = f"    def {op['name']}({parameters}) -> Any:\n{docstring}\n"
    untyped = f"    def {op['name']}({UNPACKED}) -> Any: ...\n"
    return f"    @overload\n{typed}    @overload\n{untyped}" if arguments else typed


def stub() -> str:
    script = "from opcore.cli._list import main; main(['--json', '--library', 'opcore'])"
    listing = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    # The others are of another domain, or have a method of their own, as `Python` has.
    operators = [
        op
        for op in listing["operators"]
        if not op.get("domain") and op["name"].isidentifier() and op["name"] not in dir(opcore.Net)
    ]
    return HEAD + "".join(map(method, operators))


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        STUB.write_text(stub(), encoding="utf-8")
    elif STUB.read_text(encoding="utf-8") != stub():
        sys.exit(f"{STUB.name} is stale; run tools/operator_stubs.py")
