"""Listing, on an operator that holds nets, the blobs that those nets use."""

from collections.abc import Iterable, Sequence

from opcore.frontend._blob_reference import BlobReference
from opcore.graph._uses import boundary
from opcore.proto import OperatorDef


def reads_and_writes(operators: Sequence[OperatorDef]) -> tuple[list[str], list[str]]:
    """What they read before writing it, and all that they write."""
    edge = boundary(operators)
    return edge.needed, edge.written


def references(names: Iterable[object]) -> list[BlobReference]:
    """Each name once, and safe from the name scope."""
    return list(dict.fromkeys(map(BlobReference, names)))
