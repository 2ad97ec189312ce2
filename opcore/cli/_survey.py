"""The facts that `opcore inspect` shows. They come from definitions and manifests alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from opcore._errors import OpcoreError
from opcore.compiler._options import ExecutorOptions
from opcore.compiler._resolution import Request, Resolver, on_cpu
from opcore.devices._devices import Device, device_of
from opcore.graph._outline import outline
from opcore.graph._uses import all_operators, device_option_of
from opcore.models._contents import DeclaredType, ModelContents
from opcore.models._files import find_parts
from opcore.models._inputs import likely_inputs, needed_blobs, outputs_of
from opcore.proto import NetDef, OperatorDef, TensorProto, from_data_type
from opcore.registry._catalogue import describe_library
from opcore.registry._library import Library, Provider
from opcore.registry._manifest import Offer
from opcore.registry._registry import Registry
from opcore.runtime._workspace import Workspace
from opcore.storage._checkpoints import load_blobs
from opcore.storage._database import Database
from opcore.storage._predictors import KEYS, read_predictor

_FILLED_TYPES = {
    **dict.fromkeys(("ConstantFill", "GaussianFill", "GivenTensorFill"), TensorProto.FLOAT),
    **dict.fromkeys(("MSRAFill", "UniformFill", "XavierFill"), TensorProto.FLOAT),
    **dict.fromkeys(("GivenTensorIntFill", "UniformIntFill"), TensorProto.INT32),
    "GivenTensorBoolFill": TensorProto.BOOL,
    "GivenTensorDoubleFill": TensorProto.DOUBLE,
    "GivenTensorInt64Fill": TensorProto.INT64,
    "GivenTensorStringFill": TensorProto.STRING,
}
# The name of a blob's type and its shape, where they are known.
_Form: TypeAlias = tuple[str | None, list[int | str | None] | None]
_Known: TypeAlias = dict[str, _Form]


def survey(net_source: str, init_source: str | None) -> dict[str, Any]:
    workspace = Workspace(allow_write=())
    net, init = find_parts(net_source, init_source, workspace)
    kind, notes = "net", []
    known: _Known = {}
    inits, declared = [init] if isinstance(init, NetDef) else [], None
    for part in (net, init):
        if isinstance(part, Database):
            known |= {name: _form_of(value) for name, value in load_blobs(part).items()}
        elif isinstance(part, ModelContents):
            known |= {name: _form_of(value) for name, value in part.weights.items()}
    types: _Known = {}
    if isinstance(net, ModelContents):
        types = {n: _declared_form(t) for n, t in {**(net.inputs or {}), **net.outputs}.items()}
        declared = net.inputs and [name for name in net.inputs if name not in known]
        kind, net = ("checkpoint", NetDef()) if net.net is None else ("model", net.net)
    elif isinstance(net, Database) and KEYS.META_NET_DEF in known:
        kind, (net, declared, own_inits) = "predictor", read_predictor(net)
        inits = [*own_inits, *inits]
    elif isinstance(net, Database):
        kind, net = "checkpoint", NetDef()
    for each in inits:
        known = dict(_filled_by(each)) | known
    # What fills a predictor's inputs is a placeholder.
    known = {name: form for name, form in known.items() if name not in (declared or ())}
    needed = needed_blobs(net) if kind != "checkpoint" else list(known)
    inputs = list(declared or (name for name in needed if name not in known))
    if needed and not (declared or types) and not (known and inputs):
        inputs = likely_inputs(net)
        notes += ["Inputs are told from parameters by how the net reads them."] * bool(inputs)
    if not needed:
        known |= _filled_by(net)
    operators, libraries = _operators(net, inits, workspace.registry)
    return {
        "kind": kind,
        "name": net.name,
        "notes": notes,
        "inputs": _blobs(inputs, known | types),
        "outputs": _blobs(outputs_of(net), types if needed or types else known),
        "parameters": _blobs([name for name in needed if name not in inputs], known),
        "operators": operators,
        "chains": outline(net).chains,
        "libraries": [describe_library(library) for library in libraries],
        "lacking": sorted({each["type"] for each in operators if not each["library"]}),
    }


def _form_of(value: object) -> _Form:
    if isinstance(value, np.ndarray):
        return _name_of(value.dtype), list(value.shape)
    return None, None


def _declared_form(declared: DeclaredType) -> _Form:
    if declared.dtype is None and declared.shape is None:
        return str(declared), None
    shape = None if declared.shape is None else list(declared.shape)
    return None if declared.dtype is None else _name_of(declared.dtype), shape


def _filled_by(init: NetDef) -> Iterator[tuple[str, _Form]]:
    for op in init.op:
        arguments = {each.name: each for each in op.arg}
        data_type: int | None = None
        shape: list[Any] | None = None
        if op.type in _FILLED_TYPES:
            data_type = arguments["dtype"].i if "dtype" in arguments else _FILLED_TYPES[op.type]
            shape = arguments["shape"].ints[:] if "shape" in arguments else None if op.input else []
        yield from ((name, (_type_name(data_type), shape)) for name in op.output)


def _blobs(names: Sequence[str], known: _Known) -> list[dict[str, Any]]:
    facts = [(name, *known.get(name, (None, None))) for name in names]
    return [{"name": name, "dtype": dtype, "shape": shape} for name, dtype, shape in facts]


def _type_name(number: int | None) -> str | None:
    try:
        return _name_of(from_data_type(number)) if number else None
    except OpcoreError:
        return None


def _name_of(dtype: object) -> str:
    return str(dtype).replace("object", "string")


def _operators(
    net: NetDef, inits: Sequence[NetDef], registry: Registry
) -> tuple[list[dict[str, Any]], list[Library]]:
    """The operators by type and device, and every library that running them takes."""
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    libraries: dict[str, Library] = {}
    for each in (net, *inits):
        uses = Counter(
            (op.type, op.domain, op.op_version, op.engine, _device(each, op, registry))
            for op in all_operators(each.op)
        )
        resolver = Resolver(each, registry, ExecutorOptions())
        resolver.prefer_array_types_of(uses)
        for request, count in uses.most_common():
            name, device = "/".join(filter(None, request[1::-1])), request[-1]
            chosen = _provider(resolver, request)
            blank = {
                "type": name,
                "count": 0,
                "device": str(device),
                "only_in_init": each is not net,
            }
            row = rows.setdefault((name, str(device)), blank)
            row["count"] += count if row["only_in_init"] or each is net else 0
            row["library"] = chosen and chosen.library.name
            wanted = [
                ("device", device.type),
                ("array type", chosen.offer.arrays if chosen else ""),
            ]
            wanted += [("model pass", name)] * (each is net and device.type == "cpu")
            others = [p for key in wanted for p in registry.providers(*key)]
            if each is net:
                passes = registry.known_providers("pass")
                others += [p for p in passes if _runs_at_load(p.offer, name)]
            libraries |= {p.library.name: p.library for p in (chosen, *others) if p}
    return list(rows.values()), [libraries[name] for name in sorted(libraries)]


def _device(net: NetDef, operator: OperatorDef, registry: Registry) -> Device:
    return device_of(device_option_of(net, operator), registry)


def _runs_at_load(offer: Offer, operator_type: str) -> bool:
    is_wanted = not offer.operators or operator_type in offer.operators.split()
    return is_wanted and offer.stage not in ("source", "hot")


def _provider(resolver: Resolver, request: Request) -> Provider | None:
    providers = resolver.registry.kernel_providers(*request[:3])
    usable_first = sorted(providers, key=lambda p: p.library.state in ("disabled", "unavailable"))
    matches = (
        provider
        for placed in (request, on_cpu(request))
        for wanted in resolver.engines(placed)
        for provider in usable_first
        if (provider.offer.device, provider.offer.engine) == (placed[-1].type, wanted)
        and (not wanted or provider.library.state not in ("disabled", "unavailable"))
    )
    return next(matches, None)
