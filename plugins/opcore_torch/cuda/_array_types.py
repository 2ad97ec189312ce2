"""The array type "torch" with GPUs, and its variants for kernels that keep blobs on the host."""

from typing import Any

import numpy as np
from torch import Tensor

import opcore
from opcore_torch import _process
from opcore_torch._tensors import TorchArrays
from opcore_torch.cuda import _transfers


class CudaArrays(TorchArrays):
    def wrap(self, value: Any, device: opcore.Device) -> Any:
        if device.type != "cuda":
            return TorchArrays.wrap(self, value, device)
        _process.match_thread_count()
        return _transfers.bring(value, device.id)


class _Sizes(TorchArrays):
    """Integers that are on the host stay there, so reading sizes or counts waits for no stream."""

    _kept_kinds = "iu"

    def wrap(self, value: Any, device: opcore.Device) -> Any:
        return _transfers.bring(value, device.id, self._kept_kinds)


class _Uploads(_Sizes):
    """The kernel works on the host, and its results are sent to the GPU."""

    _kept_kinds = _transfers.NUMERIC

    def unwrap(self, result: Any, device: opcore.Device, shared: bool) -> Any:
        if isinstance(result, np.ndarray | np.generic) and result.dtype.kind in _transfers.NUMERIC:
            return _transfers.upload(np.asarray(result), device.id)
        return super().unwrap(result, device, shared)


class _Downloads(_Sizes):
    """The results end up on the host."""

    _kept_kinds = _transfers.NUMERIC

    def is_view(self, wrapped: Any, value: Any) -> bool:
        return wrapped is value and not isinstance(value, Tensor)

    def unwrap(self, result: Any, device: opcore.Device, shared: bool) -> Any:
        if isinstance(result, Tensor):
            return _transfers.download(result)
        return super().unwrap(result, device, shared)


ARRAY_TYPES: dict[str, opcore.ArrayType] = {
    "_cuda_sizes": _Sizes(),
    "_cuda_uploads": _Uploads(),
    "_cuda_downloads": _Downloads(),
}
