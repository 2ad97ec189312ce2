"""Reading and filling in a MetaNetDef. Where a key is repeated, its first entry counts."""

from collections.abc import Iterable
from typing import Any

import opcore
from opcore.proto import Argument, NetDef, PlanDef
from opcore.proto.caffe2_pb2 import AOTConfig, TensorBoundShapes
from opcore.proto.metanet_pb2 import MetaNetDef
from opcore.storage import placeholder_net


def create_predict_net(predictor_export_meta: Any) -> NetDef:
    meta = predictor_export_meta
    source = meta.predict_net
    net = NetDef(
        name=opcore.Net(source.name or "predict").Name(),
        op=source.op,
        arg=source.arg,
        partition_info=source.partition_info,
        external_input=[*meta.inputs, *meta.parameters],
        external_output=meta.outputs,
        type=meta.net_type,
        num_workers=meta.num_workers,
    )
    if source.HasField("device_option"):
        net.device_option.CopyFrom(source.device_option)
    return net


def create_predict_init_net(ws: opcore.Workspace, predictor_export_meta: Any) -> NetDef:
    """Zeros for the inputs and outputs: of the given shape, the workspace's, or else empty."""
    meta = predictor_export_meta
    held = {name: ws.blobs[name].value for name in meta.inputs + meta.outputs if ws.has_blob(name)}
    shapes = {
        name: meta.shapes.get(name, getattr(held.get(name), "shape", (0,)))
        for name in meta.inputs + meta.outputs
    }
    net = placeholder_net(shapes)
    net.external_input.extend(shapes)
    net.op.extend(meta.extra_init_net.op if meta.extra_init_net else ())
    return net


def get_comp_name(string: str, name: str | None) -> str:
    return f"{string}_{name}" if name else string


def to_first_match_dict(kv_list: Iterable[Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for entry in kv_list:
        found.setdefault(entry.key, entry.value)
    return found


def GetNet(meta_net_def: MetaNetDef, key: str) -> NetDef | None:
    return to_first_match_dict(meta_net_def.nets).get(key)


def GetPlan(meta_net_def: MetaNetDef, key: str) -> PlanDef | None:
    return to_first_match_dict(meta_net_def.plans).get(key)


GetNetOriginal, GetPlanOriginal = GetNet, GetPlan


def GetBlobs(meta_net_def: MetaNetDef, key: str) -> Any:
    return to_first_match_dict(meta_net_def.blobs).get(key, [])


def GetBlobsByTypePrefix(meta_net_def: MetaNetDef, blob_type_prefix: str) -> list[str]:
    lists = [each.value for each in meta_net_def.blobs if each.key.startswith(blob_type_prefix)]
    return list(dict.fromkeys(name for names in lists for name in names))


def GetApplicationSpecificInfoDict(meta_net_def: MetaNetDef) -> dict[str, str]:
    return to_first_match_dict(meta_net_def.applicationSpecificInfo)


def GetApplicationSpecificInfo(meta_net_def: MetaNetDef, key: str) -> str | None:
    return GetApplicationSpecificInfoDict(meta_net_def).get(key)


def _names_under(meta_net_def: MetaNetDef, key: str) -> Any:
    found = to_first_match_dict(meta_net_def.blobs)
    return found[key] if key in found else meta_net_def.blobs.add(key=key).value


def AddBlobs(meta_net_def: MetaNetDef, blob_name: str, blob_def: Iterable[object]) -> None:
    _names_under(meta_net_def, blob_name).extend(map(str, blob_def))


def ReplaceBlobs(meta_net_def: MetaNetDef, blob_name: str, blob_def: Iterable[object]) -> None:
    _names_under(meta_net_def, blob_name)[:] = list(map(str, blob_def))


def AddNet(meta_net_def: MetaNetDef, net_name: str, net_def: NetDef) -> None:
    meta_net_def.nets.add(key=net_name, value=net_def)


def AddPlan(meta_net_def: MetaNetDef, plan_name: str, plan_def: PlanDef) -> None:
    meta_net_def.plans.add(key=plan_name, value=plan_def)


def GetBlobsOrder(meta_net_def: MetaNetDef) -> Any:
    return meta_net_def.blobsOrder


def SetBlobsOrder(meta_net_def: MetaNetDef, blobs_order: Iterable[str]) -> None:
    meta_net_def.blobsOrder.extend(blobs_order)


def SetPreLoadBlobs(meta_net_def: MetaNetDef, pre_load_blobs: Iterable[str]) -> None:
    meta_net_def.preLoadBlobs.extend(pre_load_blobs)


def SetRequestOnlyEmbeddings(
    meta_net_def: MetaNetDef, request_only_embeddings: Iterable[str]
) -> None:
    meta_net_def.requestOnlyEmbeddings.extend(request_only_embeddings)


def SetTensorBoundShapes(meta_net_def: MetaNetDef, tensor_bound_shapes: TensorBoundShapes) -> None:
    meta_net_def.tensorBoundShapes.CopyFrom(tensor_bound_shapes)


def SetAOTConfig(meta_net_def: MetaNetDef, aot_config: AOTConfig) -> None:
    meta_net_def.aotConfig.CopyFrom(aot_config)


def GetArgumentByName(net_def: NetDef, arg_name: str) -> Argument | None:
    return next((each for each in net_def.arg if each.name == arg_name), None)
