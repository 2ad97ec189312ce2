"""A database: a path in a format, used within the limits of a workspace."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from opcore._errors import FileFormatError, OpcoreError
from opcore._misuse import explains_misuse
from opcore.runtime._workspace import Workspace
from opcore.storage._format import DBFormat, Record
from opcore.storage._minidb import MiniDB


class Database:
    """Nothing is opened until it is read or written. `db_type` may be in any case.

    The workspace gives the root of a relative path, the formats, and the limits on writing.
    A leading `~` is the home folder.
    """

    @explains_misuse
    def __init__(
        self,
        path: str | os.PathLike[str],
        db_type: str = "minidb",
        workspace: Workspace | None = None,
    ) -> None:
        if not os.fspath(path) or "\0" in os.fspath(path):
            raise OpcoreError(f"{os.fspath(path)!r} cannot be the path of a database")
        self.workspace = workspace or Workspace()
        self.path = self.workspace.resolve_path(path)
        self.db_type = db_type.lower()
        self.format = _find_format(self.db_type, self.workspace)

    def __str__(self) -> str:
        return f"{self.db_type} {str(self.path)!r}"

    def read(self) -> Iterator[Record]:
        """Each (key, value). Raises `FileFormatError` on reaching damage."""
        with self._explained("read", FileFormatError):
            self.path.stat()
            self._require_kind(self.path)
            yield from self._permitted_records()

    def replace(self, records: Iterable[Record]) -> None:
        """Make these the only records. After a failure or a kill, the old ones are all there."""
        from opcore.storage._replacing import replacing  # Loading a model does without its imports.

        target = self._target()
        self.workspace.resolve_path(target.parent, write=True)
        with self._explained("write", OpcoreError), replacing(target) as new:
            self.format.write(new, records)
            if self.format.is_busy(target):
                raise ValueError("a reader still has it open")

    def append(self, records: Iterable[Record]) -> None:
        """Add records in place, to a database that is created if there is none."""
        target = self._target()
        with self._explained("write", OpcoreError):
            self._require_permission(target)
            self.format.write(target, records)

    def _permitted_records(self) -> Iterator[Record]:
        """Opening a folder takes a lock file, and may rewrite its logs."""
        try:
            if self.format.folder_files:
                self._require_permission(self.path)
        except OpcoreError as refusal:
            if (records := self.format.read_untouched(self.path)) is not None:
                return records
            message = f"reading {self} writes into its folder, and {refusal.args[0]}"
            raise OpcoreError(message, hint=refusal.hint) from None
        return self.format.read(self.path)

    def _target(self) -> Path:
        """Where links lead, unless something lies there that is not for this format to replace."""
        target = Path(os.path.realpath(self.workspace.resolve_path(self.path, write=True)))
        pattern = self.format.folder_files
        with self._explained("write", OpcoreError):
            if target.exists():
                self._require_kind(target)
                # A rename would get past the protection that the owner has set.
                if not os.access(target, os.W_OK):
                    raise ValueError("it is read-only")
            for each in target.iterdir() if target.is_dir() else ():
                if each.is_dir() or not re.fullmatch(pattern or "", each.name):
                    raise ValueError(f"it holds {each.name!r}, which is no part of a database")
        return target

    def _require_kind(self, path: Path) -> None:
        """This also keeps out pipes, on which opening would wait for ever."""
        if self.format.folder_files and not path.is_dir():
            raise ValueError("it is not a folder")
        if not self.format.folder_files and not path.is_file():
            kind = "a folder, which needs another db_type" if path.is_dir() else "not a plain file"
            raise ValueError(f"it is {kind}")

    def _require_permission(self, path: Path) -> None:
        """A file inside a folder may be a link that leads out of it."""
        for each in [path, *filter(Path.is_symlink, path.glob("*"))]:
            self.workspace.resolve_path(each, write=True)

    @contextlib.contextmanager
    def _explained(self, verb: str, kind: type[OpcoreError]) -> Iterator[None]:
        try:
            yield
        except OpcoreError:
            # A run's timeout is an OSError too.
            raise
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise kind(f"cannot {verb} {self}: {cause}") from error


def _find_format(name: str, workspace: Workspace) -> DBFormat:
    if name == "minidb":
        return MiniDB()
    known = {each.lower(): each for each in workspace.registry.names("DB format")}
    if name not in known:
        hint = f"The formats are {', '.join(['minidb', *known])}."
        raise OpcoreError(f"there is no DB format {name!r}", hint=hint)
    found: DBFormat = workspace.registry.get("DB format", known[name])
    return found
