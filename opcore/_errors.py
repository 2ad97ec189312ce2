"""Every error that opcore raises itself. All are RuntimeErrors, which Caffe2 programs catch."""

import contextlib
from collections.abc import Iterable


class OpcoreError(RuntimeError):
    """Says what happened, `where` it happened, and in `hint` what to do about it."""

    def __init__(self, message: str = "", *, hint: str = "", where: str = "") -> None:
        super().__init__(message)
        self.hint = hint
        self.where = where

    def __str__(self) -> str:
        first, newline, rest = str(self.args[0]).partition("\n")
        where = f" ({self.where})" if self.where else ""
        first = f"{first[:-1]}{where}:" if first.endswith(":") else first + where
        return first + newline + rest + (f". {self.hint}" if self.hint else "")


class NetError(OpcoreError):
    """A net, operator or plan cannot be built or created as it is defined."""


class UnknownOperatorError(NetError):
    """No usable library provides an operator on the device that it was asked for."""


class MissingBlobError(OpcoreError):
    """A blob that is needed does not exist, or holds no value."""


class OperatorError(OpcoreError):
    """An operator refuses its inputs or its arguments."""


class OperatorFailedError(OperatorError):
    """An expected failure, such as reading a closed queue. `allow_fail` turns it into False."""


class UnsupportedOperatorFeature(OperatorError):
    """Raised by a kernel's `__init__` to pass the operator on to the next engine."""


class InputError(OpcoreError, ValueError):
    """An input of a model is not of the type that its file declares."""


class OverloadedError(OpcoreError):
    """A model refuses a call, since as many as its `max_queue` are waiting."""


class RunCancelledError(OpcoreError):
    """A run was stopped from outside."""


class RunTimeoutError(RunCancelledError, TimeoutError):
    """A run took longer than its timeout."""


class FileFormatError(OpcoreError):
    """A file cannot be read as what it was meant to be."""


class LibraryLoadError(OpcoreError):
    """The operator library named `library` failed to load; `__cause__` says why."""

    def __init__(self, message: str = "", *, library: str = "", hint: str = "") -> None:
        super().__init__(message, hint=hint)
        self.library = library


class ProviderConflictError(OpcoreError):
    """Two libraries provide the same thing, and neither overrides the other."""


class OpcoreWarning(UserWarning):
    """The category of every warning that opcore gives."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known names closest to `name`, or '' if none is close."""
    import difflib  # Only errors need it, and start-up time counts.

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(name.lower(), by_lower_case, cutoff=0.7)
    return f"Did you mean {' or '.join(repr(by_lower_case[c]) for c in close)}?" if close else ""


def add_note(error: BaseException, note: str) -> None:
    """Once only, since an exception may be raised again; and not if it is frozen."""
    if note not in getattr(error, "__notes__", ()):
        with contextlib.suppress(AttributeError, TypeError):
            error.add_note(note)


def summarize(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
