"""`opcore run --random-input`: seeded arrays, of the declared types where there are any."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import opcore
from opcore.cli._arrays import listed, which_hint

_SHAPE = r"[0-9]+([xX,][0-9]+)*"


def random_inputs(argument: str, model: opcore.Model, given: Mapping[str, Any]) -> dict[str, Any]:
    """From NAME=SHAPE, SHAPE, NAME or nothing. The inputs that are `given` settle named sizes."""
    types = model.input_types
    left = [name for name in model.inputs if name not in given]
    if argument in types or (types and not argument):
        names = [argument] if argument else left
        return {name: _values(name, model, _sizes(name, types, given)) for name in names}
    if not argument:
        hint = "Give one, as in --random-input 1x3x224x224."
        raise opcore.OpcoreError("the net declares no shapes for its inputs", hint=hint)
    name, _, shape = argument.rpartition("=")
    sizes = [int(size) for size in re.findall("[0-9]+", shape)]
    same_rank = [n for n in left if n in types and len(types[n].shape or ()) == len(sizes)]
    names = [name] if name else same_rank or list(model.inputs)
    if len(names) != 1 and names != same_rank:
        raise opcore.OpcoreError(
            f"one array is given, where {listed(model.inputs)} is needed",
            hint=which_hint(model, f"--random-input NAME={shape}"),
        )
    if not re.fullmatch(_SHAPE, shape):
        subject = listed(names)
        raise opcore.OpcoreError(
            f"the shape of {subject} must look like 1x3x224x224, not {shape!r}"
        )
    return {name: _values(name, model, sizes) for name in names}


def _sizes(
    name: str, types: Mapping[str, opcore.DeclaredType], given: Mapping[str, Any]
) -> list[int]:
    """A free axis has the size that another input has given to its name, or else 1."""
    if (shape := types[name].shape) is None:
        hint = f"Give a shape, as in --random-input {name}=1x3, or a file."
        raise opcore.OpcoreError(f"the input {name!r} is declared as {types[name]}", hint=hint)
    named = {
        axis: size
        for other in given.keys() & types.keys()
        for axis, size in zip(types[other].shape or (), given[other].shape, strict=False)
        if axis is not None
    }
    return [axis if isinstance(axis, int) else named.get(axis or "", 1) for axis in shape]


def _values(name: str, model: opcore.Model, sizes: Sequence[int]) -> Any:
    dtype = model.input_types.get(name, opcore.DeclaredType()).dtype
    generator = np.random.default_rng(list(name.encode(errors="replace")))
    if dtype is None or "float" in dtype.name:
        floats = np.asarray(generator.random(sizes, np.float32) * 2 - 1)
        return floats if dtype is None else floats.astype(dtype)
    # Integers are mostly indices or masks, for which only these two are sure to be valid.
    bits = np.asarray(generator.integers(0, 2, sizes))
    return bits.astype(str if dtype.kind == "O" else dtype)
