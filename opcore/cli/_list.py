"""`opcore-list`: the installed libraries and their operators."""

import argparse
import contextlib
import json
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from opcore._errors import OpcoreError, did_you_mean
from opcore.cli._shell import closed_pipe_ignored, make_parser, print_table, printable, run_command
from opcore.registry._catalogue import conflicts, describe_library, describe_operators
from opcore.registry._library import Library
from opcore.registry._registry import Registry

_EXAMPLES = """opcore-list                     all libraries and operators
opcore-list 'Sparse*' --json    some operators, as JSON
opcore-list Conv                one operator's signature and help
opcore-list --check             load each library in a child process"""


def main(argv: Sequence[str] | None = None) -> int:
    parser = make_parser("opcore-list", "List operator libraries and their operators.", _EXAMPLES)
    add = parser.add_argument
    add("pattern", nargs="?", help="an operator's name, a part of names, or a pattern with * and ?")
    add("--library", help="only this library, module or distribution; a pattern is allowed")
    add("--device", help="only operators that have a kernel on this device")
    add("--json", action="store_true", help="print JSON instead of tables")
    add("--check", action="store_true", help="fail unless each library loads, and none conflict")
    arguments = parser.parse_args(argv)
    return run_command("opcore-list", lambda: _list(arguments))


def _list(arguments: argparse.Namespace) -> int:
    registry = Registry()
    registry.set_error_handler("ignore")  # The table shows each failure.
    if arguments.check:
        from opcore.cli._check import load_in_children

        load_in_children(registry, _libraries(registry, arguments.library))
    else:
        with contextlib.redirect_stdout(sys.stderr):  # A library's greeting would spoil the JSON.
            registry.complete_index()
    libraries = [describe_library(each) for each in _libraries(registry, arguments.library)]
    for library in libraries if arguments.check else ():
        library["state"] = "ok" if library["state"] == "pending" else library["state"]
    operators = _operators(registry, arguments, {library["name"] for library in libraries})
    contested = conflicts(registry)
    with closed_pipe_ignored():  # A reader that leaves early must not turn a failure into a pass.
        if arguments.json:
            listing = {"libraries": libraries, "operators": operators, "conflicts": contested}
            print(json.dumps(listing, indent=2))
        else:
            if arguments.check or not arguments.pattern:
                _print_libraries(libraries, contested)
            if {operator["name"] for operator in operators} == {arguments.pattern}:
                print("\n\n".join(map(_details, operators)))
            elif not arguments.check:
                _print_operators(operators, after_libraries=not arguments.pattern)
    has_failure = contested or any(library["state"] == "failed" for library in libraries)
    return 1 if arguments.check and has_failure else 0


def _libraries(registry: Registry, pattern: str | None) -> list[Library]:
    libraries = sorted(registry.libraries(), key=lambda library: library.name)
    chosen = [library for library in libraries if not pattern or library.matches([pattern])]
    if pattern and not chosen:
        hint = did_you_mean(pattern, [library.name for library in libraries])
        raise OpcoreError(f"no library matches {pattern!r}", hint=hint)
    return chosen


def _operators(
    registry: Registry, arguments: argparse.Namespace, libraries: set[str]
) -> list[dict[str, Any]]:
    described = describe_operators(registry)
    devices = sorted({device for operator in described for device in operator["devices"]})
    device = (arguments.device or "").lower()
    if device and device not in map(str.lower, (*devices, *registry.names("device"))):
        hint = f"The choices are {', '.join(map(repr, devices))}."
        raise OpcoreError(f"there is no device {arguments.device!r}", hint=hint)
    operators = [
        operator
        for operator in described
        if not libraries.isdisjoint(operator["libraries"])
        and (not device or device in map(str.lower, operator["devices"]))
    ]
    if not (pattern := arguments.pattern):
        return operators
    glob = pattern.lower() if set(pattern) & set("*?[") else f"*{pattern.lower()}*"
    chosen = [each for each in operators if each["name"] == pattern]
    chosen = chosen or [each for each in operators if fnmatchcase(each["name"].lower(), glob)]
    if not chosen:
        hint = did_you_mean(pattern, [operator["name"] for operator in operators])
        raise OpcoreError(f"no operator matches {pattern!r}", hint=hint)
    return chosen


def _print_libraries(libraries: list[dict[str, Any]], contested: list[str]) -> None:
    columns = ("name", "distribution", "version", "state", "operators")
    rows = [[*(library[column] for column in columns), _notes(library)] for library in libraries]
    headers = ("Library", "Distribution", "Version", "State", "Operators", "Notes")
    print_table(headers, rows, numeric=["Operators"])
    for conflict in contested:
        print("conflict:", printable(conflict))


def _notes(library: dict[str, Any]) -> str:
    if library["state"] == "failed" and library["file"]:
        return f"{library['reason']} (found at {library['file']})"
    return str(library["reason"]) or ", ".join(map(_thing, library["provides"]))


def _thing(thing: dict[str, Any]) -> str:
    stage = f" ({thing['stage']})" if "stage" in thing else ""
    return f"{thing['kind']} {thing['name']}{stage}"


def _print_operators(operators: list[dict[str, Any]], after_libraries: bool) -> None:
    """Those with a domain or versions have a table of their own, with two more columns."""
    if after_libraries:
        print()
    headers = ("Devices", "Engines", "Gradient", "Summary")
    plain, versioned = [], []
    for operator in operators:
        cells = (
            " ".join(operator["devices"]),
            " ".join(operator["engines"]),
            "yes" if operator["gradient"] else "",
            operator["summary"],
        )
        if "domain" in operator:
            versions = " ".join(map(str, operator["versions"]))
            versioned.append((operator["name"], operator["domain"], versions, *cells))
        else:
            plain.append((operator["name"], *cells))
    if plain or not versioned:
        print_table(("Operator", *headers), plain)
    if plain and versioned:
        print()
    if versioned:
        print_table(("Operator", "Domain", "Versions", *headers), versioned)


def _details(operator: dict[str, Any]) -> str:
    lines = [operator["signature"], "", *operator["help"].splitlines(), ""]
    if "domain" in operator:
        lines.append(f"Domain:    {operator['domain'] or 'the default'}")
        lines.append(f"Versions:  {', '.join(map(str, operator['versions'])) or 'all'}")
    lines += [
        f"{key.capitalize() + ':':11}{', '.join(operator[key]) or 'the default only'}"
        for key in ("libraries", "devices", "engines")
    ]
    lines.append(f"Gradient:  {'yes' if operator['gradient'] else 'no'}")
    return "\n".join(map(printable, lines))
