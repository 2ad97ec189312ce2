"""A common world: the connections between the ranks, and the one thread that uses them."""

import ctypes
import ipaddress
import os
import threading
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from queue import SimpleQueue
from typing import Any

import numpy as np
import torch
import torch.distributed as dist

import opcore
from opcore_distributed import _nccl
from opcore_distributed._common import first_line, within
from opcore_distributed._store import Store

_DESCRIPTION_BYTES = 248
_HEADER = np.dtype([("description", f"S{_DESCRIPTION_BYTES}"), ("rows", "<i8")])
_WAIT_SLICE = timedelta(milliseconds=50)
_EXIT_SECONDS = 1.0


class World:
    """Work is done in the order in which it is submitted."""

    def __init__(self, name: str, rank: int, size: int, timeout: float, interface: str) -> None:
        self.name, self.rank, self.size, self.timeout = name, rank, size, timeout
        self.interface = interface or os.environ.get("GLOO_SOCKET_IFNAME", "").split(",")[0]
        # The timeout of the latest wait, which a barrier may choose for itself.
        self._patience = timeout
        # Collectives that failed runs never started. The ranks are in step if they agree on it.
        self.skipped = 0
        self.clones = 0
        self._broken_by = ""
        self._groups: dict[str, Any] = {}
        self._lock = threading.RLock()
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        # The net of each piece of work that has not ended.
        self._submitted: list[object] = []
        self._exiting = threading.Event()
        opcore.call_after_fork(self._after_fork)
        thread = threading.Thread(
            target=_serve, args=[self._jobs], name="opcore-world", daemon=True
        )
        thread.start()
        weakref.finalize(
            self, _release, thread, self._jobs, self._groups, self._submitted, self._exiting
        )

    def _after_fork(self) -> None:
        self._lock = threading.RLock()
        self._broken_by = "it belongs to the process that this one was forked from"
        _leak(self._groups.values())

    def __repr__(self) -> str:
        return f"<common world {self.name!r}: rank {self.rank} of {self.size}>"

    @property
    def is_broken(self) -> bool:
        return bool(self._broken_by)

    @property
    def gloo(self) -> Any:
        return self._groups["gloo"]

    def connect(self, store: Store) -> None:
        self.store = store
        gloo: Any = dist.ProcessGroupGloo
        options = gloo._Options()
        options._timeout, options._threads = timedelta(seconds=self.timeout), 1
        # Gloo's default is whatever this machine's name resolves to.
        if self.interface:
            options._devices = [gloo.create_device(interface=self.interface)]
        else:
            options._devices = [gloo.create_device(hostname=store.own_address)]
        make = partial(gloo, store.under("gloo").keys, self.rank, self.size, options)
        try:
            self._groups["gloo"] = within(self.timeout, make)
        except (RuntimeError, TimeoutError) as error:
            raise opcore.OperatorError(
                f"rank {self.rank} of the world {self.name!r}, on "
                f"{self.interface or store.own_address}, could not connect: {first_line(error)}",
                hint="Ranks on several machines need an `interface` that the others can reach.",
            ) from None
        # Or else a rank could leave while others still connect.
        self.agree("CreateCommonWorld")

    def run_on_nccl(self, device_id: int, launch: Callable[[Any], Any]) -> None:
        """Launch a collective that all ranks have agreed on, and wait for its end."""
        if "nccl" not in self._groups:
            # NCCL avoids loopback unless it is told, and can be told only through the environment.
            if self.interface or _is_loopback(self.store.own_address):
                os.environ.setdefault("NCCL_SOCKET_IFNAME", f"={self.interface or 'lo'}")
            keys = self.store.under("nccl").keys
            self._groups["nccl"] = _nccl.make_group(keys, self.rank, self.size, self.timeout)
        group = self._groups["nccl"]
        with _nccl.turn(device_id, lambda vote: all(self.agree("a turn on the GPU", int(vote)))):
            _nccl.wait(group, launch(group), self.timeout, self._exiting)

    def agree(self, description: str, rows: int = 0, timeout: float | None = None) -> list[int]:
        """Check that all ranks are about to do the same, and return each one's `rows`.

        Gloo ends the whole process when sizes differ, and mixes up collectives of equal size.
        """
        if self.skipped:
            description = f"(after failed runs skipped {self.skipped}) {description}"
        own = np.array([(description.encode()[:_DESCRIPTION_BYTES], rows)], _HEADER)
        headers = np.empty(self.size, _HEADER)
        parts = torch.from_numpy(headers.view(np.uint8)).chunk(self.size)
        self._patience = timeout or self.timeout
        options = dist.distributed_c10d.AllgatherOptions()  # type: ignore[attr-defined]
        options.timeout = timedelta(seconds=self._patience)
        sent = torch.from_numpy(own.view(np.uint8))
        self.wait(self.gloo.allgather([list(parts)], [sent], options))
        first, *others = [each.decode(errors="replace") for each in headers["description"]]
        for rank, other in enumerate(others, 1):
            if other != first:
                raise opcore.OperatorError(
                    f"the ranks disagree: rank 0 is at {first}, and rank {rank} at {other}"
                )
        return [int(each) for each in headers["rows"]]

    def wait(self, work: Any) -> None:
        """For Gloo. A thread that returns from torch to a half-ended interpreter aborts it."""
        while not work.is_completed():
            if self._exiting.is_set():
                _leak([work])
                raise opcore.OperatorError("the process is ending")
            with suppress(RuntimeError):  # The last wait raises the work's own error again.
                work.wait(_WAIT_SLICE)
        work.wait()

    def close(self) -> None:
        self._broken_by = self._broken_by or "it was destroyed"
        self._groups.clear()

    def check_usable(self) -> None:
        if self._broken_by:
            raise opcore.OperatorError(
                f"the world {self.name!r} is broken: {self._broken_by}",
                hint="Run CreateCommonWorld again on every rank.",
            )

    def submit(
        self,
        work: Callable[[], Any],
        finish: Callable[[Any, Exception | None], object],
        owner: object,
        token: opcore.Cancellation,
    ) -> None:
        """Run `work` on the world's thread, and then `finish` with its result or its error."""
        with self._lock:
            self.check_usable()
            if any(other is not owner for other in self._submitted):
                self._broken_by = "two nets used it at once"
                raise opcore.OperatorError(
                    f"two nets use the world {self.name!r} at once, in no fixed order",
                    hint="Give each net a world of its own, with CloneCommonWorld.",
                )
            self._submitted.append(owner)
        # Gloo cannot abort, so the peers may or may not get this rank's part.
        subscription = token.on_cancel(self._abandon)

        def job() -> None:
            result, failure = None, None
            try:
                self.check_usable()
                result = work()
            except Exception as error:
                failure = self._explain(error)
                self._broken_by = self._broken_by or failure.args[0]
            subscription.close()
            with self._lock:
                self._submitted.pop()
                if self._broken_by:
                    # The peers then fail at once, and not at their timeout.
                    self._groups.clear()
            finish(result, failure)

        self._jobs.put(job)

    def _abandon(self) -> None:
        self._broken_by = self._broken_by or "a run was cancelled during a collective"

    def _explain(self, error: Exception) -> opcore.OpcoreError:
        """Without the traceback, which would keep the connections open."""
        if isinstance(error, opcore.OpcoreError):
            return error.with_traceback(None)
        cause = "failed"
        if "timed out" in str(error).lower() or "timeout" in str(error).lower():
            cause = f"got no answer from a peer within {self._patience:g} s"
        elif "by peer" in str(error) or "Broken pipe" in str(error):
            cause = "lost a peer, which has ended or failed"
        return opcore.OperatorError(
            f"rank {self.rank} of the world {self.name!r} {cause}: {first_line(error)}"
        )


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:  # It is the name of a machine.
        return False


def _serve(jobs: SimpleQueue[Callable[[], None] | None]) -> None:
    while job := jobs.get():
        job()
        del job  # It holds the world, which must be free to go.


def _release(
    thread: threading.Thread,
    jobs: SimpleQueue[Any],
    groups: dict[str, Any],
    submitted: list[object],
    exiting: threading.Event,
) -> None:
    """Also at exit: Gloo's threads abort the process if they meet a half-ended interpreter."""
    jobs.put(None)
    if submitted:
        _leak(groups.values())
        exiting.set()
    # Even with no work left, it may be inside torch, closing the connections of a broken world.
    if thread is not threading.current_thread():
        thread.join(_EXIT_SECONDS)
    groups.clear()


def _leak(objects: Iterable[Any]) -> None:
    """Freeing a group joins its threads, which may be stuck, or missing after a fork.

    Unfinished work would be freed by one of those threads, which needs the interpreter for it.
    """
    for each in list(objects):
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(each))
