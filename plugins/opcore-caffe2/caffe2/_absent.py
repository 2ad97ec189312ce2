"""Telling the parts of Caffe2 that this package lacks from names that never existed.

`_absent.json` has the names of Caffe2's modules, and those of their members that are not here.
"""

import dis
import importlib.util
import json
from functools import cache
from importlib.resources import files
from types import FrameType, ModuleType
from typing import Any

_SEE = "The coverage table in opcore's docs/caffe2.md lists what it has."
# Programs reach these through modules that merely import them, as in `workspace.caffe2_pb2.CUDA`.
_IMPORTED = {
    "C": "caffe2.python._import_c_extension",
    "caffe2_pb2": "caffe2.proto.caffe2_pb2",
    "np": "numpy",
}


@cache
def _caffe2() -> dict[str, Any]:
    names: dict[str, Any] = json.loads(files("caffe2").joinpath("_absent.json").read_bytes())
    return names


def refuse_module(name: str) -> None:
    """Returns if Caffe2 has no such module either, which leaves the error to Python."""
    if name in _caffe2()["modules"]:
        # With `name` set, `from package import module` would replace this error by its own.
        raise ModuleNotFoundError(
            f"No module named {name!r}: it is Caffe2's, and opcore does not provide it. {_SEE}"
        )


def missing_attribute(
    module: str, name: str, unknown: AttributeError, caller: FrameType
) -> ModuleType:
    """The module that Caffe2's `module` imports under this name. Otherwise this raises."""
    if name not in _caffe2()["members"].get(module, ()):
        raise unknown
    if name in _IMPORTED or importlib.util.find_spec(f"caffe2.python.{name}"):
        return importlib.import_module(_IMPORTED.get(name, f"caffe2.python.{name}"))
    # `from module import name` would replace an AttributeError by an error of its own.
    is_import = dis.opname[caller.f_code.co_code[caller.f_lasti]] == "IMPORT_FROM"
    message = f"{module}.{name} is Caffe2's, and opcore does not provide it. {_SEE}"
    raise ImportError(message) if is_import else _NotProvided(message)


class _NotProvided(AttributeError):
    """Python would follow the message with a similar name, as if this one were misspelt."""

    def __init__(self, message: str) -> None:
        super().__init__(message, name=None, obj=self)
