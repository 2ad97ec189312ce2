"""Joining the inputs of calls on their first axis, and splitting the outputs again."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from opcore._errors import NetError
from opcore.models._contents import DeclaredType
from opcore.models.serving._calls import Call
from opcore.runtime.blobs._blob import describe


class Batcher:
    """An input with no free first axis is *common*: calls share a batch only if it is equal."""

    def __init__(self, inputs: Sequence[str], types: Mapping[str, DeclaredType]) -> None:
        self._common = {name for name in inputs if name in types and _is_fixed(types[name].shape)}
        if self._common.issuperset(inputs):
            shown = ", ".join(f"{name!r} {types[name]}" for name in inputs[:4]) or "none"
            raise NetError(
                f"max_batch needs an input with a free first axis; the model has {shown}"
            )

    def label(self, call: Call) -> None:
        """Give a call its key and its count of rows, unless it has to run alone."""
        key, rows = [], set()
        for name, value in sorted(call.inputs.items()):
            if type(value) is not np.ndarray:
                return
            if self._is_common(name, value):
                key.append((name, value.dtype, value.shape, *value.ravel().tolist()))
            else:
                key.append((name, value.dtype, value.shape[1:]))
                rows.add(len(value))
        if len(rows) == 1 and 0 not in rows and not call.is_exclusive:
            call.key, call.rows = tuple(key), rows.pop()

    def joined(self, calls: Sequence[Call]) -> dict[str, Any]:
        """New arrays. A net may write into its inputs, and a failed batch is run again in parts."""
        return {
            name: value.copy()
            if self._is_common(name, value)
            else np.concatenate([call.inputs[name] for call in calls])
            for name, value in calls[0].inputs.items()
        }

    def _is_common(self, name: str, value: Any) -> bool:
        return name in self._common or not value.ndim


def _is_fixed(shape: Sequence[object] | None) -> bool:
    return shape is not None and (not shape or isinstance(shape[0], int))


def split(outputs: dict[str, Any], calls: Sequence[Call]) -> list[dict[str, Any]]:
    """A lone call's are checked too, so that the error does not wait for a busy day."""
    ends = list(accumulate(call.rows for call in calls))
    for name, value in outputs.items():
        has_rows = isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim > 0)
        if not (has_rows and len(value) == ends[-1]):
            raise NetError(
                f"the output {name!r} is {describe(value)} for a batch of {ends[-1]}, "
                "so it cannot be split among calls",
                hint="With max_batch, each output needs a row for each row of the inputs.",
            )
    if len(calls) == 1:
        return [outputs]
    # Copies, so that no caller can reach another's rows through `base`.
    return [
        {name: value[end - call.rows : end].copy() for name, value in outputs.items()}
        for call, end in zip(calls, ends, strict=True)
    ]
