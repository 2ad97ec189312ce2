"""Copying a net so that it reads a given record."""

from collections.abc import Mapping
from typing import Any

from opcore._errors import NetError
from opcore._misuse import explains_misuse
from opcore.frontend._blob_reference import full_name
from opcore.frontend._net import Net
from opcore.frontend.net_parts._records import Record
from opcore.graph._uses import uses


@explains_misuse
def clone_and_bind_net(
    net: Net,
    name: str,
    prefix: str,
    blob_remap: Mapping[Any, Any] | None = None,
    inputs: Record | None = None,
    keep_schema: bool = True,
) -> tuple[Net, dict[str, str]]:
    """A copy that reads the record `inputs` and puts `prefix` before the blobs that it makes.

    Columns are matched by name. Also returns the new name of every blob.
    """
    names = {full_name(old): full_name(new) for old, new in (blob_remap or {}).items()}
    if inputs is not None:
        wanted = net.input_record()
        if wanted is None:
            raise NetError(f"net {net.Name()!r} has no input record", hint="Call set_input_record.")
        given = dict(zip(inputs.field_names(), inputs.field_blobs(), strict=True))
        for column, blob in zip(wanted.field_names(), wanted.field_blobs(), strict=True):
            if column not in given:
                raise NetError(
                    f"net {net.Name()!r} needs the column {column!r}, and is given {list(given)}"
                )
            names[str(blob)] = full_name(given[column])
    for blob in net.external_inputs:
        names.setdefault(str(blob), str(blob))
    for used in map(uses, net.definition.op):
        for each in used.reads:
            names.setdefault(each, each)
        for each in used.writes:
            names.setdefault(each, prefix + each)
    return net.Clone(name, names, keep_schema=keep_schema), names
