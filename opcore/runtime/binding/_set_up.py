"""Kernel classes that are asynchronous context managers.

What such a kernel opens, such as a session or a pool of connections, works only on the loop that
opened it. So each loop gets an instance, which a task of its own holds open. `asyncio.run` cancels
that task as it ends, and so cleans up after a program that closes nothing.
"""

import asyncio
import atexit
import contextlib
import time
import weakref
from collections.abc import Callable
from contextvars import Context
from typing import Any

from opcore._errors import RunCancelledError
from opcore.runtime.concurrency._clock import log_exception
from opcore.runtime.concurrency._events import Event
from opcore.runtime.concurrency._loops import call_soon

_EXIT_SECONDS = 1.0


class _Keeper:
    def __init__(self, instance: Any) -> None:
        self.loop = asyncio.get_running_loop()
        self.cleaned_up = Event()
        self._instance = instance
        self._is_set_up, self._is_stopped = asyncio.Event(), asyncio.Event()
        self._failure: BaseException | None = RunCancelledError("the kernel has been cleaned up")
        # In an empty context, since it outlives the run that starts it.
        self._task = self.loop.create_task(self._keep(), context=Context())
        self._task.add_done_callback(self._forget, context=Context())
        _open.add(self)

    async def call(self, *inputs: Any, **services: Any) -> Any:
        await self._is_set_up.wait()
        if self._failure:
            raise self._failure
        return await self._instance(*inputs, **services)

    def stop(self) -> None:
        if not call_soon(self.loop, self._stop_on_loop):
            self._forget(None)

    def _stop_on_loop(self) -> None:
        self._is_stopped.set()
        if not self._is_set_up.is_set():
            self._task.cancel()

    async def _keep(self) -> None:
        try:
            async with self._instance:
                self._failure = None
                self._is_set_up.set()
                with contextlib.suppress(asyncio.CancelledError):
                    await self._is_stopped.wait()
        except Exception as error:
            if self._is_set_up.is_set():
                log_exception("a kernel's clean-up failed")
            self._failure = error

    def _forget(self, _: object) -> None:
        _open.discard(self)
        if not self.loop.is_closed():
            self._is_set_up.set()
        self.cleaned_up.succeed()


# A loop holds its tasks only weakly.
_open: set[_Keeper] = set()


class SetUpKernel:
    """Called as an instance would be. A set-up that fails is tried again, with a new instance."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make
        # Made now, so that the net's creation checks the arguments.
        self._unused = [make()]
        self._keepers: dict[asyncio.AbstractEventLoop, _Keeper] = {}
        self._is_shut_down = False
        weakref.finalize(self, _stop, self._keepers).atexit = False

    async def __call__(self, *inputs: Any, **services: Any) -> Any:
        if self._is_shut_down:
            raise RunCancelledError("the kernel has been cleaned up")
        keeper = self._keepers.get(loop := asyncio.get_running_loop())
        if keeper is None or keeper.cleaned_up.done:
            for other in [each for each in self._keepers.copy() if each.is_closed()]:
                self._keepers.pop(other, None)
            try:
                instance = self._unused.pop()
            except IndexError:
                instance = self._make()
            keeper = self._keepers[loop] = _Keeper(instance)
        return await keeper.call(*inputs, **services)

    def shut_down(self, reason: str) -> None:
        self._is_shut_down = True
        _stop(self._keepers)

    def clean_ups(self) -> list[tuple[asyncio.AbstractEventLoop, Event]]:
        """The end of each instance, and the loop that must run for it to come."""
        return [(loop, keeper.cleaned_up) for loop, keeper in self._keepers.copy().items()]


def _stop(keepers: dict[asyncio.AbstractEventLoop, _Keeper]) -> None:
    for keeper in keepers.copy().values():
        keeper.stop()


@atexit.register
def _clean_up_at_exit() -> None:
    keepers = {keeper for keeper in _open.copy() if keeper.loop.is_running()}
    for keeper in keepers:
        keeper.stop()
    deadline = time.monotonic() + _EXIT_SECONDS
    for keeper in keepers:
        keeper.cleaned_up.wait(deadline - time.monotonic())
