"""Finding the libraries that installed distributions announce through entry points."""

import os
import sys
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import importlib_metadata

from opcore.registry._files import modules_with
from opcore.registry._manifest import SUFFIX
from opcore.registry._sources import Source, Specs, module_source

GROUP = "opcore.libraries"


class Distribution:
    """Name and version, read only when they are shown: parsing metadata is slow."""

    def __init__(self, installed: Any) -> None:
        self.installed = installed

    @cached_property
    def key(self) -> str:
        """Equal for two copies of one distribution."""
        try:
            # Only this attribute takes the name from the folder's, without parsing the metadata.
            return str(self.installed._normalized_name)  # noqa: SLF001
        except Exception:
            return str(id(self))

    @cached_property
    def name_and_version(self) -> tuple[str, str]:
        try:
            return str(self.installed.name), str(self.installed.version)
        except Exception:  # Whatever is wrong with the metadata, the library may be sound.
            return "", ""


@cache
def scan() -> tuple[tuple[str, Source, Distribution | None], ...]:
    """The name, source and distribution of each announced library."""
    specs: Specs = {}
    found = tuple(_announced_on_path(specs))
    if any(distribution.key == "opcore" for _, _, distribution in found):
        return found
    # A bundle has left the metadata out. Manifests still show which of its modules are libraries.
    bundled = modules_with(SUFFIX, Path(__file__).parents[2])
    return (*found, *((module, module_source(module, "", specs), None) for module in bundled))


def lacks_own_metadata() -> bool:
    return not any(each and each.key == "opcore" for _, _, each in scan())


def _announced_on_path(specs: Specs) -> Iterator[tuple[str, Source, Distribution]]:
    """As with modules, a copy of a distribution hides those that are later on `sys.path`."""
    earlier: list[Distribution] = []
    for entry in sys.path:
        # An absent entry, such as Python's own zip file, would cost the import of the zip modules.
        if isinstance(entry, str) and os.path.exists(entry or "."):
            here = list(map(Distribution, importlib_metadata.distributions(path=[entry])))
            for distribution in here:
                libraries = list(_announced(distribution, specs))
                if libraries and all(each.key != distribution.key for each in earlier):
                    yield from libraries
            earlier += here


def _announced(
    distribution: Distribution, specs: Specs
) -> Iterator[tuple[str, Source, Distribution]]:
    try:
        text = distribution.installed.read_text("entry_points.txt") or ""
    except (OSError, ValueError):
        return
    # Only our section is parsed, a line at a time, so that a mistake elsewhere costs nothing.
    section = text.partition(f"[{GROUP}]")[2].partition("\n[")[0]
    for line in map(str.strip, section.splitlines()):
        if not line or line.startswith(("#", ";")):
            continue
        name, _, value = map(str.strip, line.partition("="))
        try:
            entry = importlib_metadata.EntryPoint(name, value, GROUP)
            source = module_source(entry.module, entry.attr or "", specs)
        except Exception:
            source = Source(problem=ValueError(f"its entry point, {line!r}, names no module"))
        yield name, source, distribution
