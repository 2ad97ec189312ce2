"""Predictor files: a net, the names of its inputs and outputs, and its weights, in one database."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from opcore._errors import FileFormatError, NetError
from opcore._misuse import explains_misuse
from opcore.graph._uses import boundary, inner_nets, uses
from opcore.proto import NetDef, OperatorDef, make_argument
from opcore.proto.metanet_pb2 import MetaNetDef, PredictorConsts
from opcore.runtime._workspace import Workspace, definition_of
from opcore.storage._checkpoints import load_blobs, save_blobs
from opcore.storage._database import Database

KEYS = PredictorConsts()


@explains_misuse
def save_predictor(
    db: Database | str | os.PathLike[str],
    net: Any,
    workspace: Workspace,
    inputs: Iterable[object],
    outputs: Iterable[object],
) -> None:
    """Save a Net or NetDef with its weights: all that it reads from `workspace` but `inputs`."""
    definition = definition_of(net)
    if isinstance(inputs, str) or isinstance(outputs, str):
        raise NetError("a predictor's inputs and outputs are lists of names, not single names")
    input_names, output_names = list(map(str, inputs)), list(map(str, outputs))
    needed, optional, written, _ = boundary(definition.op)
    if unknown := set(output_names).difference(needed, written):
        raise NetError(f"the net has no output {min(unknown)!r}", where=f"net {definition.name!r}")
    # What an inner net may leave as it was counts too, such as the default of an If with no else.
    live = _live_before(definition.op, output_names)
    held = [name for name in optional if name in live and workspace.has_blob(name)]
    needed += [name for name in held if not workspace.blobs[name].is_empty]
    weights = [name for name in needed if name not in input_names]
    # Caffe2 creates the net before anything is fed, so it needs these blobs to exist.
    placeholders = placeholder_net(dict.fromkeys(input_names, (0,)))
    meta = MetaNetDef()
    meta.blobs.add(key=KEYS.PARAMETERS_BLOB_TYPE, value=weights)
    meta.blobs.add(key=KEYS.INPUTS_BLOB_TYPE, value=input_names)
    meta.blobs.add(key=KEYS.OUTPUTS_BLOB_TYPE, value=output_names)
    meta.nets.add(key=KEYS.PREDICT_INIT_NET_TYPE, value=placeholders)
    meta.nets.add(key=KEYS.GLOBAL_INIT_NET_TYPE, value=loading_net(weights))
    predict = meta.nets.add(key=KEYS.PREDICT_NET_TYPE, value=definition).value
    predict.external_input[:], predict.external_output[:] = input_names + weights, output_names
    write_meta_net(db, meta, weights, workspace)


def _live_before(operators: Sequence[OperatorDef], results: Iterable[str] = ()) -> set[str]:
    """The blobs whose earlier values can matter, which an inner net's scratch blobs cannot."""
    live = set(results)
    for operator in reversed(operators):
        used, nets = uses(operator), inner_nets(operator)
        live.difference_update(() if nets else used.writes)
        live.update(used.reads, operator.control_input, *(_live_before(net.op) for net in nets))
    return live


@explains_misuse
def write_meta_net(
    db: Database | str | os.PathLike[str],
    meta: MetaNetDef,
    weights: Iterable[str],
    workspace: Workspace,
) -> None:
    """Write a predictor file from its description, and the blobs of these names."""
    # Fetching copies, so it serves only to raise the error for a blob that is missing.
    values = {
        name: workspace.blobs[name].value
        if workspace.has_blob(name)
        else workspace.fetch_blob(name)
        for name in weights
    }
    save_blobs(db, {KEYS.META_NET_DEF: meta.SerializeToString(), **values})


def loading_net(weights: Sequence[str]) -> NetDef:
    """A predictor's init net, which loads these blobs from its file."""
    reader = [KEYS.PREDICTOR_DBREADER]
    load = OperatorDef(type="Load", input=reader, output=weights)
    return NetDef(name="global-init", op=[load], external_input=reader, external_output=weights)


def placeholder_net(shapes: Mapping[str, Sequence[int]]) -> NetDef:
    """A net that fills each of these blobs with float32 zeros of its shape."""
    net = NetDef(name="predict-init")
    for name, shape in shapes.items():
        arguments = [make_argument("shape", list(shape)), make_argument("value", 0.0)]
        net.op.add(type="ConstantFill", output=[name], arg=arguments)
    return net


@explains_misuse
def read_meta_net(db: Database) -> MetaNetDef:
    """A predictor file's description.

    That, and a reader for its init nets, are also left in the database's workspace.
    """
    found = load_blobs(db, {KEYS.META_NET_DEF: KEYS.META_NET_DEF}.get).get(KEYS.META_NET_DEF)
    if isinstance(found, np.ndarray) and found.size == 1:
        found = found.item()
    if not isinstance(found, bytes):
        hint = "If it is a checkpoint, give it as the init of a net."
        raise FileFormatError(f"{db} is no predictor file: it holds no net", hint=hint)
    try:
        meta = MetaNetDef.FromString(found)
    except DecodeError:
        raise FileFormatError(f"the nets in {db} are damaged") from None
    place = [make_argument("db", os.fsencode(db.path)), make_argument("db_type", db.db_type)]
    db.workspace.run(OperatorDef(type="CreateDB", output=[KEYS.PREDICTOR_DBREADER], arg=place))
    db.workspace.feed_blob(KEYS.META_NET_DEF, found)
    return meta


def is_predictor(db: Database) -> bool:
    return any(key == KEYS.META_NET_DEF.encode() for key, _ in db.read())


class Predictor(NamedTuple):
    net: NetDef
    inputs: list[str]
    # These load the weights, through the reader that is left in the database's workspace.
    inits: list[NetDef]


def read_predictor(db: Database) -> Predictor:
    meta, key = read_meta_net(db), KEYS.PREDICT_NET_TYPE
    nets = {each.key: each.value for each in reversed(meta.nets)}
    names = {each.key: each.value[:] for each in reversed(meta.blobs)}
    # A model that was exported under a name has that after each key.
    suffixes = [""] if key in nets else [k.removeprefix(key) for k in nets if k.startswith(key)]
    if len(suffixes) != 1:
        raise FileFormatError(f"{db} holds {len(suffixes)} predict nets, where one is needed")
    (suffix,) = suffixes
    net = nets[key + suffix]
    net.external_output[:] = names.get(KEYS.OUTPUTS_BLOB_TYPE + suffix) or net.external_output[:]
    inits = [kind + suffix for kind in (KEYS.GLOBAL_INIT_NET_TYPE, KEYS.PREDICT_INIT_NET_TYPE)]
    inputs = names.get(KEYS.INPUTS_BLOB_TYPE + suffix, [])
    return Predictor(net, inputs, [nets[each] for each in inits if each in nets])
