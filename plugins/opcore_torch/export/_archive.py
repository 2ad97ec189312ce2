"""Getting a program's description and its tensors, without running any code from a file."""

import io
import json
import pickle
import zipfile
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray

import opcore
from opcore_torch._dtypes import as_array
from opcore_torch.export._schema import Json, example_of, numpy_dtype
from opcore_torch.export._trees import described_call

# By name in the state dict. Tied weights are the same array.
Tensors: TypeAlias = dict[str, NDArray[Any]]
_SCHEMA_MAJOR = 8
_STRIDED = 7
# How torch 2.7 and older lay an archive out.
_OLD_DOCUMENT = "serialized_exported_program.json"
_OLD_TENSORS = ("serialized_state_dict.pt", "serialized_constants.pt")


def read_archive(path: Path) -> tuple[Json, Tensors]:
    with zipfile.ZipFile(path) as archive:
        # The end of a cut file may be that of a zip file inside it.
        if all(member.header_offset for member in archive.infolist()):
            raise zipfile.BadZipFile("the list of its members is missing")
        if _OLD_DOCUMENT in archive.namelist():
            document = _document(archive, _OLD_DOCUMENT)
            pickled = [_unpickled(archive, name) for name in _OLD_TENSORS]
            return document, _copies(pickled[0] | pickled[1])
        root = archive.namelist()[0].partition("/")[0]
        if (
            f"{root}/byteorder" in archive.namelist()
            and _bytes(archive, f"{root}/byteorder") == b"big"
        ):
            raise ValueError("it was written on a big-endian machine")
        model = _model_name(archive, f"{root}/models/")
        document = _document(archive, f"{root}/models/{model}.json")
        weights, constants = (_tensors(archive, root, model, k) for k in ("weights", "constants"))
        return document, weights | constants


def read_program(program: Any) -> tuple[Json, Tensors]:
    """What the file of an `ExportedProgram` would hold."""
    # Slow to import, and only objects need it.
    serialize = opcore.import_whole("torch._export.serde.serialize")

    as_json: Any = serialize._dataclass_to_dict  # noqa: SLF001
    try:
        # With no call signature, which torch cannot write if it has a class such as a namedtuple.
        serializer = serialize.GraphModuleSerializer(program.graph_signature, [])
        module = as_json(serializer.serialize(program.graph_module))
    except serialize.SerializeError as error:
        lines = str(error).strip().splitlines()
        raise ValueError(f"torch cannot serialise it: {lines[-1]} ({lines[0]})") from None
    document = {
        "graph_module": module | described_call(program.module_call_graph[0].signature),
        "range_constraints": serialize.serialize_range_constraints(program.range_constraints),
        "guards_code": getattr(program, "_guards_code", []),
    }
    # The keys of its unions are not plain strings until they have been written.
    return json.loads(json.dumps(as_json(document))), _copies(
        {**program.state_dict, **program.constants}
    )


def _bytes(archive: zipfile.ZipFile, name: str) -> bytes:
    try:
        return archive.read(name)
    except KeyError:
        raise ValueError(f"it lacks the member {name!r}") from None
    except RuntimeError as error:
        raise zipfile.BadZipFile(error) from None


def _json(archive: zipfile.ZipFile, name: str) -> Json:
    try:
        parsed: Json = json.loads(_bytes(archive, name))
    except json.JSONDecodeError as error:
        raise ValueError(f"its member {name!r} is no JSON: {error}") from None
    return parsed


def _model_name(archive: zipfile.ZipFile, folder: str) -> str:
    names = [Path(name).stem for name in archive.namelist() if name.startswith(folder)]
    if "model" in names:
        return "model"
    if len(names) != 1:
        found = f"several programs ({', '.join(names)})" if names else "no exported program"
        raise ValueError(f"it holds {found}; save one with torch.export.save")
    return names[0]


def _document(archive: zipfile.ZipFile, name: str) -> Json:
    document = _json(archive, name)
    if (major := document["schema_version"]["major"]) != _SCHEMA_MAJOR:
        raise ValueError(f"its schema has version {major}, and opcore reads {_SCHEMA_MAJOR}")
    return document


def _tensors(archive: zipfile.ZipFile, root: str, model: str, kind: str) -> Tensors:
    folder = f"{root}/data/{kind}"
    if f"{folder}/{model}.pt" in archive.namelist():
        return _copies(_unpickled(archive, f"{folder}/{model}.pt"))
    tensors: Tensors = {}
    known: dict[Hashable, NDArray[Any]] = {}
    for name, entry in _json(archive, f"{folder}/{model}_{kind}_config.json")["config"].items():
        if entry["use_pickle"]:
            raise ValueError(f"{name!r} is a pickled object, such as a subclass of Tensor")
        meta = entry["tensor_meta"]
        key = entry["path_name"], repr(meta | {"requires_grad": False})
        if key not in known:
            known[key] = _raw_tensor(name, meta, _bytes(archive, f"{folder}/{entry['path_name']}"))
        tensors[name] = known[key]
    return tensors


def _raw_tensor(name: str, meta: Json, storage: bytes) -> NDArray[Any]:
    """A storage may be larger than a tensor that views it."""
    dtype, offset = numpy_dtype(meta), example_of(meta["storage_offset"])
    shape, strides = ([example_of(each) for each in meta[key]] for key in ("sizes", "strides"))
    if meta["layout"] != _STRIDED or min([offset, *shape, *strides]) < 0:
        raise ValueError(f"the tensor {name!r} is sparse, or has a negative size or stride")
    if 0 in shape:
        return np.empty(shape, dtype)
    last = offset + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    if (needed := (last + 1) * dtype.itemsize) > len(storage):
        raise ValueError(
            f"the tensor {name!r} is {dtype}{shape} and needs {needed} bytes, "
            f"but has {len(storage)}"
        )
    steps = [stride * dtype.itemsize for stride in strides]
    return np.ndarray(shape, dtype, storage, offset * dtype.itemsize, steps).copy()


def _unpickled(archive: zipfile.ZipFile, name: str) -> dict[str, Any]:
    """torch 2.8 and older keep all tensors in pickles."""
    if not (data := _bytes(archive, name)):
        return {}
    try:
        return dict(torch.load(io.BytesIO(data), map_location="cpu", weights_only=True))
    except (pickle.UnpicklingError, RuntimeError):
        raise ValueError(f"its member {name!r} is damaged, or holds more than tensors") from None


def _copies(tensors: Mapping[str, Any]) -> Tensors:
    copies: Tensors = {}
    known: dict[Hashable, NDArray[Any]] = {}
    for name, tensor in tensors.items():
        is_plain = type(tensor) in (torch.Tensor, torch.nn.Parameter)
        if not is_plain or tensor.is_meta or tensor.is_quantized or tensor.layout != torch.strided:
            raise ValueError(f"{name!r} is not a plain dense tensor with values")
        key = tensor.data_ptr(), tensor.device, tensor.dtype, tensor.shape, tensor.stride()
        if key not in known or not tensor.numel():
            known[key] = as_array(tensor).copy()
        copies[name] = known[key]
    return copies
