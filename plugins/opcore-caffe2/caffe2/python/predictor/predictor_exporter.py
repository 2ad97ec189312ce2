"""Writing a predictor file from the current workspace, and opening one in it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import opcore
from caffe2.python import workspace
from caffe2.python.predictor import predictor_py_utils as utils
from caffe2.python.predictor_constants import predictor_constants as predictor_constants
from opcore import storage
from opcore.proto import DeviceOption, NetDef
from opcore.proto.metanet_pb2 import MetaNetDef
from opcore.storage import Database


class PredictorExportMeta:
    """What to export. The methods give the keys under which each part is stored."""

    def __init__(
        self,
        predict_net: Any,
        parameters: Iterable[object],
        inputs: Iterable[object],
        outputs: Iterable[object],
        shapes: Mapping[Any, Sequence[int]] | None = None,
        name: str = "",
        extra_init_net: Any = None,
        global_init_net: Any = None,
        net_type: str | None = None,
        num_workers: int | None = None,
        trainer_prefix: str | None = None,
    ) -> None:
        self.predict_net, self.extra_init_net, self.global_init_net = (
            net.Proto() if isinstance(net, opcore.Net) else net
            for net in (predict_net, extra_init_net, global_init_net)
        )
        self.parameters, self.inputs, self.outputs = (
            list(map(str, names)) for names in (parameters, inputs, outputs)
        )
        self.shapes = {str(blob): shape for blob, shape in (shapes or {}).items()}
        self.name, self.trainer_prefix = name, trainer_prefix
        self.net_type, self.num_workers = net_type, num_workers
        if not isinstance(self.predict_net, NetDef):
            raise opcore.NetError(f"a net is a Net or a NetDef, not {type(predict_net).__name__}")
        if len(set(self.inputs)) < len(self.inputs):
            raise opcore.NetError(f"the inputs {self.inputs} name a blob twice")
        if both := set(self.parameters) & {*self.inputs, *self.outputs}:
            raise opcore.NetError(f"{min(both)!r} is a parameter, and also an input or an output")

    def _replace(self, **changes: Any) -> "PredictorExportMeta":
        """A changed copy. Programs know this class as a named tuple."""
        return type(self)(**vars(self) | changes)

    def inputs_name(self) -> str:
        return utils.get_comp_name(predictor_constants.INPUTS_BLOB_TYPE, self.name)

    def outputs_name(self) -> str:
        return utils.get_comp_name(predictor_constants.OUTPUTS_BLOB_TYPE, self.name)

    def parameters_name(self) -> str:
        return utils.get_comp_name(predictor_constants.PARAMETERS_BLOB_TYPE, self.name)

    def global_init_name(self) -> str:
        return utils.get_comp_name(predictor_constants.GLOBAL_INIT_NET_TYPE, self.name)

    def predict_init_name(self) -> str:
        return utils.get_comp_name(predictor_constants.PREDICT_INIT_NET_TYPE, self.name)

    def predict_net_name(self) -> str:
        return utils.get_comp_name(predictor_constants.PREDICT_NET_TYPE, self.name)

    def train_init_plan_name(self) -> str:
        return self._plan_name(predictor_constants.TRAIN_INIT_PLAN_TYPE)

    def train_plan_name(self) -> str:
        return self._plan_name(predictor_constants.TRAIN_PLAN_TYPE)

    def _plan_name(self, key: str) -> str:
        return "_".join(filter(None, (self.trainer_prefix, key, self.name)))


def get_predictor_exporter_helper(submodelNetName: str) -> PredictorExportMeta:
    """An export of nothing, for asking the keys of the model with this name."""
    return PredictorExportMeta(NetDef(), [], [], [], name=submodelNetName)


def get_meta_net_def(
    predictor_export_meta: PredictorExportMeta,
    ws: opcore.Workspace | None = None,
    db_type: str | None = None,
) -> MetaNetDef:
    export, meta = predictor_export_meta, MetaNetDef()
    loading = storage.loading_net(list(dict.fromkeys(export.parameters)))
    loading.op.extend(export.global_init_net.op if export.global_init_net else ())
    placeholders = utils.create_predict_init_net(ws or workspace.C.Workspace.current, export)
    meta.nets.add(key=export.predict_init_name(), value=placeholders)
    meta.nets.add(key=export.global_init_name(), value=loading)
    meta.nets.add(key=export.predict_net_name(), value=utils.create_predict_net(export))
    meta.blobs.add(key=export.parameters_name(), value=export.parameters)
    meta.blobs.add(key=export.inputs_name(), value=export.inputs)
    meta.blobs.add(key=export.outputs_name(), value=export.outputs)
    return meta


def set_model_info(
    meta_net_def: MetaNetDef, project_str: str, model_class_str: str, version: object
) -> None:
    info = meta_net_def.modelInfo
    info.project, info.modelClass, info.version = project_str, model_class_str, str(version)


def _database(path: str | os.PathLike[str], db_type: str) -> Database:
    return Database(os.path.abspath(path), db_type, workspace.C.Workspace.current)


def save_to_db(
    db_type: str,
    db_destination: str | os.PathLike[str],
    predictor_export_meta: PredictorExportMeta,
    use_ideep: bool = False,
) -> None:
    db, export = _database(db_destination, db_type), predictor_export_meta
    storage.write_meta_net(db, get_meta_net_def(export), export.parameters, db.workspace)


def load_from_db(
    filename: str | os.PathLike[str], db_type: str, device_option: DeviceOption | None = None
) -> MetaNetDef:
    """The file's nets, on the given device or the scope's. Its init nets load the weights."""
    meta = storage.read_meta_net(_database(filename, db_type))
    device = opcore.CurrentDeviceScope() if device_option is None else device_option
    if device is not None:
        for operator in (op for each in meta.nets for op in each.value.op):
            operator.device_option.CopyFrom(device)
    return meta


def prepare_prediction_net(
    filename: str | os.PathLike[str], db_type: str, device_option: DeviceOption | None = None
) -> opcore.Net:
    """Load the weights and create the predict net, both in the current workspace."""
    nets = utils.to_first_match_dict(load_from_db(filename, db_type, device_option).nets)
    keys = predictor_constants
    if keys.PREDICT_NET_TYPE not in nets:
        raise opcore.FileFormatError(f"{str(filename)!r} has no unnamed model, only {list(nets)}")
    for key in (keys.GLOBAL_INIT_NET_TYPE, keys.PREDICT_INIT_NET_TYPE):
        workspace.RunNetOnce(nets.get(key, NetDef()))
    net = opcore.Net(nets[keys.PREDICT_NET_TYPE])
    workspace.CreateNet(net)
    return net
