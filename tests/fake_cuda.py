"""GPUs for tests: opcore's real CUDA backend and kernels, over a stand-in for torch.cuda.

A GPU's tensor is a CPU tensor that claims another device. Its arithmetic is done at once, while
streams are threads that run late, and vector clocks decide whether an access was ordered. So a
missing wait or `record_stream` is reported even if the timing happens to hide it.
"""

import contextlib
import os
import random
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest import mock

import torch
import torch.distributed as dist
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

import opcore

_METADATA = {"__get__", "__len__", "_use_count", "data_ptr", "dim", "element_size", "numel"}
_METADATA |= {"is_complex", "is_contiguous", "is_floating_point", "is_inference", "size", "stride"}
_METADATA |= {"untyped_storage", "result_type", "__hash__", "__repr__", "__format__"}
_HOST_READS = {"__bool__", "__float__", "__index__", "__int__", "item", "nonzero", "tolist"}
_TAKE_HOST_TENSORS = {"__getitem__", "__setitem__", "copy_"}
# The positions at which each of these takes saved statistics.
_STATISTICS = {"native_batch_norm": (), "native_batch_norm_backward": (5, 6)}
_STATISTICS |= {"native_layer_norm": (), "native_layer_norm_backward": (3, 4)}
_gpus = None


@contextlib.contextmanager
def simulated_gpus(count=2, *, seed=0, max_delay=0.0005):
    """Device type 1 has `count` GPUs in a new default registry. Fails if an access was unsafe."""
    global _gpus
    _gpus = gpus = _Gpus(count, seed, max_delay)
    stand_ins = {
        "Stream": _Stream,
        "current_stream": gpus.current_stream,
        "device": gpus.use_device,
        "device_count": lambda: count,
        "stream": gpus.use_stream,
    }
    with mock.patch.multiple(torch.cuda, **stand_ins), opcore.Registry().as_default() as registry:
        gpus.registry = registry
        try:
            yield gpus
        finally:
            for stream in gpus.streams:
                stream.thread.shutdown()
    assert not gpus.violations, gpus.violations[:5]


@contextlib.contextmanager
def simulated_nccl():
    """Gloo carries NCCL's calls. What it gives lists the `groups`, and holds their `allreduce`."""

    def make(store, rank, size, options):
        own = dist.ProcessGroupGloo._Options()
        own._devices = [dist.ProcessGroupGloo.create_device(hostname="127.0.0.1")]
        own._timeout = options._timeout
        # A real group connects later, so that making it waits for no peer.
        gloo = connecting.submit(dist.ProcessGroupGloo, store, rank, size, own)
        group = SimpleNamespace(
            allreduce=lambda tensors: made.allreduce(gloo.result(), tensors),
            allgather=lambda *arguments: gloo.result().allgather(*arguments),
            broadcast=lambda *arguments: gloo.result().broadcast(*arguments),
            abort=mock.Mock(),
            error_handling=os.environ.get("TORCH_NCCL_ASYNC_ERROR_HANDLING"),
        )
        made.groups.append(group)
        return group

    made = SimpleNamespace(groups=[], allreduce=dist.ProcessGroupGloo.allreduce)
    stand_ins = {"ProcessGroupNCCL": mock.Mock(side_effect=make), "is_nccl_available": lambda: True}
    with (
        mock.patch.multiple(dist, create=True, **stand_ins),
        mock.patch.dict(os.environ),
        ThreadPoolExecutor(4) as connecting,
    ):
        yield made


def _advance(clock, other):
    for stream, count in other.items():
        clock[stream] = max(count, clock.get(stream, 0))


