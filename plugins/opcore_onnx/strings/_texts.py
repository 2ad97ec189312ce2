"""Joining, splitting, matching and normalising texts."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

import opcore
from opcore_numpy.kit import Array, dtype_name
from opcore_onnx._common import kernel
from opcore_onnx.strings._re2 import compile_re2


def _require_text(*tensors: Array) -> None:
    for x in tensors:
        if x.dtype != object:
            raise opcore.OperatorError(f"it takes text, not {dtype_name(x)}")


@kernel("StringConcat", 20, elementwise=True)
def string_concat(x: Array, y: Array) -> Array:
    """Each text of x followed by that of y, with broadcasting."""
    _require_text(x, y)
    return np.asarray(x + y, object)


@kernel("StringSplit", 20, sized_by=(0,))
def string_split(x: Array, *, delimiter: bytes = b"", maxsplit: int = -1) -> tuple[Array, Array]:
    """The parts of each text along a new axis, padded with empty ones, and how many there are."""
    _require_text(x)
    texts = x.flat if delimiter else map(bytes.strip, x.flat)
    rows = [text.split(delimiter or None, maxsplit) if text else [] for text in texts]
    counts = np.array([len(row) for row in rows], np.int64).reshape(x.shape)
    parts = np.full((*x.shape, counts.max(initial=0)), b"", object)
    is_part = np.arange(parts.shape[-1]) < counts[..., None]
    parts[is_part] = np.array([part for row in rows for part in row], object)
    return parts, counts


@kernel("RegexFullMatch", 20, elementwise=True, thread_safe=True)
class RegexFullMatch:
    """Whether the whole of each text matches a pattern in RE2's syntax."""

    def __init__(self, *, pattern: str = "") -> None:
        self._match = compile_re2(pattern).fullmatch

    def __call__(self, x: Array) -> Array:
        _require_text(x)
        matches = [self._match(text.decode()) is not None for text in x.flat]
        return np.array(matches, bool).reshape(x.shape)


def _lower(letter: str) -> str:
    return letter.lower()[0]


def _upper(letter: str) -> str:
    return next(each for each in (letter.upper(), letter.title(), letter) if len(each) == 1)


@kernel("StringNormalizer", 10, sized_by=(0,), thread_safe=True)
class StringNormalizer:
    """Drop the stop words from a row of words, and change the case of the others."""

    def __init__(
        self,
        *,
        case_change_action: Literal["NONE", "LOWER", "UPPER"] = "NONE",
        is_case_sensitive: bool = False,
        locale: str = "",
        stopwords: Sequence[str] = (),
    ) -> None:
        # These two languages have an i with a dot and one without, in both cases.
        is_turkic = locale[:2] in ("tr", "az")
        lower = _changing(_lower, str.lower, {"I": "\u0131"} if is_turkic else {})
        upper = _changing(_upper, str.upper, {"i": "\u0130"} if is_turkic else {})
        self._change = {"LOWER": lower, "UPPER": upper}.get(case_change_action, str)
        self._fold = str if is_case_sensitive or not stopwords else lower
        self._stopwords = frozenset(map(self._fold, stopwords))

    def __call__(self, x: Array) -> Array:
        _require_text(x)
        if not x.ndim or x.shape[:-1] not in ((), (1,)):
            raise opcore.OperatorError("the input must have the shape [words] or [1, words]")
        words = map(bytes.decode, x.flat)
        kept = [self._change(w).encode() for w in words if self._fold(w) not in self._stopwords]
        return np.array(kept or [b""], object).reshape(*x.shape[:-1], -1)


def _changing(
    letter: Callable[[str], str], ascii_word: Callable[[str], str], special: dict[str, str]
) -> Callable[[str], str]:
    """A change of case letter by letter, as in ONNX Runtime. Python's would turn ß into SS."""

    def change(word: str) -> str:
        if word.isascii() and not special:
            return ascii_word(word)
        return "".join(special.get(each) or letter(each) for each in word)

    return change
