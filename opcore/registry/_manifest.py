"""A manifest lists what a library provides, so that nothing need be imported to find out."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

SUFFIX = ".opcore.json"
_FORMAT = 1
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

    @property
    def key(self) -> Key:
        return self.kind, self.domain, self.name, self.version, self.device, self.engine

    def undocumented(self) -> "Offer":
        return self._replace(signature="", doc="")


_FIELDS = set(zip(Offer._fields, map(type, Offer("", "")), strict=True))


class Manifest:
    def __init__(
        self,
        entries: Sequence[Mapping[str, Any]],
        api: int = 1,
        requires: Mapping[str, str] | None = None,
    ) -> None:
        # Each is the fields of an Offer. Most manifests are only ever asked for their names.
        self.entries = entries
        self.api = api
        # The modules that the library cannot load without, each with the way to install it.
        self.requires = dict(requires or {})

    @cached_property
    def names(self) -> dict[tuple[str, str], None]:
        """The kind and name of each thing that it lists."""
        return dict.fromkeys(map(itemgetter("kind", "name"), self.entries))

    @cached_property
    def offers(self) -> tuple[Offer, ...]:
        return tuple(Offer(**entry) for entry in self.entries)

    @cached_property
    def offers_by_name(self) -> dict[tuple[str, str], list[Offer]]:
        groups: dict[tuple[str, str], list[Offer]] = {}
        for offer in self.offers:
            groups.setdefault((offer.kind, offer.name), []).append(offer)
        return groups

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        try:
            content = json.loads(path.read_bytes())
            if content["format"] != _FORMAT:
                raise ValueError(
                    f"its format is {content['format']!r}; this opcore reads {_FORMAT}"
                )
            entries = content["provides"]
            types = map(type, chain.from_iterable(map(dict.values, entries)))
            for name, kind in set(zip(chain.from_iterable(entries), types, strict=True)) - _FIELDS:
                raise ValueError(f"a {name!r} in it cannot be a {kind.__name__}")
            manifest = cls(entries, content["api"], dict(content["requires"]))
            len(manifest.names)  # An entry that lacks one fails here, rather than later.
            return manifest
        except (KeyError, TypeError, ValueError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(
                f"the manifest {path} is unreadable: {cause}. Rewrite it with `opcore manifest`"
            ) from None

    def text(self) -> str:
        """JSON with one offer a line, which keeps differences readable."""
        defaults = Offer._field_defaults
        entries = [
            json.dumps({key: v for key, v in offer._asdict().items() if v != defaults.get(key)})
            for offer in sorted(self.offers)
        ]
        head = json.dumps({"format": _FORMAT, "api": self.api, "requires": self.requires})
        return head[:-1] + ', "provides": [\n' + ",\n".join(entries) + "\n]}\n"

    def differences(self, actual: "Manifest") -> list[str]:
        """How the library's code departs from this manifest, leaving help texts aside."""
        listed, found = ({o.undocumented() for o in m.offers} for m in (self, actual))
        return sorted(
            {f"lists {o.kind} {o.name!r}, which changed or is gone" for o in listed - found}
            | {f"lacks {o.kind} {o.name!r}" for o in found - listed}
        )


def manifest_path(source_file: Path) -> Path:
    return source_file.with_name(source_file.name.partition(".")[0] + SUFFIX)
