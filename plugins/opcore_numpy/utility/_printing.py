"""Showing a blob's values while a net runs."""

import sys

import numpy as np

import opcore
from opcore_numpy.kit import FLOATS, Array, kernel, require_dtype

_DEFAULT_LIMIT = 1000
# What would lead out of the folder, or is no part of a file's name on some system.
_ESCAPES = {code: f"%{code:02X}" for code in (*range(32), *b'%/\\:*?"<>|')}


class _LogFile:
    """A file named after the operator's input. The first line replaces what it held."""

    def __init__(self, ctx: opcore.Context, suffix: str) -> None:
        name = ctx.definition.input[0].translate(_ESCAPES) + suffix
        self._path = ctx.workspace.resolve_path(name, write=True)
        self._mode = "w"

    def write(self, line: str) -> None:
        try:
            with self._path.open(self._mode, encoding="utf-8") as file:
                file.write(line)
        except OSError as error:
            raise opcore.OperatorError(f"it cannot write {self._path}: {error.strerror}") from None
        self._mode = "a"


def _plain(value: object) -> str:
    """Text that stays on its line and sends the terminal no commands."""
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return text if text.isprintable() else repr(text)


@kernel("Print", pure=False)
class Print:
    """Write a blob's first `limit` (1000) values to standard error, or to the file NAME.log."""

    def __init__(
        self, ctx: opcore.Context, *, to_file: bool = False, limit: int = 0, every_n: int = 1
    ) -> None:
        if every_n < 1 or limit < 0:
            raise opcore.OperatorError("'every_n' must be 1 or more, and 'limit' 0 or more")
        self._name = _plain(ctx.definition.input[0])
        self._file = _LogFile(ctx, ".log") if to_file else None
        self._limit = limit or _DEFAULT_LIMIT
        self._every_n = every_n
        self._runs = 0

    def __call__(self, x: object) -> None:
        self._runs += 1
        if (self._runs - 1) % self._every_n:
            return
        if isinstance(x, np.ndarray):
            values = ",".join(map(_plain, x.ravel()[: self._limit]))
            dtype = "string" if x.dtype == object else x.dtype
            text = f"{dtype}{list(x.shape)}: {values}" + ",..." * (x.size > self._limit)
        else:
            text = _plain(x)
        (self._file or sys.stderr).write(f"{self._name} {text}\n")


@kernel("Summarize", pure=False, outputs=(0, 1))
class Summarize:
    """The minimum, maximum, mean and sample deviation; `to_file` adds them to NAME.summary."""

    def __init__(self, ctx: opcore.Context, *, to_file: bool = False) -> None:
        self._file = _LogFile(ctx, ".summary") if to_file else None

    def __call__(self, x: Array) -> Array:
        require_dtype(FLOATS, x)
        if not x.size:
            raise opcore.OperatorError("an empty tensor has no summary")
        deviation = x.std(dtype=np.float64, ddof=1) if x.size > 1 else 0
        summary = np.array([x.min(), x.max(), x.mean(dtype=np.float64), deviation], x.dtype)
        if self._file:
            self._file.write(" ".join(f"{value:g}" for value in summary) + "\n")
        return summary
