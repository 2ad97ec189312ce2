"""Carrying out a program's transfers, around the thunks of the operators that need them.

A kernel is bound to private cells in place of the blobs whose values may have to travel. A blob
that it both reads and writes is moved itself, since nothing else may use that blob meanwhile.
"""

import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from numpy import ndarray

from opcore.compiler._resolution import Placement
from opcore.compiler._transfers import Place, Transfers
from opcore.devices._devices import DeviceEvent, backend_of
from opcore.devices._moving import Mover, is_numeric
from opcore.registry._registry import Registry
from opcore.runtime.binding._thunks import Thunk
from opcore.runtime.blobs._blob import Blob
from opcore.runtime.blobs._tracking import has_aliases, peek
from opcore.runtime.concurrency._events import Event


class SharedCopy:
    """One value in one place. Its first reader makes the copy, and its last lets go of it."""

    def __init__(self) -> None:
        self.readers = 0
        self._lock = threading.Lock()
        self.forget()

    def forget(self) -> None:
        self._source: Any = None
        self._copy: Any = None
        self._arrival: DeviceEvent | None = None
        self._taken = 0

    def take(self, value: Any, to_host: bool, mover: Mover) -> Any:
        with self._lock:
            stream = mover.stream
            if self._source is not value:
                self._copy, self._source = mover.move(value, to_host), value
                is_queued = mover.queues_copies and not to_host and self.readers > 1
                self._arrival = stream.record() if stream and is_queued else None
            elif self._arrival and stream:
                stream.wait(self._arrival)
            elif self._arrival:
                self._arrival.synchronize()
            copy = self._copy
            self._taken += 1
            if self._taken >= self.readers:
                self.forget()
            return copy


class Transferring:
    """One operator's thunk. `bind` makes the kernel's own, from its inputs and outputs."""

    def __init__(
        self,
        placement: Placement,
        transfers: Transfers,
        inputs: Sequence[Blob],
        outputs: Sequence[Blob],
        bind: Callable[[Sequence[Blob], Sequence[Blob]], Thunk],
        copies: dict[Hashable, SharedCopy],
        registry: Registry,
    ) -> None:
        device = placement.device
        backend = None if device.type == "cpu" else backend_of(device, registry)
        self._mover = Mover(device, backend, placement.backend is not None, registry)
        self._inputs = inputs
        self._follows_strings = placement.kernel.portable and not placement.on_host
        self._output_place = transfers.outputs
        # A kernel with a context may have written the blob itself, under a lock that is now open.
        self._moves_back = transfers.outputs is not None and not placement.takes_context
        given, results = list(inputs), list(outputs)
        self._staged: list[tuple[Blob, Blob, Place, SharedCopy]] = []
        self._in_place: dict[Blob, Place] = {}
        for position, place, key in transfers.inputs:
            blob = inputs[position]
            if blob in outputs:
                self._in_place[blob] = place
                continue
            given[position] = cell = Blob(blob.name)
            shared = copies.setdefault(key, SharedCopy())
            shared.readers += 1
            self._staged.append((blob, cell, place, shared))
        self._results: list[tuple[Blob, Blob]] = []
        for position, blob in enumerate(outputs) if transfers.outputs else ():
            if blob not in inputs:
                results[position] = cell = Blob(blob.name)
                self._results.append((blob, cell))
        self._thunk = bind(given, results)

    def __call__(self) -> Event | None:
        try:
            moved = self._bring_inputs()
            event = self._thunk()
        finally:
            for _, cell, _, _ in self._staged:
                cell.clear()
        if self._output_place is None:
            return event
        if event is None:
            self._send_outputs(moved)
            return None
        sent = Event()

        def send(ended: Event) -> None:
            try:
                if ended.exception is not None:
                    raise ended.exception
                self._send_outputs(moved)
            except BaseException as error:
                sent.fail(error)
            else:
                sent.succeed()

        sent.record()
        event.add_callback(send)
        return sent

    def _bring_inputs(self) -> list[Blob]:
        """Returns the blobs that have moved themselves."""
        mover, moved = self._mover, []
        # No device holds strings, so a portable kernel that is given any works on the host.
        has_strings = self._follows_strings and any(map(_holds_strings, self._inputs))
        for blob, cell, place, shared in self._staged:
            value, to_host = blob.value, has_strings or place is Place.HOST
            if self._must_move(value, place, to_host):
                # The compiler has seen no write through an alias.
                is_planned = not (has_strings or has_aliases(blob))
                value = (
                    shared.take(value, to_host, mover) if is_planned else mover.move(value, to_host)
                )
            cell.value = value
        for blob, place in self._in_place.items():
            value, to_host = blob.value, has_strings or place is Place.HOST
            if self._must_move(value, place, to_host):
                copy = mover.move(value, to_host)
                # Another net may have moved and updated it meanwhile.
                if peek(blob) is value:
                    blob.value = copy
                moved.append(blob)
        return moved

    def _must_move(self, value: Any, place: Place, to_host: bool) -> bool:
        if place is Place.DEVICE_UNLESS_SIZES and is_numeric(value) and value.dtype.kind in "iu":
            return False
        return self._mover.is_elsewhere(value, to_host)

    def _send_outputs(self, moved: Sequence[Blob]) -> None:
        for blob, cell in self._results:
            if not cell.is_empty:
                blob.value = self._sent(cell.value)
                cell.clear()
        for blob in moved if self._moves_back else ():
            blob.value = self._sent(blob.value)

    def _sent(self, value: Any) -> Any:
        mover, to_host = self._mover, self._output_place is Place.HOST
        return mover.move(value, to_host) if mover.is_elsewhere(value, to_host) else value


def _holds_strings(blob: Blob) -> bool:
    return type(peek(blob)) is ndarray and not is_numeric(peek(blob))


def unless_on_host(blobs: Sequence[Blob], transferring: Thunk, plain: Thunk) -> Thunk:
    """Most of the host's operators never meet a device's value, and this spares them the cells."""

    def run() -> Event | None:
        for blob in blobs:
            if type(peek(blob)) is not ndarray:
                return transferring()
        return plain()

    return run
