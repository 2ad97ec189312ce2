"""The arrays that `opcore run` gives to a model, and the file that it saves results in."""

import os
import re
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import opcore
from opcore.cli._shell import warn

_NOT_ARRAYS = (ValueError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error)


def name_and_path(argument: str) -> tuple[str, str]:
    """From FILE or NAME=FILE, where either part may hold an equals sign."""
    splits = [(argument[: m.start()], argument[m.end() :]) for m in re.finditer("=", argument)]
    readings = [(name, os.path.expanduser(path)) for name, path in [("", argument), *splits]]
    return next((r for r in readings if os.path.exists(r[1])), readings[bool(splits)])


def read_inputs(argument: str, model: opcore.Model) -> dict[str, Any]:
    name, path = name_and_path(argument)
    arrays = _read_arrays(path)
    if name in arrays and name:
        return {name: arrays[name]}
    known = {key: array for key, array in arrays.items() if key in model.feedable}
    if known and not name:
        if others := [key for key in arrays if key not in known]:
            warn(f"the net does not read {', '.join(map(repr, others))} of {path!r}")
        return known
    names = [name] if name else model.inputs
    if len(arrays) == 1 == len(names):
        return dict(zip(names, arrays.values(), strict=True))
    held = "one array" if "" in arrays else ", ".join(map(repr, arrays)) or "nothing"
    raise opcore.OpcoreError(
        f"{path!r} holds {held}, where {listed(names)} is needed",
        hint="" if name else which_hint(model, "--input NAME=FILE"),
    )


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:8])) or "nothing"


def which_hint(model: opcore.Model, form: str) -> str:
    return model.weights_hint(model.inputs) or f"Say which is meant, as in {form}."


def _read_arrays(path: str) -> dict[str, Any]:
    """The array of a .npy file has the name ""."""
    try:
        with open(path, "rb") as file:
            if file.peek(6).startswith(np.lib.format.MAGIC_PREFIX):
                return {"": np.lib.format.read_array(file, allow_pickle=False)}
            if not file.peek(2).startswith(b"PK"):
                raise ValueError("it was not written by numpy.save or numpy.savez")
            with zipfile.ZipFile(file) as archive:
                return {
                    name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
                    for name in archive.namelist()
                }
    except OSError as error:
        raise opcore.FileFormatError(f"cannot read {path!r}: {error.strerror or error}") from error
    except _NOT_ARRAYS as error:
        raise opcore.FileFormatError(
            f"{path!r} is not a usable .npy or .npz file: {error}"
        ) from error


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Not np.savez, whose keywords cannot be every blob's name, and which pickles strings."""
    aside = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with zipfile.ZipFile(aside, "w") as archive:
            for name, value in arrays.items():
                if not isinstance(value, np.ndarray | bytes):
                    raise opcore.OpcoreError(f"output {name!r} is no tensor, and cannot be saved")
                array = np.asarray(value)
                with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                    np.lib.format.write_array(file, _storable(array))
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def _storable(array: Any) -> Any:
    """A .npy file has no objects but pickles, and would store ml_dtypes' types as bare bytes."""
    if array.dtype == object:
        return array.astype(str if any(isinstance(each, str) for each in array.flat) else bytes)
    if array.dtype.type.__module__ != "numpy":
        return array.astype("float32" if "float" in array.dtype.name else "int8")
    return array
