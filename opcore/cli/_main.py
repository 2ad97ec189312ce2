"""The `opcore` command. Each subcommand is a module with HELP, EXAMPLES, configure and run."""

import argparse
from collections.abc import Sequence

from opcore.cli import _convert, _draw, _inspect, _manifest, _new_plugin, _run
from opcore.cli._shell import make_parser, run_command

COMMANDS = {
    "run": _run,
    "inspect": _inspect,
    "draw": _draw,
    "convert": _convert,
    "manifest": _manifest,
    "new-plugin": _new_plugin,
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = make_parser("opcore", "Run and look into graphs of operators.", "opcore run --help")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, module in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=module.HELP,
            description=module.HELP,
            epilog="examples:\n  " + module.EXAMPLES.replace("\n", "\n  "),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.set_defaults(run=module.run)
        module.configure(command)
    arguments = parser.parse_args(argv)
    return run_command("opcore", lambda: arguments.run(arguments))
