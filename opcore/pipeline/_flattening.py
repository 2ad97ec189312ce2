"""A step as one net, for an operator to run: `If` and `While` stand in for its stops and loops."""

from typing import Any

import numpy as np

from opcore.frontend._blob_reference import BlobReference
from opcore.frontend._inner_nets import reads_and_writes, references
from opcore.frontend._net import Net
from opcore.frontend._steps import ExecutionStep, to_execution_step
from opcore.graph._uses import boundary
from opcore.pipeline._protocol import unique_blob
from opcore.pipeline._scoped import BuildError
from opcore.proto import NetDef


def flattened(work: Any) -> NetDef:
    """`work` is a net, a step or a builder."""
    if isinstance(work, Net):
        return work.Proto()
    step, net = to_execution_step(work), Net("flattened")
    definition = step.Proto()
    _require_one_thread(step)
    parts = [flattened(each) for each in (*map(step.get_net, definition.network), *step.Substeps())]
    goes_on, one_pass = unique_blob(net, "goes_on"), Net("pass")
    if stop := definition.should_stop_blob:
        net.Const(True, goes_on)
        # Until a part has written it, the stop blob may not exist.
        first_test = next((i for i, p in enumerate(parts) if stop in boundary(p.op).written), 0)
        for position, part in enumerate(parts):
            guarded = Net("guarded")
            guarded.extend_ops(part.op)
            if position >= first_test:
                guarded.Not(BlobReference(stop), goes_on)
            _add_control(one_pass, "If", goes_on, "then_net", guarded)
        repeats = not definition.only_once
    else:
        one_pass.extend_ops(op for part in parts for op in part.op)
        if repeats := definition.HasField("num_iter") and definition.num_iter != 1:
            left = net.Const(definition.num_iter, dtype=np.int64)
            one = net.Const(1, dtype=np.int64)
            net.GE([left, one], goes_on)
            one_pass.GE([one_pass.Sub([left, one], left), one], goes_on)
    if repeats and parts:
        _add_control(net, "While", goes_on, "loop_net", one_pass)
    else:
        net.extend_ops(one_pass.Proto().op)
    return _operators_only(net)


def _operators_only(net: Net) -> NetDef:
    """Without its external inputs, which leave out what the copied operators read."""
    return NetDef(name=net.Name(), op=net.Proto().op)


def _add_control(net: Net, operator: str, test: BlobReference, argument: str, body: Net) -> None:
    reads, writes = reads_and_writes(body.Proto().op)
    inner = {argument: _operators_only(body)}
    getattr(net, operator)(references([test, *reads]), references(writes), **inner)


def _require_one_thread(step: ExecutionStep) -> None:
    definition = step.Proto()
    if (
        definition.concurrent_substeps
        or definition.num_concurrent_instances > 1
        or definition.create_workspace
        or definition.report_net
        or definition.HasField("run_every_ms")
    ):
        raise BuildError(
            f"a part of a CompositeReader cannot run the step {step.Name()!r}, "
            "which needs a thread or a workspace of its own",
            hint="Move it to the processor of the pipe that reads the CompositeReader.",
        )
