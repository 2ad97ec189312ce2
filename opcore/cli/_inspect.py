"""`opcore inspect`: what a model's files hold and need."""

import argparse
import json
from typing import Any

import opcore
from opcore.cli._progress import progress
from opcore.cli._shell import add_model_arguments, print_table, printable, weights_of

HELP = "show a net's inputs, outputs, parameters, operators and needs, without running it"
EXAMPLES = """opcore inspect predict_net.pb
opcore inspect predict_net.pb init_net.pb
opcore inspect model_folder --optimized
opcore inspect model_folder --json"""
_MOST_ROWS = 20


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_model_arguments(parser)
    add("--all", action="store_true", help=f"show more than {_MOST_ROWS} rows of blobs and chains")
    add(
        "--optimized",
        action="store_true",
        help="load the model, which runs its init net, and show what each pass does to it",
    )
    add("--json", action="store_true", help="print all of it as JSON")


def run(arguments: argparse.Namespace) -> int:
    from opcore.cli._survey import survey

    with progress("Reading"):
        facts = survey(arguments.net, weights_of(arguments))
    if arguments.optimized:
        with progress("Optimizing"):
            model = opcore.load(arguments.net, weights_of(arguments))
        facts["passes"] = model.explain().splitlines()
    if arguments.json:
        print(json.dumps(facts, indent=2))
        return 0
    count = sum(each["count"] for each in facts["operators"] if not each["only_in_init"])
    kind = f" {facts['name']!r}" * bool(facts["name"])
    size = f"{_counted(count, 'operator')} in {_counted(len(facts['chains']), 'chain')}"
    print(f"{facts['kind']}{kind}: {size}")
    for note in facts["notes"]:
        print(note)
    most = None if arguments.all else _MOST_ROWS
    for title in ("Input", "Output", "Parameter"):
        rows = [_blob_row(blob) for blob in facts[f"{title.lower()}s"]]
        _section((title, "Type", "Shape"), rows, most)
    _section(
        ("Operator", "Count", "Device", "Library"),
        [_operator_row(operator) for operator in facts["operators"]],
        None,
    )
    chains = [(i, len(chain), _ends(chain)) for i, chain in enumerate(facts["chains"])]
    _section(("Chain", "Count", "Operators"), chains, most)
    libraries = [(each["name"], each["state"], each["reason"]) for each in facts["libraries"]]
    _section(("Library to load", "State", ""), libraries, None)
    lacking = ", ".join(map(printable, facts["lacking"]))
    print(f"\nLacking: {lacking}" if lacking else "\nNo operator is lacking.")
    if arguments.optimized:
        print("", *map(printable, facts["passes"]), sep="\n")
    return 0


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _section(headers: tuple[str, ...], rows: list[Any], most: int | None) -> None:
    if rows:
        print()
        print_table(headers, rows[:most], ("Count",))
    if most and len(rows) > most:
        print(f"and {len(rows) - most} more; --all shows them")


def _blob_row(blob: dict[str, Any]) -> tuple[str, ...]:
    sizes = ["?" if size is None else size for size in blob["shape"] or ()]
    between = " x " if any(isinstance(size, str) for size in sizes) else "x"
    shape = "" if blob["shape"] is None else between.join(map(str, sizes)) or "scalar"
    return blob["name"], blob["dtype"] or "", shape


def _operator_row(operator: dict[str, Any]) -> tuple[object, ...]:
    name = operator["type"] + " (init)" * operator["only_in_init"]
    return name, operator["count"], operator["device"], operator["library"] or "LACKING"


def _ends(chain: list[int]) -> str:
    return " ".join(map(str, chain if len(chain) < 7 else [*chain[:3], "...", *chain[-2:]]))
