"""NumPy's own float32 loops, through the capsules that it offers to compilers such as Numba.

Numba's versions of these functions would round differently.
"""

import ctypes
from typing import Any

import numpy as np

# In the order of `addresses`.
UFUNCS = (np.tanh, np.exp, np.maximum, np.matmul)
# The name of the capsule fixes the layout of what it holds, and any other name is refused.
_CAPSULE_NAME = b"numpy_1.24_ufunc_call_info"
_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _CallInfo(ctypes.Structure):
    """As the help of `numpy.ufunc._get_strided_loop` gives it."""

    _fields_ = (
        ("loop", ctypes.c_void_p),
        ("context", ctypes.c_void_p),
        ("data", ctypes.c_void_p),
        ("needs_gil", ctypes.c_bool),
    )


def _capsule(ufunc: Any) -> object:
    dtypes = (np.dtype(np.float32),) * ufunc.nin + (None,)
    _, capsule = ufunc._resolve_dtypes_and_context(dtypes)
    ufunc._get_strided_loop(capsule)
    return capsule


# They own the memory that the addresses point to.
_CAPSULES = [_capsule(ufunc) for ufunc in UFUNCS]
_INFOS = [_CallInfo.from_address(_pointer_in(each, _CAPSULE_NAME)) for each in _CAPSULES]
if any(info.needs_gil for info in _INFOS):
    raise ImportError("one of NumPy's float32 loops needs the GIL")
# For each: the loop, and the two pointers that it must be passed.
addresses = [each or 0 for info in _INFOS for each in (info.loop, info.context, info.data)]