class _Gpus:
    def __init__(self, count, seed, max_delay):
        self.violations = []
        # The names of the calls that made the host wait for a stream, events aside.
        self.host_waits = []
        # Set this to make every later event raise it, as after a kernel's fault.
        self.error = None
        # The GPUs on which torch would have made a context, and the names of all launches.
        self.contexts, self.launched = set(), set()
        self.streams = []
        self.max_delay = max_delay
        self.lock = threading.RLock()
        self.host_clock = {}
        self.random = random.Random(seed)
        self._active = threading.local()
        self._defaults = [_Stream(index, self) for index in range(count)]

    def current_stream(self, device):
        index = getattr(device, "index", device)
        return vars(self._active).get(str(index), self._defaults[index])

    @contextlib.contextmanager
    def use_device(self, device):
        index = getattr(device, "index", device)
        self.contexts.add(index)
        with mock.patch.dict(vars(self._active), device=index), _Mode():
            yield

    @contextlib.contextmanager
    def use_stream(self, stream):
        """On leaving, torch selects the stream that the thread had, and with it that device."""
        entered = {str(stream.device_id): stream}
        with self.use_device(stream.device_id), mock.patch.dict(vars(self._active), entered):
            yield
        self.contexts.add(getattr(self._active, "device", 0))


class _Event:
    def __init__(self, stream):
        self.gpus, self.clock = stream.gpus, dict(stream.clock)
        self.passed = stream.last_work

    def query(self):
        if done := self.passed.done():
            self.synchronize()
        return done

    def synchronize(self):
        self.passed.result()
        with self.gpus.lock:
            _advance(self.gpus.host_clock, self.clock)
        if self.gpus.error:
            raise self.gpus.error


class _Stream:
    def __init__(self, device_id, gpus=None, priority=0):
        self.gpus, self.device_id = gpus or _gpus, device_id
        self.thread = ThreadPoolExecutor(1, f"fake-cuda:{device_id}")
        self.clock = {self: 0}
        self.last_work = self.thread.submit(int)
        self.gpus.streams.append(self)

    def query(self):
        return self.last_work.done()

    def record_event(self):
        with self.gpus.lock:
            _advance(self.clock, self.gpus.host_clock)
            return _Event(self)

    def wait_event(self, event):
        with self.gpus.lock:
            _advance(self.clock, event.clock)
            if not event.passed.done():
                self.queue(event.passed.result)

    def wait_stream(self, other):
        self.wait_event(other.record_event())

    def queue(self, *work):
        with self.gpus.lock:
            self.last_work = self.thread.submit(*work)

    def launch(self, name, reads, writes):
        with self.gpus.lock:
            _advance(self.clock, self.gpus.host_clock)
            self.clock[self] += 1
            self.gpus.launched.add(name)
            for memory in reads:
                memory.access(name, self, memory in writes)
            if self.query():
                self.queue(time.sleep, self.gpus.random.uniform(0, self.gpus.max_delay))


class _Memory:
    """One allocation: its last write, and each stream's last use."""

    def __init__(self, name, stream):
        self.name, self.home = name, stream
        self.written, self.used, self.recorded = {}, {}, {stream}

    def access(self, name, stream, writes):
        earlier = self.used if writes else self.written
        if any(stream.clock.get(other, 0) < count for other, count in earlier.items()):
            verb = "writes" if writes else "reads"
            stream.gpus.violations.append(f"{name} {verb} the result of {self.name} unordered")
        self.used[stream] = stream.clock[stream]
        if writes:
            self.written = {stream: stream.clock[stream]}

    def free(self):
        """Its stream may reuse it at once, but for the streams that were recorded."""
        gpus = self.home.gpus
        for stream, count in list(self.used.items()):
            passed = max(self.home.clock.get(stream, 0), gpus.host_clock.get(stream, 0))
            if stream not in self.recorded and passed < count:
                gpus.violations.append(f"the result of {self.name} is freed while in use")


def _memory(tensor):
    with torch._C.DisableTorchFunction():
        return getattr(tensor.untyped_storage(), "gpu_memory", None)


class _Tensor(torch.Tensor):
    is_cuda, is_cpu = True, False

    @property
    def device(self):
        return torch.device("cuda", _memory(self).home.device_id)

    def record_stream(self, stream):
        _memory(self).recorded.add(stream)

    def cpu(self):
        return self.to("cpu")

    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        with torch._C.DisableTorchFunction():
            return _call(function, list(args), dict(kwargs or {}))


