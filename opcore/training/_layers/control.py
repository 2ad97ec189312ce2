"""Models as the branches of a condition and the bodies of a loop.

An inner model sees only `external_blobs`. What else it writes stays in a workspace of its own.
"""

from collections.abc import Iterable
from typing import Any

from opcore._errors import NetError
from opcore.frontend._blob_reference import blob_names
from opcore.frontend._inner_nets import reads_and_writes, references
from opcore.frontend._net import Net
from opcore.proto import NetDef
from opcore.training._model_helper import ModelHelper


def cond(
    model: ModelHelper,
    cond_blob: Any,
    external_blobs: Iterable[Any],
    then_model: ModelHelper,
    else_model: ModelHelper | None = None,
) -> None:
    """Runs one of two models, as the boolean `cond_blob` says."""
    inner = {"then_net": ("if_then", then_model), "else_net": ("if_else", else_model)}
    _add(model.net, "If", cond_blob, blob_names(external_blobs), inner)


def loop(
    model: ModelHelper,
    cond_blob: Any,
    external_blobs: Iterable[Any],
    loop_model: ModelHelper,
    cond_model: ModelHelper | None = None,
) -> None:
    """Runs `cond_model`, and then `loop_model`, for as long as `cond_blob` is true."""
    inner = {"loop_net": ("loop_body", loop_model), "cond_net": ("loop_cond", cond_model)}
    _add(model.net, "While", cond_blob, blob_names(external_blobs), inner)


def _add(
    net: Net,
    operator: str,
    condition: Any,
    visible: list[str],
    inner: dict[str, tuple[str, ModelHelper | None]],
) -> None:
    nets = {
        argument: _isolated(net, role, model.net.Proto(), visible)
        for argument, (role, model) in inner.items()
        if model is not None
    }
    reads = dict.fromkeys(name for each in nets.values() for name in each.op[0].input)
    writes = dict.fromkeys(name for each in nets.values() for name in each.op[0].output)
    getattr(net, operator)([condition, *references(reads)], references(writes), **nets)


def _isolated(outer: Net, role: str, body: NetDef, visible: list[str]) -> NetDef:
    reads, written = reads_and_writes(body.op)
    if hidden := [name for name in reads if name not in visible]:
        raise NetError(f"net {body.name!r} reads {hidden}, which external_blobs must list")
    writes = [name for name in dict.fromkeys(visible) if name in written]
    scope = outer.CreateScope([], outer.NextScopedBlob(f"{outer.Name()}/workspace_{role}"))
    listed = [*reads, *writes]
    bound = list(dict.fromkeys(listed))
    wrapper = Net(f"{body.name}_{role}")
    wrapper.Do(
        [*references(reads), scope],
        [*references(writes), scope],
        net=body,
        inner_blobs=bound,
        outer_blobs_idx=[listed.index(name) for name in bound],
    )
    return wrapper.Proto()
