"""The format "npz": weights as `numpy.savez` and `numpy.savez_compressed` write them."""

import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import opcore

# A zip file whose first member is an array, or one with no members.
_MAGIC = rb"PK\x03\x04.{26}[^\x00]*?\.npy|PK\x05\x06"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, tokenize.TokenError)


def _read(path: Path, workspace: opcore.Workspace) -> opcore.ModelContents:
    weights, place = {}, ""
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                name = member.removesuffix(".npy")
                place = f"array {name!r}: "
                with archive.open(member) as file:
                    weights[name] = _as_blob(np.lib.format.read_array(file, allow_pickle=False))
                    # The checksum is compared only at the end of a member.
                    if file.read(1):
                        raise ValueError("it has more data than its shape holds")
        return opcore.ModelContents(weights=weights)
    except _DAMAGE as error:
        cause = f"it is cut short or damaged ({error})"
    except (ValueError, MemoryError) as error:
        cause = str(error)
    raise opcore.FileFormatError(f"{str(path)!r} is not a usable npz file: {place}{cause}")


def _as_blob(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind == "V":
        raise ValueError(
            f"its dtype {array.dtype} is no kind of number or text. "
            "NumPy saves bfloat16 and float8 so; use safetensors for those"
        )
    if array.dtype.kind == "U":
        array = np.char.encode(array, "utf-8", "surrogateescape")
    dtype = object if array.dtype.kind == "S" else array.dtype.newbyteorder("=")
    return np.asarray(array, dtype, order="C")


@opcore.hookimpl
def opcore_model_formats() -> dict[str, opcore.ModelFormat]:
    return {"npz": opcore.ModelFormat(_read, _MAGIC, weights_only=True)}
