"""The model format "pt2": programs from torch.export, as files or as objects."""

import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import opcore
from opcore_torch._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_torch._thread_state import isolate
from opcore_torch.export._archive import read_archive, read_program
from opcore_torch.export._program import to_contents

# The name of a zip file's first member. Those of torch.save and of NumPy have other names.
_MAGIC = (
    rb"PK\x03\x04.{26}(?:[^/\x00]*/(?:data/(?:weights|constants|aotinductor)/|models/|"
    rb"archive_format)|serialized_exported_program\.json)"
)
# What JSON of the wrong form leads to, wherever it is read.
_MALFORMED = (LookupError, TypeError, AttributeError, ArithmeticError, SyntaxError, RecursionError)


def _read(source: Any, workspace: opcore.Workspace) -> opcore.ModelContents:
    is_file = isinstance(source, Path)
    name = os.fsencode(source.stem).decode(errors="replace") if is_file else "exported"
    try:
        document, tensors = read_archive(source) if is_file else read_program(source)
        return to_contents(name, document, tensors, workspace.registry)
    except (ValueError, NotImplementedError, MemoryError) as error:
        cause = str(error)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        cause = f"it is cut short or damaged ({error})"
    except _MALFORMED as error:
        cause = f"its description is damaged ({type(error).__name__}: {error})"
    shown = repr(str(source)) if is_file else "the ExportedProgram"
    raise opcore.FileFormatError(f"{shown} is not a usable torch.export program: {cause[:400]}")


@opcore.hookimpl
def opcore_model_formats() -> dict[str, opcore.ModelFormat]:
    return {"pt2": opcore.ModelFormat(isolate(_read), _MAGIC, classes=["torch.ExportedProgram"])}
