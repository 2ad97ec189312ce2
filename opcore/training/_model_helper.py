"""`ModelHelper`: a net with its parameters and their gradients."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from opcore._errors import NetError
from opcore._misuse import explains_misuse
from opcore.frontend._net import Net
from opcore.proto import NetDef, OperatorDef
from opcore.registry._gradient import GradientSlice
from opcore.training._parameter_owner import ParameterOwner
from opcore.training._parameters import ParameterInfo
from opcore.training._replicas import Replicas

# Ends the debug_info of an initialising operator in a complete net.
_INIT_MARK = "/param_init_net"
# Called straight on a model, these would use weights that it does not know of and never trains.
_TAKE_PARAMETERS = frozenset(
    {"Conv", "Conv1D", "Conv2D", "Conv3D", "ConvTranspose", "ElementwiseLinear", "FC"}
    | {"FCTransposed", "GroupNorm", "InstanceNorm", "LayerNorm", "RMSNorm", "SpatialBN"}
)


class ModelHelper(ParameterOwner):
    """Run `param_init_net` once, and `net` for each step. `model.SomeOp` is `model.net.SomeOp`.

    With `init_params=False` the layers expect their parameters to exist already, as in a test net.
    With `param_model`, they are added to that model. `arg_scope` holds keywords for every layer.
    """

    @explains_misuse
    def __init__(
        self,
        name: str | None = None,
        init_params: bool = True,
        allow_not_known_ops: bool = True,
        skip_sparse_optim: bool = False,
        param_model: "ModelHelper | None" = None,
        arg_scope: Mapping[str, Any] | None = None,
    ) -> None:
        name = name or "model"
        self.net = Net(name)
        super().__init__(name, param_model)
        self.init_params = init_params
        self.allow_not_known_ops = allow_not_known_ops
        self.skip_sparse_optim = skip_sparse_optim
        # Filled in later, by AddGradientOperators and by data parallelism.
        self.grad_map: dict[Any, Any] = {}
        self.gradient_ops_added = False
        self.device_replicas: Replicas | None = None
        """Internal: the copies that `Parallelize` has built."""
        self._devices: list[Any] = []
        self._arg_scope = {"order": "NCHW", "use_cudnn": True, "cudnn_exhaustive_search": False}
        self._arg_scope.update(arg_scope or {})

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_") or name == "net":
            raise AttributeError(name)
        if name in _TAKE_PARAMETERS and not self.allow_not_known_ops:
            raise AttributeError(
                f"{name} takes parameters, and model {self.name!r} has allow_not_known_ops=False. "
                f"Use its layer in brew, or model.net.{name}."
            )
        return self.net.__getattr__(name)

    @property
    def arg_scope(self) -> dict[str, Any]:
        return self._arg_scope

    def get_name(self) -> str:
        return self.name

    def Proto(self) -> NetDef:
        return self.net.Proto()

    def InitProto(self) -> NetDef:
        return self.param_init_net.Proto()

    def AddGradientOperators(self, *args: Any, **kwargs: Any) -> dict[Any, Any]:
        """`Net.AddGradientOperators`, which here also fills `param_to_grad` and `grad_map`."""
        if self.gradient_ops_added:
            raise NetError(
                f"model {self.name!r} has its gradient operators already",
                hint="Pass all losses to one call of AddGradientOperators.",
            )
        self.Validate()
        self.grad_map = self.net.AddGradientOperators(*args, **kwargs)
        self.gradient_ops_added = True
        self.param_to_grad = self.get_param_to_grad(self.params)
        for param, gradient in self.param_to_grad.items():
            self._info_of(param).grad = gradient
        return self.grad_map

    def get_param_to_grad(self, params: Iterable[Any]) -> dict[Any, Any]:
        """Parameters that no loss depends on are left out."""
        self._require_gradients()
        return {param: self.grad_map[param] for param in params if param in self.grad_map}

    def GetOptimizationParamInfo(self, params: Iterable[Any] | None = None) -> list[ParameterInfo]:
        """The parameters that an optimizer should update, each with its gradient."""
        self._require_gradients()
        gradients = self.get_param_to_grad(params) if params else self.param_to_grad
        infos = []
        for param, gradient in gradients.items():
            if not (self.skip_sparse_optim and isinstance(gradient, GradientSlice)):
                infos.append(self._info_of(param))
                infos[-1].grad = infos[-1].grad or gradient
        return infos

    def _require_gradients(self) -> None:
        if not self.gradient_ops_added:
            raise NetError(
                f"model {self.name!r} has no gradients yet",
                hint="Call model.AddGradientOperators([loss]) first.",
            )

    def RunAllOnGPU(self, *args: Any, **kwargs: Any) -> None:
        self.param_init_net.RunAllOnGPU(*args, **kwargs)
        self.net.RunAllOnGPU(*args, **kwargs)

    def GetDevices(self) -> list[Any]:
        if not self._devices:
            raise NetError(f"model {self.name!r} has not been spread over devices")
        return self._devices

    def CreateDB(self, blob_out: Any, db: str, db_type: str, **kwargs: Any) -> Any:
        """A reader, opened once by the init net."""
        return self.param_init_net.CreateDB([], blob_out, db=db, db_type=db_type, **kwargs)

    def TensorProtosDBInput(
        self, unused_blob_in: Any, blob_out: Any, batch_size: int, db: str, db_type: str
    ) -> Any:
        """Open a DB, and read a batch from it on each run."""
        reader = self.CreateDB(f"dbreader_{db}", str(db), db_type)
        return self.net.TensorProtosDBInput(reader, blob_out, batch_size=batch_size)

    def GetCompleteNet(self) -> Net:
        """Both nets as one, which `ConstructInitTrainNetfromNet` takes apart again."""
        complete = self.param_init_net.Clone(f"{self.name}_complete_net")
        for operator in complete.Proto().op:
            operator.debug_info += _INIT_MARK
        complete.AppendNet(self.net)
        if self.Proto().HasField("type"):
            complete.Proto().type = self.Proto().type
        return complete

    def ConstructInitTrainNetfromNet(self, net: Net) -> None:
        def part(suffix: str, is_wanted: Callable[[OperatorDef], bool]) -> Net:
            kept = [index for index, op in enumerate(net.Proto().op) if is_wanted(op)]
            return net.Clone(net.Name() + suffix, op_id_mask=kept, update_external_list=True)

        self.param_init_net = part("/param_init_net", lambda op: op.debug_info.endswith(_INIT_MARK))
        self.net = part("/main_net", lambda op: not op.debug_info.endswith(_INIT_MARK))
