"""Telling a net's inputs from its weights, which Caffe2's files do not do."""

from opcore.graph._uses import boundary
from opcore.proto import NetDef

# These take a weight as their first input at least as often as they take data.
_READERS_OF_WEIGHTS = (
    *("Cast", "Copy", "ExpandDims", "Reshape", "Squeeze", "Transpose"),
    *("Gather", "SparseLengths", "SparseSortedSegment", "SparseUnsortedSegment"),
)


def needed_blobs(net: NetDef) -> list[str]:
    """What the net reads before it writes it."""
    return boundary(net.op).needed


def written_blobs(net: NetDef) -> set[str]:
    return set(boundary(net.op).written)


def outputs_of(net: NetDef) -> list[str]:
    """The external outputs, or else the operators' outputs that nothing reads."""
    if net.external_output:
        return list(dict.fromkeys(net.external_output))
    listed = {name for op in net.op for name in op.output}
    return [name for name in boundary(net.op).unread if name in listed]


def likely_inputs(net: NetDef) -> list[str]:
    """A guess, for when the init net fills the input too or is not at hand.

    Data is nearly always an operator's first input, and weights follow it.
    """
    unwritten = set(needed_blobs(net)) - written_blobs(net)
    firsts = [(op.input[0], op.type) for op in net.op if op.input and op.input[0] in unwritten]
    data = [name for name, reader in firsts if not reader.startswith(_READERS_OF_WEIGHTS)]
    return list(dict.fromkeys(data or [name for name, _ in firsts[:1]]))
