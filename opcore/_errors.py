"""Every error that opcore raises itself. All are RuntimeErrors, which Caffe2 programs catch."""

import contextlib
import functools
from collections.abc import Iterable
from typing import Any, TypeVar

# The most characters of one word, such as a name or a path, of one line, and of a whole text.
_WORD, _LINE, _TEXT = 300, 600, 4000


class OpcoreError(RuntimeError):
    """Says what happened, `where` it happened, and in `hint` what to do about it.

    A name, a list or a line that runs to several hundred characters is shown without its middle.
    """

    _longest_line = _LINE

    def __init__(self, message: str = "", *, hint: str = "", where: str = "") -> None:
        is_text = isinstance(message, str)
        super().__init__(shortened(message, self._longest_line) if is_text else message)
        self.hint = hint
        self.where = where

    def __str__(self) -> str:
        first, newline, rest = str(self.args[0]).partition("\n")
        where = f" ({shortened(self.where)})" if self.where else ""
        first = f"{first[:-1]}{where}:" if first.endswith(":") else first + where
        return first + newline + rest + (f". {shortened(self.hint)}" if self.hint else "")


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

    # It quotes the library's own error, which is no input, and all of which may matter.
    _longest_line = _TEXT

    def __init__(self, message: str = "", *, library: str = "", hint: str = "") -> None:
        super().__init__(message, hint=hint)
        self.library = library


class ProviderConflictError(OpcoreError):
    """Two libraries provide the same thing, and neither overrides the other."""


class OpcoreWarning(UserWarning):
    """The category of every warning that opcore gives."""

    def __str__(self) -> str:
        return shortened(super().__str__())


_E = TypeVar("_E", bound=OpcoreError)


def also(error: _E, *kinds: type[Exception]) -> _E:
    """The same error, but of Python's own `kinds` too, for the programs that catch those."""
    joined: _E = _joined_error(type(error), kinds, error.args[0])
    vars(joined).update(vars(error))
    return joined


def _joined_error(own: type, kinds: tuple[type, ...], message: str) -> Any:
    return _joined_class(own, kinds)(message)


@functools.cache
def _joined_class(own: type, kinds: tuple[type, ...]) -> type:
    def reduce(error: OpcoreError) -> tuple[Any, ...]:
        # The class has no name by which another process could find it.
        return _joined_error, (own, kinds, error.args[0]), vars(error)

    return type(own.__name__, (own, *kinds), {"__module__": own.__module__, "__reduce__": reduce})


def shortened(text: str, longest_line: int = _LINE) -> str:
    """A message whose overlong words and lines have lost their middles."""
    if len(text) <= _WORD:
        return text
    lines = (
        " ".join(_without_middle(word, _WORD) for word in line.split(" "))
        for line in text.split("\n")
    )
    return _without_middle("\n".join(_without_middle(line, longest_line) for line in lines), _TEXT)


def _without_middle(text: str, most: int) -> str:
    kept = most * 2 // 5
    return text if len(text) <= most else f"{text[:kept]}...{text[-kept:]}"


def shown(value: object) -> str:
    """A short `repr` of what a user gave, however large or deeply nested that is."""
    import reprlib

    brief = reprlib.Repr()
    brief.maxlevel, brief.maxstring, brief.maxother = 3, 80, 80
    return _without_middle(brief.repr(value), 200)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known names closest to `name`, or '' if none is close."""
    import difflib  # Only errors need it, and start-up time counts.

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(str(name).lower(), by_lower_case, cutoff=0.7)
    return f"Did you mean {' or '.join(repr(by_lower_case[c]) for c in close)}?" if close else ""


def add_note(error: BaseException, note: str) -> None:
    """Once only, since an exception may be raised again; and not if it is frozen."""
    note = shortened(note)
    if note not in getattr(error, "__notes__", ()):
        with contextlib.suppress(AttributeError, TypeError):
            error.add_note(note)


def summarize(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
