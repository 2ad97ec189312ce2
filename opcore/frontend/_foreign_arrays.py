"""Stand-ins for the arrays of another library, on a device that NumPy cannot reach.

NumPy does their arithmetic, but only when it is asked through their methods, their operators or
their array-API namespace. So they show whether a kernel is portable, and which of its results
derive from an input's values.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import numpy as np


class ForeignArray:
    """It refuses to become a NumPy array, and to be combined with one."""

    device = "foreign"
    # This makes NumPy's functions refuse it, and NumPy's operators defer to it.
    __array_ufunc__ = None

    def __init__(self, values: Any) -> None:
        self.values = np.asarray(values)
        self.shape, self.ndim, self.size = self.values.shape, self.values.ndim, self.values.size
        # Equal to NumPy's dtype but not that very object, by which kernels choose fast paths.
        self.dtype = np.dtype(self.values.dtype, metadata={"foreign": True})

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("an array on a device is given to NumPy")

    def __array_namespace__(self, *, api_version: str | None = None) -> "_Namespace":
        return _Namespace(type(self))

    def __len__(self) -> int:
        return len(self.values)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self.values, name)
        return partial(self.call, found) if callable(found) else self.result(found)

    def __getitem__(self, key: Any) -> Any:
        return self.result(self.values[_plain(key, may_be_on_host=True)])

    def __setitem__(self, key: Any, value: Any) -> None:
        self.values[_plain(key, may_be_on_host=True)] = _plain(value)

    @classmethod
    def call(cls, function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
        """Call one of NumPy's functions or methods, with arrays of this class."""
        keywords = {name: _plain(value) for name, value in keywords.items() if name != "device"}
        return cls.result(function(*_plain(args, function is np.asarray), **keywords))

    @classmethod
    def result(cls, value: Any) -> Any:
        """What the kernel gets for one of NumPy's results."""
        if isinstance(value, np.ndarray | np.generic):
            return cls(value)
        return tuple(map(cls.result, value)) if isinstance(value, tuple) else cls.read(value)

    @classmethod
    def read(cls, value: Any) -> Any:
        """A Python value that reaches the host, as from `item` or `tolist`."""
        return value


class SealedArray(ForeignArray):
    """No value can be read from it, so a NumPy array that a kernel returns owes nothing to it."""

    @classmethod
    def read(cls, value: Any) -> NoReturn:
        raise TypeError("the values of this array are not known")


class OpaqueArray(ForeignArray):
    """Nothing can be computed from it, so a kernel that takes it needs only its shape and dtype."""

    @classmethod
    def result(cls, value: Any) -> NoReturn:
        raise TypeError("the values of this array are not known")


class _Namespace:
    def __init__(self, kind: type[ForeignArray]) -> None:
        self._kind = kind

    def __getattr__(self, name: str) -> Any:
        # NumPy lacks erf, which the libraries for devices have.
        found = _erf if name == "erf" else getattr(np, name)
        is_function = callable(found) and not isinstance(found, type)
        return partial(self._kind.call, found) if is_function else found


def _erf(x: Any) -> Any:
    return np.vectorize(math.erf, [x.dtype])(x)


def _plain(value: Any, may_be_on_host: bool = False) -> Any:
    if isinstance(value, ForeignArray):
        return value.values
    if type(value) in (list, tuple):
        return type(value)(_plain(each, may_be_on_host) for each in value)
    if isinstance(value, np.ndarray) and value.ndim and not may_be_on_host:
        raise TypeError("an array on a device is combined with a NumPy array")
    return value


def _forwarding(name: str) -> Callable[..., Any]:
    return lambda self, *args: self.call(getattr(self.values, name), *args)


# Python looks for special methods on the class, and never asks `__getattr__`.
_BINARY = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
_OTHERS = "eq ne lt le gt ge neg pos abs invert bool int float index"
for _name in [form + each for each in _BINARY.split() for form in ("", "r", "i")] + _OTHERS.split():
    setattr(ForeignArray, f"__{_name}__", _forwarding(f"__{_name}__"))
