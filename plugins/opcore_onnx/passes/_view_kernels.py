"""The operators that do their arithmetic on shapes once for each shape, and then remember it."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy import ndarray

import opcore
from opcore_numpy.kit import Array, kernel

ARRAYS = "strided"
_MOST_ENTRIES, _MOST_BYTES = 1 << 14, 1 << 25
# A shape, a dtype, an offset in bytes and strides, which describe a view of a flat array.
_Layout: TypeAlias = tuple[tuple[int, ...], Any, int, tuple[int, ...]]


class StridedArrays:
    """Results are stored as they are. Holding a view keeps its base from being overwritten."""

    multithreaded = False
    passes_through = True

    def wrap(self, value: Any, device: opcore.Device) -> Any:
        return value

    def is_view(self, wrapped: Any, value: Any) -> bool:
        return wrapped is value

    def unwrap(self, result: Any, device: opcore.Device, shared: bool) -> Any:
        return result


class Memory:
    """What the operators of one program remember. When it is full, it starts anew."""

    def __init__(self) -> None:
        self.entries: dict[Hashable, Any] = {}
        self._bytes = 0
        self._after_fork()
        opcore.call_after_fork(self._after_fork)

    def _after_fork(self) -> None:
        self._lock = threading.Lock()

    def keep(self, key: Hashable, entry: Any, size: int = 0) -> None:
        if size > _MOST_BYTES:
            return
        with self._lock:
            if len(self.entries) >= _MOST_ENTRIES or self._bytes + size > _MOST_BYTES:
                self.entries.clear()
                self._bytes = 0
            self._bytes += size
            self.entries[key] = entry


class Recipe(NamedTuple):
    """The operators as they were written, and where their results are remembered."""

    function: Callable[..., list[Any]]
    memory: Memory


@kernel("FromShapes")
def _from_shapes(recipe: Recipe, *sources: Array) -> Any:
    """Made by `opcore.load`: a value that depends only on constants and on its inputs' shapes."""
    function, memory = recipe
    key = function, *[each.shape for each in sources]
    if (y := memory.entries.get(key)) is None:
        (y,) = function(*sources)
        if type(y) is ndarray:
            memory.keep(key, y := y.copy(), y.nbytes)
    return y


@kernel("View", arrays=ARRAYS)
def _view(recipe: Recipe, x: Array, *sources: Array, strided: bool = False) -> Any:
    """Made by `opcore.load`: Reshapes, Transposes, Slices and the like, with no needless copy.

    The sizes that they need follow from the shapes of the `sources`. Unless `strided`, the result
    is contiguous.
    """
    function, memory = recipe
    if type(x) is not ndarray:
        return function(x, *sources)[-1]
    key = function, x.shape, x.strides, x.dtype, *[each.shape for each in sources]
    if (layouts := memory.entries.get(key)) is None:
        stages = function(x, *sources)
        if (layouts := _layouts(x, stages, strided)) is None:
            is_new = stages[-1].flags.owndata and stages[-1] is not x
            return np.array(stages[-1], order="C", copy=None if is_new else True)
        memory.keep(key, layouts)
    y = x.ravel("K")
    for index, (shape, dtype, offset, strides) in enumerate(layouts):
        y = ndarray(shape, dtype, y.copy() if index else y, offset, strides)
    return y


def _layouts(x: Array, stages: list[Array], strided: bool) -> list[_Layout] | None:
    """The first is a view of x, and each other one a view of a copy of the one before."""
    base, last, layouts = x.ravel("K"), x, []
    if x.dtype.kind not in "fiub" or not (x.flags.writeable and np.may_share_memory(base, x)):
        return None
    for stage in stages:
        if stage.dtype != x.dtype or not stage.size:
            return None
        if not np.may_share_memory(stage, base):
            # Only a change of shape copies, and it keeps the order of the values.
            if not stage.flags.c_contiguous:
                return None
            layouts.append(_layout(last, base))
            base = stage
        last = stage
    layouts.append(_layout(last, base))
    # torch takes no negative strides, and a repeated value is not to be written to.
    if not (last.flags.c_contiguous or (strided and min(last.strides) > 0)) or _runs_back(last):
        layouts.append(_layout(dense := np.empty(last.shape, last.dtype), dense))
    return layouts


def _runs_back(x: Array) -> bool:
    return bool(min(x.strides, default=0) < 0)


def _layout(view: Array, base: Array) -> _Layout:
    return view.shape, view.dtype, view.ctypes.data - base.ctypes.data, view.strides


KERNELS = [_from_shapes, _view]
