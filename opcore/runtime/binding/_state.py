"""What a net's operators know of the run that they are in."""

from collections.abc import Mapping

from opcore.runtime.blobs._blob import Blob
from opcore.runtime.concurrency._cancellation import Cancellation
from opcore.runtime.concurrency._supervision import enclosing_runs


class RunState:
    """Shared by a net and its operators, which thus need no reference to the net."""

    __slots__ = ("blobs", "outer", "token")

    def __init__(self) -> None:
        self.token = Cancellation()
        self.blobs: Mapping[str, Blob] = {}
        # For an inner net, the state of the net whose operator created it.
        self.outer: RunState | None = None

    @property
    def outermost(self) -> "RunState":
        return self.outer.outermost if self.outer else self

    def is_contended(self, blob: Blob) -> bool:
        """Whether an unrelated net that is running now uses this blob too."""
        mine = self.outermost
        return any(s.outermost is not mine and blob in s.blobs.values() for s in running.copy())


class SharedState(RunState):
    """For a kernel instance that serves several frames, whose run is the calling code's."""

    __slots__ = ()

    def __init__(self) -> None:
        self.blobs, self.outer = {}, None

    @property
    def token(self) -> Cancellation:  # type: ignore[override]
        runs = enclosing_runs()
        return runs[-1][1] if runs else Cancellation()


# The states of the nets that are running, on any thread.
running: set[RunState] = set()
