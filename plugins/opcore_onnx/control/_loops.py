"""Branches, and loops over a count or a sequence."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

import opcore
from opcore.proto import NetDef, TensorProto
from opcore_numpy.kit import require_dtype
from opcore_onnx._common import scalar
from opcore_onnx.control._body import Body, holding_nets, on_host, stacked


def _is_true(condition: Any) -> bool:
    condition = on_host(condition)
    require_dtype(("bool",), condition)
    return bool(scalar("the condition", condition))


@holding_nets("If", 1)
class If:
    """The results of `then_branch` if the condition is true, and else those of `else_branch`."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        then_branch: NetDef,
        else_branch: NetDef,
        captured: Sequence[str] = (),
    ) -> None:
        self._branches = [Body(ctx, net, captured) for net in (else_branch, then_branch)]
        for branch in self._branches:
            branch.require(0, ctx.num_outputs)

    def __call__(self, condition: Any, *captured: Any) -> tuple[Any, ...]:
        branch = self._branches[_is_true(condition)]
        with branch.seeing(captured):
            return tuple(branch())


@holding_nets("Loop", 1)
class Loop:
    """Run `body` up to a count of times, and while its condition is true.

    The outputs are the last of the values that it carries, and then its other results, stacked.
    """

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        body: NetDef,
        captured: Sequence[str] = (),
        empty_stacks: Sequence[TensorProto] = (),
    ) -> None:
        self._body = Body(ctx, body, captured)
        self._carried = max(ctx.num_inputs - len(captured) - 2, 0)
        self._stacks = max(len(body.external_output) - 1, ctx.num_outputs) - self._carried
        self._body.require(2 + self._carried, 1 + self._carried + max(self._stacks, 0))
        self._empty_stacks = empty_stacks

    def __call__(self, *inputs: Any) -> tuple[Any, ...]:
        with self._body.seeing(inputs) as own:
            count, condition = (*own, None, None)[:2]
            carried, rows = own[2:], []
            condition = np.array(True) if condition is None else condition
            most = None if count is None else scalar("the count", on_host(count))
            for step in itertools.count() if most is None else range(most):
                if not _is_true(condition):
                    break
                condition, *results = self._body(np.array(step), condition, *carried)
                carried = results[: self._carried]
                rows += [results[self._carried :]] if self._stacks else []
            return *carried, *stacked(rows, self._stacks, self._empty_stacks)


@holding_nets("SequenceMap", 17)
class SequenceMap:
    """Run `body` on the items at each place of some sequences. A tensor is given to every run."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        body: NetDef,
        captured: Sequence[str] = (),
        empty_stacks: Sequence[TensorProto] = (),
    ) -> None:
        self._body = Body(ctx, body, captured)
        self._body.require(ctx.num_inputs - len(captured), ctx.num_outputs)
        self._outputs = ctx.num_outputs

    def __call__(self, first: Any, *others: Any) -> tuple[Any, ...]:
        with self._body.seeing((first, *others)) as own:
            lengths = {len(each) for each in own if isinstance(each, list)}
            if not isinstance(first, list) or len(lengths) > 1:
                raise opcore.OperatorError("it takes a sequence, and others of the same length")
            columns = [each if isinstance(each, list) else [each] * len(first) for each in own]
            rows = [self._body(*items) for items in zip(*columns, strict=True)]
            return tuple([on_host(row[index]) for row in rows] for index in range(self._outputs))
