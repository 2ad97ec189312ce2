"""`opcore draw`: a picture of a net file."""

import argparse
from os.path import expanduser

import opcore
from opcore.cli._progress import progress
from opcore.cli._shell import refuse_to_replace, user_path

HELP = "draw a net, with its chains as coloured groups"
EXAMPLES = "opcore draw predict_net.pb -o net.svg\nopcore draw net.pbtxt -o net.dot"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "net", type=expanduser, metavar="NET", help="a model in any format, or its folder"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=user_path,
        required=True,
        metavar="FILE",
        help="a .svg, .png or .pdf file, which needs Graphviz, or a .dot file",
    )


def run(arguments: argparse.Namespace) -> int:
    from opcore.models._files import find_parts
    from opcore.storage._database import Database
    from opcore.storage._predictors import read_predictor

    refuse_to_replace(arguments.output, [arguments.net])
    with progress("Reading"):
        part, _ = find_parts(arguments.net, None, opcore.Workspace(allow_write=()))
        found = read_predictor(part) if isinstance(part, Database) else part
    net = found if isinstance(found, opcore.proto.NetDef) else found.net
    if net is None:
        raise opcore.NetError(f"{arguments.net!r} holds only weights, and no net to draw")
    with progress("Drawing"):
        opcore.draw(net, arguments.output)
    print(f"wrote {arguments.output}")
    return 0
