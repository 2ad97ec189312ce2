"""Translating patterns from RE2's syntax into that of Python's `re`.

They look alike and mean other things: in RE2, `\\d` and `\\w` are ASCII, `$` does not match before
a last newline, and `a{,2}` is plain text. So nothing is passed through. Each token is read as RE2
would read it, and written in a form that has one meaning in Python.
"""

import re
import sys
import unicodedata
from functools import cache
from itertools import groupby

import opcore

_MOST_REPEATS = 1000
_CONTROLS = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
# Python's own \B does not match in an empty text.
_ANCHORS = {"A": r"\A", "z": r"\Z", "b": r"(?a:\b)", "B": r"(?!(?a:\b))"}
_NAMED_SETS = {
    "d": "0-9",
    "s": r"\t\n\f\r ",
    "w": "0-9A-Za-z_",
    ":alnum": "0-9A-Za-z",
    ":alpha": "A-Za-z",
    ":ascii": r"\x00-\x7f",
    ":blank": r"\t ",
    ":cntrl": r"\x00-\x1f\x7f",
    ":digit": "0-9",
    ":graph": "!-~",
    ":lower": "a-z",
    ":print": " -~",
    ":punct": r"!-/:-@\[-`{-~",
    ":space": r"\t-\r ",
    ":upper": "A-Z",
    ":word": "0-9A-Za-z_",
    ":xdigit": "0-9A-Fa-f",
}


def compile_re2(pattern: str) -> re.Pattern[str]:
    """Raises NetError for a pattern that RE2 refuses, or that `re` cannot express."""
    try:
        return re.compile(_Translator(pattern).translate())
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        reason = error.msg if isinstance(error, re.error) else error
        raise opcore.NetError(f"the pattern {pattern!r} cannot be used: {reason}") from None


def _escaped(code: int) -> str:
    return rf"\U{code:08x}"


@cache
def _category_runs() -> list[tuple[str, str]]:
    """Each run of characters in one of Unicode's general categories, written as a range."""
    runs, first = [], 0
    for name, run in groupby(map(unicodedata.category, map(chr, range(sys.maxunicode + 1)))):
        count = len(list(run))
        # Characters that are not assigned belong to no category in RE2.
        if name != "Cn":
            runs.append((name, f"{_escaped(first)}-{_escaped(first + count - 1)}"))
        first += count
    return runs


def _unicode_set(name: str) -> str:
    ranges = "".join(run for category, run in _category_runs() if name in (category, category[0]))
    if not ranges and name != "Any":
        raise ValueError(f"{name!r} is no general category of Unicode, and scripts are unsupported")
    return ranges or r"\s\S"


class _Translator:
    def __init__(self, pattern: str) -> None:
        self._pattern, self._at = pattern, 0
        # The flags that are on, for the whole pattern and for each group that is open.
        self._flags: list[set[str]] = [set()]

    def translate(self) -> str:
        pieces = []
        while self._at < len(self._pattern):
            pieces.append(self._repetition() or self._piece())
        return "".join(pieces)

    def _take(self, token: str) -> re.Match[str] | None:
        found = re.compile(token, re.DOTALL | re.ASCII).match(self._pattern, self._at)
        self._at = found.end() if found else self._at
        return found

    def _error(self, what: str) -> ValueError:
        return ValueError(f"{what} at position {self._at}")

    def _repetition(self) -> str:
        found = self._take(r"([*+?]|\{(0|[1-9]\d*)(?:,(0|[1-9]\d*)?)?\})\??")
        if not found:
            return ""
        if max(int(found[2] or 0), int(found[3] or 0)) > _MOST_REPEATS:
            raise self._error(f"a count above {_MOST_REPEATS}")
        # Laziness cannot change whether a whole text matches. As `re` refuses a repetition that
        # follows a lazy one, it then refuses `a*+` like RE2, and does not read it as possessive.
        return found[1] + "?"

    def _piece(self) -> str:
        flags = self._flags[-1]
        if found := self._take(r"\(\?(?=[imsU-])([imsU]*)(?:-([imsU]+))?([:)])"):
            changed = (flags | set(found[1])) - set(found[2] or "")
            self._flags[-1:] = [flags, changed] if found[3] == ":" else [changed]
            return "(?:" if found[3] == ":" else ""
        if self._take(r"\((?:\?:|\?P?<\w+>|(?!\?))"):
            self._flags.append(flags)
            return "(?:"
        if self._take(r"\)"):
            if len(self._flags) == 1:
                raise self._error("an unmatched )")
            self._flags.pop()
            return ")"
        if self._take(r"\(\?"):
            raise self._error("a kind of group that RE2 lacks")
        if self._take(r"\|"):
            return "|"
        if self._take(r"\."):
            return "(?s:.)" if "s" in flags else "."
        if found := self._take(r"[$^]"):
            ends = r"(?:\A)" if found[0] == "^" else r"(?:\Z)"
            return f"(?m:{found[0]})" if "m" in flags else ends
        if found := self._take(r"\\([AzbB])"):
            return f"(?:{_ANCHORS[found[1]]})"
        if found := self._take(r"\\Q(.*?)(?:\\E|\Z)"):
            atoms = [_escaped(ord(each)) for each in found[1]]
        elif found := self._take(r"\[(\^?)"):
            atoms = [self._class(is_negated=bool(found[1]))]
        else:
            atoms = [self._named_set() or _escaped(self._character())]
        return "".join(f"(?i:{atom})" if "i" in flags else atom for atom in atoms)

    def _class(self, is_negated: bool) -> str:
        sets: list[str] = []
        ranges = ""
        while not ((sets or ranges) and self._take(r"\]")):
            if found := self._take(r"\[:(\^?)(.*?):\]"):
                if (members := _NAMED_SETS.get(f":{found[2]}")) is None:
                    raise self._error(f"the unknown class {found[0]}")
                sets.append(f"[{found[1]}{members}]")
            elif named := self._named_set():
                sets.append(named)
            else:
                ranges += _escaped(self._character())
                if self._take(r"-(?!\])"):
                    ranges += f"-{_escaped(self._character())}"
        sets += [f"[{ranges}]"] if ranges else []
        # A look-ahead is never tried twice, so sets that overlap cause no backtracking.
        return f"(?:(?{'!' if is_negated else '='}{'|'.join(sets)})(?s:.))"

    def _named_set(self) -> str:
        if found := self._take(r"\\([dswDSW])"):
            return f"[{'^' * found[1].isupper()}{_NAMED_SETS[found[1].lower()]}]"
        if found := self._take(r"\\([pP])(?:\{(\^?)(\w+)\}|(\w))"):
            is_negated = (found[1] == "P") != bool(found[2])
            return f"[{'^' * is_negated}{_unicode_set(found[3] or found[4])}]"
        return ""

    def _character(self) -> int:
        if found := self._take(r"\\(0[0-7]{0,2}|[1-7][0-7]{1,2})"):
            return int(found[1], 8)
        if found := self._take(r"\\x(?:([0-9A-Fa-f]{2})|\{([0-9A-Fa-f]+)\})"):
            return ord(chr(int(found[1] or found[2], 16)))  # Refuses what Unicode lacks.
        if found := self._take(r"\\([afnrtv])"):
            return ord(_CONTROLS[found[1]])
        if found := self._take(r"\\([^0-9A-Za-z\x80-\U0010ffff])|([^\\])"):
            return ord(found[1] or found[2])
        rest = self._pattern[self._at : self._at + 2]
        raise self._error(f"the unsupported escape {rest}" if rest else "a missing ]")
