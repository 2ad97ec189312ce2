"""What is done to an operator's blobs around its thunk: copies before it, and freeing after it."""

from collections.abc import Sequence

from opcore.compiler._resolution import Placement
from opcore.runtime.binding._state import RunState
from opcore.runtime.binding._thunks import Thunk
from opcore.runtime.blobs._blob import Blob
from opcore.runtime.blobs._ownership import is_held, unshare
from opcore.runtime.blobs._tracking import has_aliases, peek
from opcore.runtime.concurrency._events import Event


def changed_in_place(
    placement: Placement, inputs: Sequence[Blob], outputs: Sequence[Blob]
) -> Sequence[Blob]:
    """The blobs whose present arrays the kernel may write into."""
    if placement.takes_context and placement.may_block:
        return outputs  # It may do so through its workspace, as a Python operator does.
    # One that updates a blob with fresh arrays only puts them in the place of the old ones.
    if placement.takes_out or (placement.kernel.updates and not placement.kernel.fresh):
        return [blob for blob in outputs if blob in inputs]
    return ()


def unsharing(thunk: Thunk, blobs: Sequence[Blob], state: RunState) -> Thunk:
    def run() -> Event | None:
        for blob in blobs:
            if is_held(blob):
                unshare(blob, state.is_contended)
        return thunk()

    return run


def freeing(thunk: Thunk, blobs: Sequence[Blob], from_bytes: int) -> Thunk:
    def free(event: Event | None) -> None:
        for blob in blobs if event is None or event.exception is None else ():
            if getattr(peek(blob), "nbytes", 0) >= from_bytes and not has_aliases(blob):
                blob.clear()

    def run() -> Event | None:
        event = thunk()
        if event is None:
            free(None)
        else:
            event.add_callback(free)
        return event

    return run
