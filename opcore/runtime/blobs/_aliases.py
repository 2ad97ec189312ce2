"""Which of a workspace's blobs share memory, for passes, whose work holds only while that does."""

import weakref

from opcore.runtime.blobs._namespace import Namespace
from opcore.runtime.blobs._tracking import has_aliases, memory_of, tracking


class KnownAliases:
    """It does not keep the workspace alive."""

    def __init__(self, workspace: Namespace) -> None:
        self._workspace = weakref.ref(workspace)
        self._count = tracking.alias_count
        self.pairs = self._find()

    def have_changed(self) -> bool:
        """Whether some net has made aliases of the workspace's blobs since `pairs` was found."""
        if (count := tracking.alias_count) == self._count:
            return False
        if set(self._find()) - set(self.pairs):
            return True
        self._count = count
        return False

    def _find(self) -> list[tuple[str, str]]:
        workspace, first = self._workspace(), dict[object, str]()
        blobs = dict(workspace.blobs).items() if workspace is not None else ()
        # The first of a group is paired with itself, as the others may have no name here.
        return [(first.setdefault(memory_of(b), name), name) for name, b in blobs if has_aliases(b)]