class _Mode(TorchFunctionMode):
    """Sees the calls that make a GPU's tensor from none."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        return _Tensor.__torch_function__(function, types, args, kwargs)


def _tensors(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def _take_device(name, args, kwargs):
    """The device that the call names, which is replaced by the CPU."""
    device = kwargs.get("device")
    if device is not None:
        kwargs["device"] = "cpu"
    elif name == "to" and len(args) > 1 and isinstance(args[1], str | torch.device):
        device, args[1] = args[1], "cpu"
    return device and torch.device(device)


def _call(function, args, kwargs):
    name = getattr(function, "__name__", "")
    if name in _METADATA:
        result = function(*args, **kwargs)
        if isinstance(result, torch.Tensor) and _memory(result):
            result.__class__ = _Tensor  # A view such as `x.T`.
        return result
    kwargs.pop("pin_memory", None)
    target, given = _take_device(name, args, kwargs), _tensors((args, kwargs))
    on_gpu = [x for x in given if type(x) is _Tensor]
    if not on_gpu and not (target and target.type == "cuda"):
        return function(*args, **kwargs)
    if name in ("numpy", "__array__") and not kwargs.get("force"):
        raise TypeError("a tensor on a GPU is no NumPy array")
    devices = {str(x.device) for x in given if x.ndim or type(x) is _Tensor}
    if len(devices) > 1 and name not in _TAKE_HOST_TENSORS:
        raise RuntimeError(f"{name} is given tensors on {sorted(devices)}")
    to_host = target.type == "cpu" if target else name == "copy_" and args[0].is_cpu
    stream = _gpus.current_stream(target if target and not to_host else on_gpu[0].device)
    reads = [_memory(x) for x in on_gpu]
    if name == "copy_" and to_host and kwargs.get("non_blocking"):
        stream.launch(name, reads, [])
        return _download_late(stream, *args)

    versions = [x._version for x in on_gpu]
    result = _as_on_cuda(name, function, args, kwargs)
    if target and given and given[0].device != target and _shares_memory(result, given[0]):
        result = result.clone()
    writes = [m for m, x, old in zip(reads, on_gpu, versions, strict=True) if x._version != old]
    made = [] if to_host else _tensors(result)
    for tensor in made:
        if _memory(tensor) is None:
            writes.append(_allocate(tensor, name, stream))
        tensor.__class__ = _Tensor
    if writes or not made:
        stream.launch(name, [*reads, *writes], writes)
    from_host = not on_gpu and name in ("to", "asarray") and not kwargs.get("non_blocking")
    if to_host or from_host or name in _HOST_READS or name == "numpy":
        _gpus.host_waits.append(name)
        stream.record_event().synchronize()
    return result


def _as_on_cuda(name, function, args, kwargs):
    """Batch and layer norms of float16 give and take float32 statistics there."""
    name = name.removesuffix(".default")
    if name not in _STATISTICS or args[0].dtype != torch.half:
        return function(*args, **kwargs)
    if not name.endswith("backward"):
        y, *statistics = function(*args, **kwargs)
        return y, *(each.float() for each in statistics)
    for position in _STATISTICS[name]:
        if args[position].dtype != torch.float:
            raise RuntimeError(f"{name} expected Float statistics, not {args[position].dtype}")
        args[position] = args[position].half()
    return function(*args, **kwargs)


def _shares_memory(a, b):
    return a.untyped_storage() is b.untyped_storage()


def _allocate(tensor, name, stream):
    storage = tensor.untyped_storage()
    storage.gpu_memory = memory = _Memory(name, stream)
    weakref.finalize(storage, memory.free)
    return memory


def _download_late(stream, destination, source):
    destination.fill_(77)
    stream.queue(time.sleep, stream.gpus.max_delay)
    stream.queue(destination.copy_, source.clone())
    return destination
