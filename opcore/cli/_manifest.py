"""`opcore manifest`: write a library's manifest, or check it."""

import argparse
import json
import re
import sys
from pathlib import Path

from opcore._errors import OpcoreError, summarize
from opcore.cli._shell import printable
from opcore.registry._library import PROVIDES_NOTHING, Library
from opcore.registry._registry import Registry
from opcore.registry._sources import as_request

HELP = "write a library's manifest beside it, so that it is imported only when needed"
EXAMPLES = "opcore manifest my_ops\nopcore manifest --check --distribution my-ops"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("libraries", nargs="*", metavar="MODULE", help="a module, or a .py file")
    parser.add_argument("--distribution", metavar="NAME", help="all the libraries of this package")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if one is stale")


def run(arguments: argparse.Namespace) -> int:
    # As with `python -m`, a module in the working folder can be named without installing it.
    sys.path.insert(0, "")
    registry = Registry()
    libraries = [registry.loader.find(as_request(name)) for name in arguments.libraries]
    own: list[Library] = []
    if arguments.distribution:
        wanted = _normalized(arguments.distribution)
        installed = registry.libraries()
        own = [each for each in installed if _normalized(each.name_and_version[0]) == wanted]
        if not own:
            raise OpcoreError(f"no installed package {arguments.distribution!r} has a library")
    if not (libraries or own) or None in libraries:
        raise OpcoreError(
            "no library is named", hint="Give a module, or an installed --distribution."
        )
    fresh = [_update(registry, each, arguments.check) for each in libraries if each]
    fresh += [_update_one_of_many(registry, each, arguments.check) for each in own]
    return 0 if all(fresh) else 1


def _update_one_of_many(registry: Registry, library: Library, only_check: bool) -> bool:
    """A library that cannot load does not stop the others of its distribution."""
    try:
        return _update(registry, library, only_check)
    except OpcoreError as error:
        missing = library.missing_requirement()
        report = f"skipped {library}, which {missing}" if missing else f"opcore: {error}"
        print("\n".join(map(printable, report.splitlines())), file=sys.stderr)
        return bool(missing)


def _update(registry: Registry, library: Library, only_check: bool) -> bool:
    """Whether the manifest is up to date afterwards."""
    try:
        contents = registry.loader.import_contents(library, use_manifest=False)
    except (Exception, SystemExit) as error:
        cause = summarize(error) + library.whereabouts
        raise OpcoreError(f"{library} failed to load:\n  {cause}") from error
    path = library.manifest_file
    if contents is None or path is None:
        raise OpcoreError(f"{library} has no file beside which a manifest could stand")
    if contents.manifest.is_empty:
        raise OpcoreError(f"{library} {PROVIDES_NOTHING}")
    text = contents.manifest.text()
    if _holds(path, text):
        return True
    if only_check:
        state = "stale" if path.exists() else "missing"
        print(f"{path} is {state}; run `opcore manifest {library.source}`")
        return False
    path.write_text(text, encoding="utf-8")
    print(f"wrote {path}")
    return True


def _normalized(distribution: str) -> str:
    return re.sub(r"[-_.]+", "-", distribution).lower()


def _holds(path: Path, text: str) -> bool:
    """Compared as JSON, since a formatter or an editor may have saved the file again."""
    try:
        return bool(json.loads(path.read_bytes()) == json.loads(text))
    except (FileNotFoundError, ValueError):
        return False
