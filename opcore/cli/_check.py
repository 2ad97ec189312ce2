"""Loading each library in a process of its own, where a crash or a hang harms nothing."""

import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from opcore._cores import core_count
from opcore._errors import summarize
from opcore.cli._progress import progress
from opcore.registry._library import Library
from opcore.registry._manifest import Manifest
from opcore.registry._registry import Registry

_LIMIT_SECONDS = 120


def load_in_children(registry: Registry, libraries: Sequence[Library]) -> None:
    """A library that loads stays pending here, with the manifest that its child found."""
    pending = [each for each in libraries if each.state == "pending"]
    pool = ThreadPoolExecutor(min(core_count(), 8))
    try:
        with progress("Loading libraries", len(pending)) as advance:
            for ended in as_completed([pool.submit(_try, registry, each) for each in pending]):
                ended.result()
                advance()
    finally:
        pool.shutdown(cancel_futures=True)


def _try(registry: Registry, library: Library) -> None:
    with tempfile.TemporaryDirectory() as folder:
        # Files, since a library may print anything, or leave a process holding a pipe open.
        found, failure = Path(folder, "found"), Path(folder, "failure")
        command = [sys.executable, "-P", "-m", __name__, repr(library.source.identity), folder]
        silent = subprocess.DEVNULL
        try:
            ended = subprocess.run(
                command, stdin=silent, stdout=silent, stderr=silent, timeout=_LIMIT_SECONDS
            )
            reason = _exit_reason(ended.returncode)
        except subprocess.TimeoutExpired:
            reason = f"it did not load within {_LIMIT_SECONDS} s"
        if found.exists() and not reason:
            registry.loader.set_manifest(library, Manifest.read(found))
        else:
            told = failure.read_text("utf-8") if failure.exists() else ""
            library.state, library.reason = "failed", told or reason or "it ended the process"


def _exit_reason(status: int) -> str:
    if status < 0:
        return f"it crashed the process: {signal.strsignal(-status)}"
    return f"it ended the process with status {status}" if status else ""


def _load_here(identity: str, folder: str) -> None:
    registry = Registry()
    registry.set_error_handler("ignore")
    (library,) = [each for each in registry.libraries() if repr(each.source.identity) == identity]
    registry.loader.load(library)
    if library.contents is not None:
        Path(folder, "found").write_text(library.contents.manifest.text(), "utf-8")
    elif library.cause is not None:
        Path(folder, "failure").write_text(summarize(library.cause), "utf-8", "replace")


if __name__ == "__main__":
    _load_here(*sys.argv[1:])
