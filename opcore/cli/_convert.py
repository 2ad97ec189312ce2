"""`opcore convert`: write a model in another format."""

import argparse
import re
from functools import partial
from os.path import expanduser
from pathlib import Path
from typing import Any

import opcore
from opcore.cli._progress import progress
from opcore.cli._shell import (
    add_model_arguments,
    load_libraries,
    refuse_to_replace,
    user_path,
    weights_of,
)

HELP = "write a net in another format, and check the result against it"
EXAMPLES = """opcore convert net.pb --init init_net.pb --input-shape 1x3x224x224 -o model.onnx
opcore convert model_folder --input-shape data=Nx3x224x224 -o model.onnx
opcore convert model_folder --input-shape ids=20:int32 --input-shape lengths=4 -o model.onnx"""
_SIZE = r"(?:[0-9]+|[A-WYZ][A-WYZ0-9_]*)"
_SHAPE = rf"({_SIZE}(?:[xX,]{_SIZE})*)?(?::(bool|float(?:16|32|64)|u?int(?:8|16|32|64)))?"


def configure(parser: argparse.ArgumentParser) -> None:
    add_each = partial(parser.add_argument, action="append", default=[])
    add_model_arguments(parser)
    add_each(
        "--input-shape",
        metavar="[NAME=]1x3x224x224[:DTYPE]",
        help="of an input; a name in capitals, such as N, is an axis of any size",
    )
    add_each("--input", metavar="[NAME=]FILE", help="real inputs: a .npy file, or a .npz file")
    add_each(
        "--library",
        type=expanduser,
        metavar="SOURCE",
        help="a module or file of more operators and rules",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=user_path,
        required=True,
        metavar="FILE",
        help="its suffix is the format",
    )


def run(arguments: argparse.Namespace) -> int:
    from opcore.cli._arrays import name_and_path, read_inputs

    sources = [arguments.net, weights_of(arguments)]
    files = [name_and_path(each)[1] for each in arguments.input]
    # In a model's folder, a file with the output's suffix is an earlier result.
    named = [each for each in sources if each and not Path(each).is_dir()]
    refuse_to_replace(arguments.output, [*named, *files, *arguments.library])
    load_libraries(arguments.library)
    shapes: dict[str, opcore.DeclaredType] = {}
    for name, _, text in (each.rpartition("=") for each in arguments.input_shape):
        if name in shapes:
            raise opcore.OpcoreError(
                f"two shapes are given for {repr(name) if name else 'one input'}"
            )
        shapes[name] = _declared(text)
    inputs: dict[str, Any] = {}
    if arguments.input:
        with (
            progress("Reading the inputs"),
            opcore.load(*sources, device="cpu", optimize=False) as model,
        ):
            for each in arguments.input:
                inputs |= read_inputs(each, model)
    with progress("Converting and checking"):
        difference = opcore.convert(
            *sources, output=arguments.output, input_shapes=shapes, inputs=inputs
        )
    print(f"wrote {arguments.output}; its outputs are within {difference:.1g} of the original's")
    return 0


def _declared(text: str) -> "opcore.DeclaredType":
    import numpy as np

    if not (match := re.fullmatch(_SHAPE, text)):
        raise opcore.OpcoreError(f"a shape looks like 1x3x224x224, Nx8 or 20:int32, not {text!r}")
    sizes = tuple(int(n) if n.isdigit() else n for n in re.findall(_SIZE, match[1] or ""))
    return opcore.DeclaredType(np.dtype(match[2]) if match[2] else None, sizes)
