"""Loops over the slices of tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import opcore
from opcore.proto import NetDef, TensorProto
from opcore_numpy.kit import canonical_axis
from opcore_onnx._common import integers
from opcore_onnx.control._body import Body, holding_nets, on_host, stacked


def _each(what: str, given: Sequence[int], count: int) -> Sequence[int]:
    if given and len(given) != count:
        raise opcore.NetError(f"{what} must have {count} values, not {len(given)}")
    return given or [0] * count


class _Scanning:
    """The first of a body's inputs and results are its state."""

    def _prepare(
        self,
        body: Body,
        net: NetDef,
        counts: tuple[int, int, int],
        directions: Sequence[int],
        empty_stacks: Sequence[TensorProto],
    ) -> None:
        inputs, scanned, outputs = counts
        if not 0 < scanned <= inputs:
            raise opcore.NetError(f"num_scan_inputs must be from 1 to {inputs}, not {scanned}")
        self._body, self._empty_stacks = body, empty_stacks
        self._states = inputs - scanned
        self._stacks = max(len(net.external_output), outputs, self._states) - self._states
        body.require(inputs, self._states + self._stacks)
        self._directions = _each("the directions of the inputs", directions, scanned)

    def _scan(self, state: Sequence[Any], scanned: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """Along the first axis. Gives the last state and the stacked results."""
        if len(lengths := {len(x) for x in scanned}) > 1:
            raise opcore.OperatorError(f"the scanned axes differ in length: {sorted(lengths)}")
        scanned = [
            x[::-1] if back else x for x, back in zip(scanned, self._directions, strict=True)
        ]
        rows = []
        for step in range(lengths.pop()):
            results = self._body(*state, *(x[step, ...].copy() for x in scanned))
            state = results[: self._states]
            rows.append(results[self._states :])
        return list(state), stacked(rows, self._stacks, self._empty_stacks)


@holding_nets("Scan", 9)
class Scan(_Scanning):
    """Run `body` on its state and on each slice of the last inputs, and stack its other results."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        body: NetDef,
        num_scan_inputs: int,
        scan_input_axes: Sequence[int] = (),
        scan_input_directions: Sequence[int] = (),
        scan_output_axes: Sequence[int] = (),
        scan_output_directions: Sequence[int] = (),
        captured: Sequence[str] = (),
        empty_stacks: Sequence[TensorProto] = (),
    ) -> None:
        counts = ctx.num_inputs - len(captured), num_scan_inputs, ctx.num_outputs
        self._prepare(Body(ctx, body, captured), body, counts, scan_input_directions, empty_stacks)
        self._input_axes = _each("scan_input_axes", scan_input_axes, num_scan_inputs)
        self._output_axes = _each("scan_output_axes", scan_output_axes, self._stacks)
        self._reversed = _each("scan_output_directions", scan_output_directions, self._stacks)

    def __call__(self, *inputs: Any) -> tuple[Any, ...]:
        with self._body.seeing(inputs) as own:
            pairs = zip(map(on_host, own[self._states :]), self._input_axes, strict=True)
            scanned = [np.moveaxis(x, canonical_axis(axis, x.ndim), 0) for x, axis in pairs]
            state, stacks = self._scan(own[: self._states], scanned)
        for y, axis, back in zip(stacks, self._output_axes, self._reversed, strict=True):
            state.append(np.moveaxis(y[::-1] if back else y, 0, canonical_axis(axis, y.ndim)))
        return tuple(state)


@holding_nets("Scan", 8)
class BatchScan(_Scanning):
    """A Scan along axis 1 for each item of a batch, as far as its length. The rest is zero."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        body: NetDef,
        num_scan_inputs: int,
        directions: Sequence[int] = (),
        captured: Sequence[str] = (),
        empty_stacks: Sequence[TensorProto] = (),
    ) -> None:
        counts = ctx.num_inputs - len(captured) - 1, num_scan_inputs, ctx.num_outputs
        self._prepare(Body(ctx, body, captured), body, counts, directions, empty_stacks)

    def __call__(self, *inputs: Any) -> tuple[Any, ...]:
        with self._body.seeing(inputs) as given:
            lengths, *own = map(on_host, given)
            batch, longest = own[-1].shape[:2]
            lengths = [longest] * batch if lengths is None else integers("the lengths", lengths)
            if any(len(x) != batch for x in (lengths, *own)):
                raise opcore.OperatorError("the inputs differ in the size of their batch")
            if not batch or not all(0 < length <= longest for length in lengths):
                raise opcore.OperatorError(f"each item needs a length from 1 to {longest}")
            items = []
            for item, length in enumerate(lengths):
                state = [x[item, ...].copy() for x in own[: self._states]]
                state, stacks = self._scan(state, [x[item, :length] for x in own[self._states :]])
                items.append([*map(on_host, state), *(_padded(y, longest) for y in stacks)])
        return tuple(np.stack(column) for column in zip(*items, strict=True))


def _padded(stack: Any, length: int) -> Any:
    padding = np.full((length - len(stack), *stack.shape[1:]), b"" if stack.dtype == object else 0)
    return np.concatenate([stack, padding.astype(stack.dtype)])
