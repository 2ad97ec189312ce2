"""What programs reach as `workspace.C`: workspace objects, and facts about the installation."""

import importlib
import threading
import warnings
import weakref
from time import perf_counter
from typing import Any

import opcore
from opcore import Blob as Blob
from opcore.proto import NetDef, parse_message

Net = opcore.CompiledNet
has_hip_support = False
has_mkldnn = use_mkldnn = False


def __getattr__(name: str) -> Any:
    # Imported on demand, since start-up time counts.
    if name in ("Cursor", "DB", "Mode", "Transaction", "create_db", "registered_dbs"):
        from caffe2.python import _db

        return getattr(_db, name)
    if name == "OpSchema":
        from caffe2.python._op_schema import OpSchema

        return OpSchema
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


class _Current:
    def __get__(self, instance: object, owner: object) -> "Workspace":
        return named.current


class Workspace(opcore.Workspace):
    current = _Current()

    def create_net(self, net: Any, overwrite: bool = False, **options: Any) -> opcore.CompiledNet:
        """The net may be serialized."""
        return super().create_net(_as_net(net, "the net"), overwrite, **options)


def _as_net(net: Any, what: str) -> Any:
    return parse_message(NetDef, net, what) if isinstance(net, bytes) else net


class _NamedWorkspaces:
    """The process's workspaces. All threads share the current one."""

    def __init__(self) -> None:
        self.name, self.current = "default", Workspace()
        self.all = {self.name: self.current}
        # The workspace that each thread has switched to, and so believes itself to be in.
        self.chosen: weakref.WeakKeyDictionary[threading.Thread, str] = weakref.WeakKeyDictionary()

    def choose(self, name: str) -> None:
        """Note this thread's choice, and warn if it pulls another thread's workspace away."""
        me = threading.current_thread()
        # Noted before the others are read, so that of two racing threads one sees the other.
        self.chosen[me] = name
        for reference in self.chosen.keyrefs():
            thread = reference()
            theirs = self.chosen.get(thread, name) if thread and thread.is_alive() else name
            if thread and theirs not in (name, "default"):
                warnings.warn(
                    f"all threads share one current workspace, so switching to {name!r} also takes "
                    f"the thread {thread.name!r} out of {theirs!r}, and mixes their blobs. "
                    "Give each thread a workspace.C.Workspace() of its own, and call its methods.",
                    opcore.OpcoreWarning,
                    stacklevel=3,
                )
                return

    def net(self, name: Any) -> opcore.CompiledNet:
        text, nets = name if type(name) is str else net_name(name), self.current.nets
        if text not in nets:
            self.current.run(text)  # This raises, with the names that are close.
        return nets[text]


named = _NamedWorkspaces()


def nets() -> list[str]:
    return list(named.current.nets)


def delete_net(name: object) -> None:
    named.current.delete_net(name)


def net_name(net: Any) -> str:
    if isinstance(net, opcore.Net | str):
        return str(net)
    if isinstance(net, NetDef | opcore.CompiledNet):
        return net.name
    raise opcore.NetError(f"a net is named by a string, a Net or a NetDef, not by {net!r}")


def benchmark_net(name: Any, warmup_runs: int, main_runs: int, run_individual: bool) -> list[float]:
    """Milliseconds per run of a created net, then of each operator (0 unless `run_individual`)."""
    if warmup_runs < 0 or main_runs < 1:
        raise opcore.NetError(
            f"a benchmark cannot have {warmup_runs} warm-up runs and {main_runs} main runs"
        )
    net = named.net(name)
    net.run(warmup_runs)
    # The whole is timed on its own, since observing each operator slows a run down.
    started = perf_counter()
    net.run(main_runs)
    whole = (perf_counter() - started) * 1e3 / main_runs
    print(f"net {net.name!r}: {whole:.6g} ms a run, over {main_runs} runs")
    if not run_individual:
        return [whole, *(0.0 for chain in net.chains for _ in chain)]
    profiler = opcore.Profiler(warm_up=0)
    net.add_observer(profiler)
    try:
        net.run(main_runs)
    finally:
        net.remove_observer(profiler)
    print(profiler)
    return [whole, *(timing.mean for timing in profiler.by_operator())]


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


def get_cuda_version() -> int:
    """That of torch, which supplies the GPU kernels, as in 12040 for 12.4; 0 without a GPU."""
    version = num_cuda_devices() and importlib.import_module("torch").version.cuda
    major, minor = (version or "0.0").split(".")[:2]
    return 1000 * int(major) + 10 * int(minor)


def get_cudnn_version() -> int:
    """That of torch; 0 without a GPU."""
    return num_cuda_devices() and (importlib.import_module("torch").backends.cudnn.version() or 0)


class Predictor:
    """A predict net in a workspace of its own, with the weights that the init net makes."""

    def __init__(self, init_net: NetDef | bytes, predict_net: NetDef | bytes) -> None:
        init, net = _as_net(init_net, "the init net"), _as_net(predict_net, "the predict net")
        if not (net.op or net.external_output):
            raise opcore.FileFormatError("the predict net is empty: it holds no operators")
        self._inputs = list(net.external_input)
        self._model = model = opcore.load(net, init, allow_write=None)
        sizes = {
            name: getattr(blob.value, "size", 0)
            for name in self._inputs
            if (blob := model.workspace.blobs.get(name)) is not None and not blob.is_empty
        }
        # An init net may fill the inputs too, as a rule with one element or none.
        self._weights = {name for name, size in sizes.items() if size > 1} - set(model.inputs)

    def run(self, inputs: Any) -> list[Any]:
        """From a dict of inputs, or a list of the first external inputs, to the outputs."""
        if not isinstance(inputs, dict):
            if len(inputs) > len(self._inputs):
                raise opcore.NetError(
                    f"{len(inputs)} inputs are given, and the net takes {self._inputs}"
                )
            inputs = dict(zip(self._inputs, inputs, strict=False))
            if not self._weights.isdisjoint(inputs):
                self._warn_of_weights(list(inputs))
        return list(self._model(inputs).values())

    def _warn_of_weights(self, given: list[str]) -> None:
        if meant := [name for name in self._model.inputs if name not in given]:
            weight = next(name for name in given if name in self._weights)
            warnings.warn(
                f"a list of inputs goes to the net's first external inputs, so it overwrites the "
                f"weight {weight!r}. If you mean {meant[0]!r}, call run({{{meant[0]!r}: value}}).",
                opcore.OpcoreWarning,
                stacklevel=3,
            )
