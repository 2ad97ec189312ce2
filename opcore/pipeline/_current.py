"""The workspace that a function of this package uses when it is given none."""

from collections.abc import Callable

from opcore.runtime._workspace import Workspace

_own = Workspace()
_provider: Callable[[], Workspace] | None = None


def default_workspace() -> Workspace:
    return _provider() if _provider else _own


def set_default_workspace(provider: Callable[[], Workspace] | None) -> None:
    """Have sessions and records that are given no workspace call `provider` for one."""
    global _provider
    _provider = provider
