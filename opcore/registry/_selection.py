"""The environment variables that choose which libraries may be loaded."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from opcore._errors import did_you_mean

_DISABLE, _ALLOW = "OPCORE_DISABLE_LIBRARIES", "OPCORE_ALLOW_LIBRARIES"


def matches(names: Iterable[str], patterns: list[str]) -> bool:
    """As in the names of distributions, letter case does not count, and `-` is the same as `_`."""
    return any(fnmatchcase(_folded(name), _folded(each)) for name in names for each in patterns)


def is_selecting() -> bool:
    return bool(_patterns(_DISABLE) or _patterns(_ALLOW))


def why_disabled(names: set[str]) -> str:
    """Empty if the library that has these names may be loaded."""
    if matches(names, _patterns(_DISABLE)):
        return f"is disabled by {_DISABLE}"
    if (allowed := _patterns(_ALLOW)) and not matches(names, allowed):
        return f"is disabled, since {_ALLOW} does not list it"
    return ""


def unmatched(names: set[str]) -> Iterator[str]:
    """A warning for each entry of the variables that matches none of these names."""
    for variable in (_DISABLE, _ALLOW):
        for pattern in _patterns(variable):
            if not matches(names, [pattern]):
                message = f"{variable} lists {pattern[:200]!r}, which matches no known library"
                yield f"{message}. {did_you_mean(pattern, names) or 'opcore-list shows them.'}"


def _patterns(variable: str) -> list[str]:
    return os.environ.get(variable, "").replace(",", " ").split()


def _folded(name: str) -> str:
    # A hyphen in a range, as in `[a-z]`, is no part of a name.
    return re.sub(r"-(?![^\[]*\])", "_", name.lower())
