"""`convert`: writing a model in another format, once the result has been seen to agree with it."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from opcore._errors import NetError, OpcoreError, OpcoreWarning, did_you_mean
from opcore._misuse import as_path, explaining_depth, require
from opcore.models import _samples
from opcore.models._contents import DeclaredType, ModelContents
from opcore.models._foreign_arrays import as_blob_value
from opcore.models._inputs import likely_inputs, needed_blobs, outputs_of, written_blobs
from opcore.models._loading import load, load_weights
from opcore.models._reading import Source
from opcore.proto import NetDef
from opcore.runtime._workspace import Workspace
from opcore.storage._replacing import replacing

# Relative to an output's largest value.
_TOLERANCE, _HALF_TOLERANCE = 1e-3, 1e-2
# After their first output, these give only what a gradient would need.
_KEEPING_BOOKS = ("Concat", "Dropout", "GroupNorm", "InstanceNorm", "LRN", "LayerNorm", "Reshape")


def convert(
    net: Source,
    init: Source | None = None,
    *,
    output: str | os.PathLike[str],
    input_shapes: Mapping[str, _samples.Shape] | _samples.Shape | None = None,
    inputs: Mapping[str, Any] | None = None,
) -> float:
    """Write what `load` would load to the file `output`, in the format that its suffix names.

    Each input needs a shape, or a real value in `inputs`. A name in a shape is an axis of any size,
    and a `DeclaredType` sets the dtype too. A net with one input needs no name for its shape.
    The file is written only if it gives the original's results. Returns their largest difference,
    as a share of the largest value of that output.
    """
    require(inputs, Mapping | None, "inputs", "a dict of arrays")
    target, workspace = Path(as_path(output)), Workspace(allow_write=())
    if os.path.isdir(target) or not os.path.isdir(target.parent):
        problem = "it is a folder" if os.path.isdir(target) else "its folder does not exist"
        raise OpcoreError(f"cannot write {str(target)!r}: {problem}")
    suffixes = workspace.registry.names("model writer")
    if target.suffix.lower() not in suffixes:
        hint = f"The name must end in {' or '.join(suffixes)}." if suffixes else ""
        raise OpcoreError(f"no library writes a file like {target.name!r}", hint=hint)
    write = workspace.registry.get("model writer", target.suffix.lower())
    with explaining_depth():
        original, _, _ = load_weights(net, init, workspace, "cpu", None)
    passed_through = set(outputs_of(original)) - written_blobs(original)
    read = [*needed_blobs(original), *sorted(passed_through)]
    held = {
        name: workspace.blobs[name].value
        for name in read
        if workspace.has_blob(name) and not workspace.blobs[name].is_empty
    }
    given = {str(name): as_blob_value(value) for name, value in (inputs or {}).items()}
    for name, value in given.items():
        require(value, np.ndarray, f"the input {name!r}", "a tensor")
    shapes = input_shapes.values() if isinstance(input_shapes, Mapping) else [input_shapes]
    for shape in shapes:
        require(shape, Iterable | DeclaredType | None, "a shape", "a list of sizes")
    types = _input_types(original, held, input_shapes, given)
    weights = {name: value for name, value in held.items() if name not in types}
    to_draw = {name: each for name, each in types.items() if name not in given}
    samples = [given | _samples.sample(original, to_draw, weights | given, 0)]
    if _samples.has_free_axes(types):
        # Real inputs may happen to have the sizes of either sample.
        samples += [_samples.sample(original, types, weights, n) for n in range(not given, 2)]
    definition = _with_outputs(original, types)
    data = write(ModelContents(definition, weights, types), samples)
    with replacing(target.resolve()) as path:
        path.write_bytes(data)
        del data
        with load(definition, weights, optimize=False) as old, load(path, optimize=False) as new:
            used = [{n: v for n, v in each.items() if n in old.feedable} for each in samples]
            return max(_difference(old(a), new(b)) for a, b in zip(used, samples, strict=True))


def _input_types(
    net: NetDef,
    held: Mapping[str, Any],
    shapes: Mapping[str, _samples.Shape] | _samples.Shape | None,
    given: Mapping[str, Any],
) -> dict[str, DeclaredType]:
    """In the order in which the net lists them, or else reads them."""
    needed = needed_blobs(net)
    named = dict(shapes) if isinstance(shapes, Mapping) else {} if shapes is None else {"": shapes}
    unnamed = named.pop("", None)
    found = {name: DeclaredType(v.dtype, v.shape) for name, v in given.items()}
    for name, shape in named.items():
        if name in given:
            sizes = shape.shape if isinstance(shape, DeclaredType) else tuple(shape)
            shape = DeclaredType(given[name].dtype, sizes)
        found[str(name)] = _samples.declared(net, str(name), shape)
    made = written_blobs(net) - set(needed)
    known = [name for name in [*net.external_input, *needed] if name not in made]
    for name in found.keys() - set(known):
        raise NetError(f"the net has no input {name!r}", hint=did_you_mean(name, known))
    left = [name for name in needed if name not in held and name not in found]
    if not left and (unnamed is not None or not found):
        # Published init nets fill the input too, though often with one number.
        left = [name for name in likely_inputs(net) if name not in found]
        if unnamed is None and all(np.size(held[name]) > 1 for name in left):
            found = {name: DeclaredType(held[name].dtype, held[name].shape) for name in left}
            left = []
    if unnamed is not None and len(left) == 1:
        found[left[0]] = _samples.declared(net, left[0], unnamed)
    elif left or unnamed is not None:
        _refuse_shapes(left, has_weights=bool(held))
    for name in likely_inputs(net):
        if name not in found and np.size(held[name]) == 1:
            message = (
                f"{name!r} has no shape, so it keeps the one number that the init net gives it"
            )
            warnings.warn(message, OpcoreWarning, stacklevel=3)
    return {name: found[name] for name in known if name in found}


def _refuse_shapes(left: Sequence[str], has_weights: bool) -> None:
    if not left:
        raise NetError("a shape is given without a name, and no input is left for it")
    shown = ", ".join(map(repr, left[:6])) + f" and {len(left) - 6} more" * (len(left) > 6)
    hint = f"Give each by name, as in --input-shape {left[0]}=1x3x224x224, or in input_shapes."
    hint += " If some are weights, give the init net too." * (len(left) > 1 and not has_weights)
    raise NetError(f"a shape is needed for {shown}", hint=hint)


def _with_outputs(original: NetDef, inputs: Mapping[str, Any]) -> NetDef:
    """A copy that lists its outputs, none of which has the name of an input that it replaces."""
    net = NetDef()
    net.CopyFrom(original)
    outputs, written = outputs_of(net), written_blobs(net)
    if not net.external_output:
        books = {name for op in net.op if op.type in _KEEPING_BOOKS for name in op.output[1:]}
        outputs = [name for name in outputs if name not in books]
    if not outputs:
        raise NetError("the net has no outputs")
    for place, name in enumerate(outputs):
        if name in inputs and name in written:
            while outputs[place] in written or outputs[place] in inputs:
                outputs[place] += "_out"
            net.op.add(type="Copy", input=[name], output=[outputs[place]])
            message = f"{name!r} is an input too, so that output is named {outputs[place]!r}"
            warnings.warn(message, OpcoreWarning, stacklevel=3)
    net.external_output[:] = outputs
    return net


def _difference(expected: Mapping[str, Any], actual: Mapping[str, Any]) -> float:
    largest = 0.0
    for name, old in expected.items():
        if old is None:
            continue
        if (new := actual.get(name)) is None or (new.dtype, new.shape) != (old.dtype, old.shape):
            raise _disagreement(name, "has another dtype or shape")
        if old.dtype.kind != "f":
            # A model that declares its types gives text as `str`.
            if not np.array_equal(new, DeclaredType(old.dtype).from_blob(old)):
                raise _disagreement(name, "has other values")
            continue
        finite = np.isfinite(old)
        if not np.array_equal(old[~finite], new[~finite], equal_nan=True):
            raise _disagreement(name, "has other infinities or NaNs")
        if old.size and not finite.any():
            message = f"the output {name!r} is not finite on these inputs, so give real ones"
            warnings.warn(f"{message} to have it checked", OpcoreWarning, stacklevel=4)
        wide = old[finite].astype(float)
        error = np.abs(wide - new[finite]).max(initial=0) / np.abs(wide).max(initial=1e-30)
        if not error <= (_TOLERANCE if old.itemsize > 2 else _HALF_TOLERANCE):
            raise _disagreement(name, f"is off by {error:.2g} of its largest value")
        largest = max(largest, float(error))
    return largest


def _disagreement(name: str, how: str) -> NetError:
    return NetError(f"the converted model's output {name!r} {how}, so nothing is written")
