"""One library: its state, and the steps of loading it."""

import contextlib
import inspect
import json
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Literal, NamedTuple

from opcore._errors import LibraryLoadError, summarize
from opcore.registry import _selection
from opcore.registry._contents import Contents, check_api
from opcore.registry._discovery import Distribution
from opcore.registry._files import is_file, read_file
from opcore.registry._forks import loads
from opcore.registry._manifest import Manifest, Offer, manifest_path
from opcore.registry._sources import Source, is_installed

# "unavailable" is a library whose manifest requires a module that is not installed.
# "removed" is one that `Registry.add` or a later load has made obsolete.
State = Literal["pending", "loaded", "failed", "disabled", "unavailable", "removed"]
PROVIDES_NOTHING = "has no kernel among its globals; a package's __init__ must import its kernels"


@dataclass(eq=False, repr=False)
class Library:
    """What is known of a library, whether or not it has been imported."""

    name: str
    source: Source
    distribution: Distribution | None = None
    other_names: set[str] = field(default_factory=set)
    state: State = "pending"
    reason: str = ""
    manifest: Manifest | None = None
    contents: Contents | None = None
    cause: BaseException | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    def __str__(self) -> str:
        origin = " ".join(self.name_and_version).strip() or str(self.source)
        return f"library {self.name!r}" + (f" ({origin})" if origin not in ("", self.name) else "")

    @property
    def name_and_version(self) -> tuple[str, str]:
        return self.distribution.name_and_version if self.distribution else ("", "")

    @property
    def manifest_file(self) -> Path | None:
        return manifest_path(self.source.file) if self.source.file else None

    @property
    def has_manifest_file(self) -> bool:
        return bool(self.manifest_file and is_file(self.manifest_file))

    @property
    def names(self) -> set[str]:
        """All that a user may call it: its own names, its module's and its distribution's."""
        return {self.name, self.source.module, self.name_and_version[0], *self.other_names} - {""}

    def matches(self, patterns: list[str]) -> bool:
        return _selection.matches(self.names, patterns)

    @property
    def is_added(self) -> bool:
        """Whether `Registry.add` made it."""
        return isinstance(self.source.namespace, SimpleNamespace)

    @property
    def is_unread(self) -> bool:
        """Whether only loading it can tell what it provides."""
        return self.state == "pending" and self.manifest is None

    @property
    def is_loading_here(self) -> bool:
        return (threading.get_ident(), self) in loads

    def examine(self) -> None:
        """Learn what can be known without an import: its manifest, and whether it may be loaded."""
        # Loading meets a bad manifest again, and tells the handler.
        with contextlib.suppress(OSError, ValueError):
            self.manifest = Manifest.read(self.manifest_file) if self.manifest_file else None
        self.check_requirements()
        if _selection.is_selecting() and (reason := _selection.why_disabled(self.names)):
            self.state, self.reason = "disabled", reason

    def check_requirements(self) -> None:
        if self.manifest and self.state in ("pending", "unavailable"):
            missing = self.missing_requirement()
            self.state, self.reason = "unavailable" if missing else "pending", missing

    def missing_requirement(self) -> str:
        """Says which module it needs and how to install that, or is empty."""
        for module, advice in self.manifest.requires.items() if self.manifest else ():
            if not is_installed(module):
                return f"needs {module}, which is not installed. {advice}".strip()
        return ""

    def checked_manifest(self) -> Manifest | None:
        """Raise if it is unreadable, or is for another plugin API."""
        manifest, file = self.manifest, self.manifest_file
        if manifest is None and file and is_file(file):
            manifest = Manifest.read(file)
        if manifest:
            check_api(manifest.api)
        return manifest

    def mentions(self, text: str, after: str = "") -> bool:
        """Whether the source holds `text` in quotes, following the regular expression `after`."""
        file = self.source.file
        if file is None or file.suffix != ".py":
            return False
        quoted = re.compile(f"{after}['\"]{re.escape(text)}['\"]".encode(errors="replace"))
        plain = text.encode(errors="replace")
        with contextlib.suppress(OSError):
            files = file.parent.rglob("*.py") if file.stem == "__init__" else [file]
            return any(
                plain in code and quoted.search(code) for code in map(Path.read_bytes, files)
            )
        return False

    def may_have_gained(self, operator: str) -> bool:
        """Whether its source suggests that it has an operator which its manifest lacks.

        Only a load can tell, and that may import something as large as torch. So a mere word in
        quotes counts only if it looks like an operator's name and the library requires nothing.
        """
        if self.manifest is None or not self.mentions(operator):
            return False
        if any(offer.name == operator for offer in self.manifest.offers):
            return False
        is_cheap_guess = operator[:1].isupper() and not self.manifest.requires
        return is_cheap_guess or self.mentions(operator, after=r"@[\w.]+\(\s*")

    def why_absent(self, name: str) -> str:
        """The sentence under which the library's NAME.absent.json lists an operator, if any."""
        if file := self.source.file:
            # Few libraries have one, and a damaged one must not hide the error being worded.
            with contextlib.suppress(OSError, ValueError, TypeError):
                reasons = dict(json.loads(read_file(manifest_path(file, ".absent.json")) or "{}"))
                return next((str(why) for why, names in reasons.items() if name in names), "")
        return ""

    def error(self, wanted: str = "") -> LibraryLoadError:
        """A new exception each time, since raising one adds to it."""
        subject = f"{wanted} comes from {self}, which" if wanted else str(self)
        error = LibraryLoadError(f"{subject} {self.trouble}", library=self.name)
        error.__cause__ = self.cause
        return error

    @property
    def trouble(self) -> str:
        if self.manifest and self.manifest.is_empty and self.state in ("pending", "loaded"):
            return PROVIDES_NOTHING
        trouble = f"failed to load:\n  {summarize(self.cause)}" if self.cause else self.reason
        return trouble + self.whereabouts if self.state == "failed" else trouble

    @property
    def whereabouts(self) -> str:
        """A line that gives its file, which may be a stale copy that hides the right one."""
        file = self.source.found_file()
        return f"\n  (found at {file})" if file and str(file) not in str(self) else ""

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        """Make racing threads take turns, so that a module that fails is run only once.

        A thread that is inside an import may hold a lock that the one ahead needs. It does not
        wait here but in the import system, which can detect that deadlock.
        """
        lock, load = self.lock, (threading.get_ident(), self)
        is_locked = lock.acquire(blocking=False) or (not _inside_import() and lock.acquire())
        try:
            loads.add(load)
            yield
        finally:
            loads.discard(load)
            if is_locked:
                lock.release()


class Provider(NamedTuple):
    library: Library
    offer: Offer


def _inside_import() -> bool:
    frame = inspect.currentframe()
    while frame and frame.f_code.co_filename != "<frozen importlib._bootstrap>":
        frame = frame.f_back
    return frame is not None
