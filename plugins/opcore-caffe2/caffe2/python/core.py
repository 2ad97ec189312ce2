"""Building nets and plans."""

from collections.abc import Sequence
from typing import Any

import opcore
from caffe2.python import _import_c_extension, lazy
from caffe2.python import scope as scope
from caffe2.python import workspace as workspace
from opcore import BlobReference as BlobReference
from opcore import CreateOperator as CreateOperator
from opcore import CreatePythonOperator as CreatePythonOperator
from opcore import DataType as DataType
from opcore import DeviceOption as DeviceOption
from opcore import DeviceScope as DeviceScope
from opcore import ExecutionStep as ExecutionStep
from opcore import GradientRegistry as GradientRegistry
from opcore import GradientSlice as GradientSlice
from opcore import IsOperator as IsOperator
from opcore import IsOperatorWithEngine as IsOperatorWithEngine
from opcore import NameScope as NameScope
from opcore import Net as Net
from opcore import Plan as Plan
from opcore import ScopedBlobReference as ScopedBlobReference
from opcore import ScopedName as ScopedName
from opcore import SetEnginePref as SetEnginePref
from opcore import SetGlobalEnginePref as SetGlobalEnginePref
from opcore import SetOpEnginePref as SetOpEnginePref
from opcore import SetPerOpEnginePref as SetPerOpEnginePref
from opcore import clone_and_bind_net as clone_and_bind_net
from opcore import execution_step as execution_step
from opcore import to_execution_step as to_execution_step
from opcore.proto import OperatorDef
from opcore.proto.caffe2_pb2 import PROTO_CPU, PROTO_CUDA, PROTO_HIP

C = _import_c_extension
_flags: list[str] = []


def __getattr__(name: str) -> Any:
    if name == "_REGISTERED_OPERATORS":
        return _GetRegisteredOperators()
    if not name.startswith("_"):
        from caffe2.python import _device_copies  # Start-up time counts.

        if name in _device_copies.__all__:
            return getattr(_device_copies, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _GetRegisteredOperators() -> set[str]:
    return set(workspace.RegisteredOperators())


def GlobalInit(args: Sequence[str]) -> None:
    lazy.TriggerLazyImport()
    opcore.GlobalInit(args)
    _flags.extend(args[1:])


def GetGlobalInitArgs() -> list[str]:
    return list(_flags)


def RefreshRegisteredOperators(trigger_lazy: bool = True) -> None:
    """`trigger_lazy` decides only whether the hooks of `caffe2.python.lazy` are called."""
    if trigger_lazy:
        lazy.TriggerLazyImport()
    opcore.RefreshRegisteredOperators()


def scoped_execution_step(name: str, *args: Any, **kwargs: Any) -> ExecutionStep:
    """`execution_step`, with the name scope before the step's name."""
    return execution_step(ScopedName(name) if name else name, *args, **kwargs)


def output_to_list(op_output: Any) -> list[Any]:
    """What `net.SomeOp` returned, as a list."""
    return list(op_output) if isinstance(op_output, list | tuple) else [op_output]


def get_net_name(netlike: Any) -> str:
    return workspace.GetNetName(netlike)


def IsGPUDeviceType(device_type: int) -> bool:
    return device_type in (PROTO_CUDA, PROTO_HIP)


def device_option_equal(
    opt1: opcore.proto.DeviceOption | None,
    opt2: opcore.proto.DeviceOption | None,
    ignore_node_name: bool = True,
    ignore_random_seed: bool = True,
) -> bool:
    """Whether two options name one memory. All CPUs share theirs."""
    if opt1 is None or opt2 is None:
        return opt1 is opt2
    return (
        opt1.device_type == opt2.device_type
        and (opt1.device_type == PROTO_CPU or opt1.device_id == opt2.device_id)
        and (ignore_node_name or opt1.node_name == opt2.node_name)
        and (ignore_random_seed or opt1.random_seed == opt2.random_seed)
    )


def InferOpBlobDevices(
    op: OperatorDef,
) -> tuple[list[opcore.proto.DeviceOption], list[opcore.proto.DeviceOption]]:
    from opcore.training import operator_devices  # Start-up time counts.

    return operator_devices(op)


def InferOpBlobDevicesAsDict(
    op: OperatorDef,
) -> tuple[dict[str, opcore.proto.DeviceOption], dict[str, opcore.proto.DeviceOption]]:
    inputs, outputs = InferOpBlobDevices(op)
    return dict(zip(op.input, inputs, strict=True)), dict(zip(op.output, outputs, strict=True))
