"""The values in the JSON that describes a program. A union is an object with one member."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import torch

from opcore_torch._dtypes import as_array

Json: TypeAlias = dict[str, Any]
_COMMON = "uint8 int8 int16 int32 int64 float16 float32 float64 complex32 complex64 complex128 bool"
_LATER = "uint16 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz float8_e8m0fnu"
_LAYOUTS = "sparse_coo sparse_csr sparse_csc sparse_bsr sparse_bsc _mkldnn strided"
_FORMATS = "contiguous_format channels_last channels_last_3d preserve_format"


def _numbered(names: str, first: int) -> dict[int, Any]:
    return {number: getattr(torch, name) for number, name in enumerate(names.split(), first)}


DTYPES = _numbered(f"{_COMMON} bfloat16", 1) | _numbered(f"{_LATER} uint32 uint64", 28)
_ENUMERATIONS = {
    "as_scalar_type": DTYPES,
    "as_layout": _numbered(_LAYOUTS, 1),
    "as_memory_format": _numbered(_FORMATS, 1),
}
# For each kind of list, the kind of its items.
_ITEMS = {
    **{f"as_{kind}s": f"as_{kind}" for kind in ("tensor", "optional_tensor", "string")},
    **{f"as_{s}{k}s": f"as_{s}{k}" for s in ("", "sym_") for k in ("int", "float", "bool")},
    "as_int_lists": "as_ints",
    "as_float_lists": "as_floats",
}


def member(union: Json) -> tuple[str, Any]:
    (only,) = union.items()
    return only


def value_of(argument: Json, named: Callable[[str], Any]) -> Any:
    """An argument as torch takes it, with `named(name)` for a tensor or a symbolic number."""
    kind, content = member(argument)
    if kind in _ITEMS:
        return [value_of({_ITEMS[kind]: item}, named) for item in content]
    if kind in _ENUMERATIONS:
        return _ENUMERATIONS[kind][content]
    match kind:
        case "as_none":
            return None
        case "as_int" | "as_bool" | "as_string" | "as_operator":
            return content
        case "as_float":
            # Infinities and NaN are written as text.
            return float(content)
        case "as_complex":
            return complex(float(content["real"]), float(content["imag"]))
        case "as_device":
            return torch.device("meta" if content["type"] == "meta" else "cpu")
        case "as_name":
            return named(content)
        case "as_tensor":
            return named(content["name"])
        case "as_sym_int" | "as_sym_float" | "as_sym_bool" | "as_optional_tensor":
            return value_of(content, named)
    raise ValueError(f"arguments of the kind {kind.removeprefix('as_')!r} are not supported")


def numpy_dtype(meta: Json) -> np.dtype[Any]:
    """That of a described tensor."""
    return as_array(torch.empty(0, dtype=DTYPES[meta["dtype"]])).dtype


def example_of(size: Json) -> int:
    """A size or a stride as it was at export."""
    number: int = size["as_int"] if "as_int" in size else size["as_expr"]["hint"]["as_int"]
    return number
