"""What programs reach as `workspace.C`: workspace objects, and facts about the installation."""

import dataclasses
from typing import Any

import opcore
from opcore import Blob as Blob
from opcore.proto import NetDef

Net = opcore.CompiledNet
has_hip_support = False
has_mkldnn = use_mkldnn = False


def __getattr__(name: str) -> Any:
    # Imported on demand, since start-up time counts.
    if name in ("Cursor", "DB", "Mode", "Transaction", "create_db", "registered_dbs"):
        from caffe2.python import _db

        return getattr(_db, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


class _Current:
    def __get__(self, instance: object, owner: object) -> "Workspace":
        return named.current


class Workspace(opcore.Workspace):
    current = _Current()


class _NamedWorkspaces:
    """The process's workspaces. All threads share the current one."""

    def __init__(self) -> None:
        self.name, self.current = "default", Workspace()
        self.all = {self.name: self.current}


named = _NamedWorkspaces()


def nets() -> list[str]:
    return list(named.current.nets)


def delete_net(name: object) -> None:
    named.current.delete_net(name)


def local_blobs() -> list[str]:
    return list(named.current.local_blobs)


def registered_operators() -> list[str]:
    return opcore.default_registry().names()


def num_cuda_devices() -> int:
    """This loads the library of the device "cuda", if there is one."""
    registry = opcore.default_registry()
    try:
        count: int = registry.get("device", "cuda").device_count()
    except RuntimeError:
        return 0
    return count


class Predictor:
    """A predict net in a workspace of its own, with the weights that the init net makes."""

    def __init__(self, init_net: NetDef, predict_net: NetDef) -> None:
        self._inputs = list(predict_net.external_input)
        self._model = opcore.load(predict_net, init_net, allow_write=None)

    def run(self, inputs: Any) -> list[Any]:
        """From a dict of inputs, or a list of the first external inputs, to the outputs."""
        if not isinstance(inputs, dict):
            if len(inputs) > len(self._inputs):
                raise opcore.NetError(
                    f"{len(inputs)} inputs are given, and the net takes {self._inputs}"
                )
            inputs = dict(zip(self._inputs, inputs, strict=False))
        return list(self._model(inputs).values())


@dataclasses.dataclass(frozen=True)
class OpSchema:
    """An operator's help, and how many inputs and outputs it takes."""

    doc: str
    min_input: int
    max_input: int
    min_output: int
    max_output: int

    @staticmethod
    def get(name: str) -> "OpSchema | None":
        if not opcore.IsOperator(name):
            return None
        kernel = opcore.default_registry().kernel(name)
        inputs, outputs = kernel.signature.inputs, kernel.signature.outputs
        limits = inputs.least, inputs.most, outputs.least, outputs.most
        return OpSchema(kernel.help, *(2**31 - 1 if each is None else each for each in limits))
