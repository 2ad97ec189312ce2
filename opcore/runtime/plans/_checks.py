"""Refusing a faulty execution step before anything of its plan runs."""

from collections.abc import Collection

from opcore._errors import NetError, did_you_mean
from opcore._limits import STEP_DEPTH, THREADS
from opcore.proto.caffe2_pb2 import ExecutionStep


def check_step(step: ExecutionStep, nets: Collection[str], depth: int = 0) -> int:
    """Check a step and all below it, and return how many threads it can occupy at once."""
    where = f"step {step.name!r}"
    for name in filter(None, (*step.network, step.report_net)):
        if name not in nets:
            hint = did_you_mean(name, nets)
            raise NetError(f"the plan has no net {name!r}", where=where, hint=hint)
    faults = {
        "a step holds nets or substeps, never both": step.network and step.substep,
        "num_iter cannot go with a stop blob": step.HasField("num_iter") and step.should_stop_blob,
        "only_once needs a stop blob": step.only_once and not step.should_stop_blob,
        "report_net needs a report_interval": step.report_net
        and not step.HasField("report_interval"),
        "criteria_network is not supported; use should_stop_blob": step.criteria_network,
        f"steps may lie at most {STEP_DEPTH} deep within each other": depth > STEP_DEPTH,
    }
    for fault, is_present in faults.items():
        if is_present:
            raise NetError(fault, where=where)
    reporting = [1 if step.report_net else 0]
    working: list[int] = []
    for substep in step.substep:
        group = reporting if substep.HasField("run_every_ms") else working
        group.append(check_step(substep, nets, depth + 1))
    instances = max(step.num_concurrent_instances, 1)
    is_concurrent = step.concurrent_substeps or instances > 1
    threads = sum(working) * instances if is_concurrent else max(working, default=1)
    threads = max(threads, 1) + sum(reporting)
    if threads > THREADS:
        raise NetError(f"it asks for {threads} threads, and the limit is {THREADS}", where=where)
    return threads
