"""Seeing each kernel that any net binds. Observers see only their own net, and not its blobs."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

from opcore.runtime.binding._frame import _Binder


@contextlib.contextmanager
def watching(watch: Callable[[Any, dict[str, Any], Any], Any]) -> Iterator[None]:
    """`watch(instruction, blobs, thunk)` returns the thunk that is to run the operator."""
    bind = _Binder._bind  # noqa: SLF001

    def bind_and_watch(binder: Any, instruction: Any) -> Any:
        instruction = bind(binder, instruction)
        thunks, blobs = binder._frame.thunks, binder._blobs  # noqa: SLF001
        thunks[-1] = watch(instruction, blobs, thunks[-1])
        return instruction

    with mock.patch.object(_Binder, "_bind", bind_and_watch):
        yield
