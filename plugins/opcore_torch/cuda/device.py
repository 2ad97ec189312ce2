"""The device "cuda", and the operators that copy to and from it.

torch is imported only once there may be a GPU, so that counting them costs little without one.
"""

import ctypes
import importlib.util
import sys
from typing import Any

from numpy.typing import NDArray

import opcore
from opcore.proto import caffe2_pb2
from opcore_numpy.kit import Array, kernel
from opcore_torch._common import OPCORE_REQUIRES as _TORCH

_ON_THE_CPU = 'To run on the CPU, give `opcore run` --device cpu, or `opcore.load` device="cpu".'


def _has_driver() -> bool:
    """Loading the driver's library does not initialise it."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _no_gpu(cause: str, hint: str = _ON_THE_CPU) -> opcore.NetError:
    return opcore.NetError(f"there is no GPU for CUDA: {cause}", hint=hint)


class _Cuda:
    device_type: int = caffe2_pb2.PROTO_CUDA
    falls_back_to_host = True

    def __init__(self) -> None:
        self._count = 0
        self._streams: dict[tuple[int, int], opcore.Stream] = {}

    def device_count(self) -> int:
        if self._count:
            return self._count
        if "torch" not in sys.modules:
            if not _has_driver():
                raise _no_gpu("NVIDIA's driver is not installed")
            if importlib.util.find_spec("torch") is None:
                raise _no_gpu("torch is not installed", _TORCH["torch"])
        torch = opcore.import_whole("torch")
        # Unlike is_available, this asks NVML, which leaves CUDA usable in a forked child.
        self._count = int(torch.cuda.device_count())
        if not self._count:
            lacks_cuda = f"torch {torch.__version__} was built without it"
            raise _no_gpu("torch sees none" if torch.version.cuda else lacks_cuda)
        return self._count

    def stream(self, device_id: int, index: int) -> opcore.Stream:
        if (device_id, index) not in self._streams:
            from opcore_torch.cuda._streams import Stream

            self._streams.setdefault((device_id, index), Stream(device_id))
        return self._streams[device_id, index]

    def owns(self, value: object) -> bool:
        tensor_type: Any = getattr(sys.modules.get("torch"), "Tensor", ())
        return isinstance(value, tensor_type) and bool(value.is_cuda)

    def to_device(self, array: NDArray[Any], device_id: int) -> Any:
        from opcore_torch.cuda import _transfers

        return _transfers.upload_now(array, device_id)

    def device_id_of(self, value: Any) -> int:
        return int(value.device.index)

    def queue_to_device(self, value: Any, device_id: int) -> Any:
        from opcore_torch.cuda import _transfers

        copy = _transfers.copy_across if self.owns(value) else _transfers.upload
        return copy(value, device_id)

    def queue_to_host(self, value: Any) -> NDArray[Any]:
        from opcore_torch.cuda import _transfers

        return _transfers.download(value)

    def to_host(self, value: Any) -> NDArray[Any]:
        from opcore_torch._dtypes import as_array

        return as_array(value.detach().cpu())


@opcore.hookimpl
def opcore_devices() -> dict[str, opcore.DeviceBackend]:
    return {"cuda": _Cuda()}


def _copy(x: Array) -> Array:
    """The core has brought the input to where the result belongs."""
    if not hasattr(x, "shape"):
        raise TypeError(f"it takes a tensor, not {type(x).__name__}")
    return x


def _copy_back(g: opcore.Backward) -> None:
    opposite = "CopyGPUToCPU" if g.forward.type == "CopyCPUToGPU" else "CopyCPUToGPU"
    dy = g.output_gradients[0]
    if isinstance(dy, opcore.GradientSlice):
        dx = opcore.GradientSlice(f"{g.x[0]}_grad_indices", f"{g.x[0]}_grad_values")
        g.add(opposite, [dy.indices], [dx.indices])
        g.add(opposite, [dy.values], [dx.values])
        g.input_gradients[0] = dx
    else:
        g.add(opposite, [g.dy(0)], [g.dx(0)])


_COPIES = [
    kernel(
        name,
        devices=("cuda",),
        arrays="numpy" if to_host else "torch",
        host_inputs=to_host,
        host_outputs=to_host,
        gradient=_copy_back,
        doc=doc,
    )(_copy)
    for name, to_host, doc in [
        ("CopyCPUToGPU", False, "A copy of a host tensor on the operator's GPU."),
        ("CopyGPUToCPU", True, "A copy of a GPU's tensor on the host."),
    ]
]
