"""A manifest lists what a library provides, so that nothing need be imported to find out."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from opcore.registry._files import read_file

SUFFIX = ".opcore.json"
# A manifest with none of these is written in format 1, which the first release reads too.
_FORMAT_2_FIELDS = ("domain", "version", "stage", "operators", "magic", "classes", "weights_only")
Key: TypeAlias = tuple[str, str, str, int, str, str]


class Offer(NamedTuple):
    """One thing that a library provides. Only the fields that are set stand in the file."""

    kind: str
    name: str
    device: str = ""
    engine: str = ""
    arrays: str = "numpy"
    overrides: bool = False
    device_type: int = -1
    signature: str = ""
    doc: str = ""
    domain: str = ""
    version: int = 0
    # A pass's stage, and the operators that it is for, with spaces between them.
    stage: str = ""
    operators: str = ""
    # The fields of a `ModelFormat`. The bytes of `magic` are written as Latin-1.
    magic: str = ""
    classes: str = ""
    weights_only: bool = False

    @property
    def key(self) -> Key:
        return self.kind, self.domain, self.name, self.version, self.device, self.engine

    def __str__(self) -> str:
        return f"{self.kind} {qualified(self.name, self.domain, self.version)}"


def qualified(name: str, domain: str = "", version: int = 0) -> str:
    """A name as messages give it."""
    text = f"{name!r} version {version}" if version else repr(name)
    return f"{text} in the domain {domain!r}" if domain else text


_FIELDS = set(zip(Offer._fields, map(type, Offer("", "")), strict=True))


class Manifest:
    def __init__(
        self,
        entries: Sequence[Mapping[str, Any]],
        api: int = 1,
        requires: Mapping[str, str] | None = None,
    ) -> None:
        # Each entry is the fields of an Offer, which is made only when it is asked for: a program
        # reads every manifest and uses little of most. They are kept by kind, then domain and name.
        self._entries: dict[str, dict[tuple[str, str], list[Mapping[str, Any]]]]
        self._entries = defaultdict(lambda: defaultdict(list))
        for entry in entries:
            self._entries[entry["kind"]][entry.get("domain", ""), entry["name"]].append(entry)
        self.api = api
        # The modules that the library cannot load without, each with the way to install it.
        self.requires = dict(requires or {})

    def find(self, kind: str, name: str | None = None, domain: str = "") -> list[Offer]:
        """The offers of one thing, or with no name all offers of a kind."""
        named = self._entries.get(kind, {})
        groups = named.values() if name is None else [named.get((domain, name), [])]
        return [Offer(**entry) for group in groups for entry in group]

    def names(self, kind: str, domain: str) -> list[str]:
        return [name for its_domain, name in self._entries.get(kind, ()) if its_domain == domain]

    @property
    def offers(self) -> list[Offer]:
        return [offer for kind in self._entries for offer in self.find(kind)]

    @property
    def is_empty(self) -> bool:
        return not self._entries

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        if (text := read_file(path)) is None:
            raise FileNotFoundError(f"there is no manifest {path}")
        try:
            content = json.loads(text)
            if content["format"] not in (1, 2):
                raise ValueError(f"its format is {content['format']!r}; this opcore reads 1 and 2")
            entries = content["provides"]
            types = map(type, chain.from_iterable(map(dict.values, entries)))
            for name, kind in set(zip(chain.from_iterable(entries), types, strict=True)) - _FIELDS:
                raise ValueError(f"a {name!r} in it cannot be a {kind.__name__}")
            return cls(entries, content["api"], dict(content["requires"]))
        except (KeyError, TypeError, ValueError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(
                f"the manifest {path} is unreadable: {cause}. Rewrite it with `opcore manifest`"
            ) from None

    def text(self) -> str:
        """JSON with one offer a line, which keeps differences readable."""
        defaults = Offer._field_defaults
        entries = [
            {key: value for key, value in offer._asdict().items() if value != defaults.get(key)}
            for offer in sorted(self.offers, key=lambda offer: offer.key)
        ]
        number = 2 if any(key in entry for entry in entries for key in _FORMAT_2_FIELDS) else 1
        head = json.dumps({"format": number, "api": self.api, "requires": self.requires})
        return head[:-1] + ', "provides": [\n' + ",\n".join(map(json.dumps, entries)) + "\n]}\n"

    def differences(self, actual: "Manifest") -> list[str]:
        """How the library's code departs from this manifest, leaving help texts aside."""
        listed, found = (
            {offer._replace(signature="", doc="") for offer in each.offers}
            for each in (self, actual)
        )
        return sorted(
            {f"lists {offer}, which changed or is gone" for offer in listed - found}
            | {f"lacks {offer}" for offer in found - listed}
        )


def manifest_path(source_file: Path, suffix: str = SUFFIX) -> Path:
    return source_file.with_name(source_file.name.partition(".")[0] + suffix)
