"""Turning the net of one step into a RecurrentNetwork operator."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from opcore._errors import NetError
from opcore.frontend._blob_reference import BlobReference, blob_names, full_name
from opcore.frontend._gradients import differentiate
from opcore.frontend._net import Net
from opcore.graph._uses import boundary
from opcore.proto import NetDef, OperatorDef
from opcore.registry._gradient import GradientSlice


def recurrent_net(
    net: Net,
    cell_net: Net,
    inputs: Sequence[tuple[Any, Any]],
    initial_cell_inputs: Sequence[tuple[Any, Any]],
    links: Mapping[Any, Any],
    timestep: Any = None,
    scope: str | None = None,
    outputs_with_grads: Iterable[int] = (0,),
    recompute_blobs_on_backward: Iterable[Any] | None = None,
    forward_only: bool = False,
) -> tuple[BlobReference, ...]:
    """Add an operator to `net` that runs `cell_net` for each step of a sequence.

    `inputs` holds one pair: the cell's name for a step's row, and the sequence. Each pair of
    `initial_cell_inputs` is the cell's name for an earlier state, and its initial value. `links`
    maps that name to the blob in which the cell leaves the next state. For each state, the results
    are its values after all steps and its last value.
    """
    if len(inputs) != 1:
        raise NetError(
            f"a recurrent net takes one sequence, not {len(inputs)}",
            hint="Join them with Concat, and split each row in the cell.",
        )
    scope = net.NextName("recurrent") if scope is None else str(scope)
    step = cell_net.Proto()
    row, (sequence,) = full_name(inputs[0][0]), blob_names(inputs[0][1])
    states = _state_pairs(step, [full_name(name) for name, _ in initial_cell_inputs], links)
    timestep = "timestep" if timestep is None else full_name(timestep)
    shared = [name for name in boundary(step.op).needed if name not in (row, timestep, *states)]
    reads = [sequence, *blob_names([value for _, value in initial_cell_inputs]), *shared]
    histories = {earlier: f"{scope}/{earlier}_states" for earlier in states}
    outputs = [f"{later}_{which}" for later in states.values() for which in ("all", "last")]
    forward_links = [
        (name, histories[earlier], offset)
        for earlier, later in states.items()
        for offset, name in enumerate((earlier, later))
    ]
    forward_links.append((row, sequence, 0))

    arguments = _link_arguments("link", forward_links)
    if not forward_only:
        recomputed = list(map(full_name, recompute_blobs_on_backward or ()))
        backward, gradients = _backward_step(step, states.values(), [row, *states, *shared])
        trained = [name for name in shared if name in gradients]
        backward_links = [
            (gradients[name], f"{source}_grad", offset)
            for name, source, offset in forward_links
            if name in gradients
        ]
        arguments |= _link_arguments("backward_link", backward_links) | {
            "backward_step_net": NetDef(
                name=f"{step.name}_backward", op=[*_writers(step, recomputed), *backward]
            ),
            "param": [1 + len(states) + shared.index(name) for name in trained],
            "param_grads": [gradients[name] for name in trained],
            "outputs_with_grads": _checked_positions(outputs_with_grads, len(outputs)),
            "recompute_blobs_on_backward": recomputed,
        }
    results: tuple[BlobReference, ...] = net.RecurrentNetwork(
        list(map(BlobReference, reads)),
        [*map(BlobReference, outputs), f"{scope}/step_workspaces"],
        step_net=step,
        timestep=timestep,
        recurrent_states=list(histories.values()),
        initial_recurrent_state_ids=range(1, 1 + len(states)),
        alias_src=[history for history in histories.values() for _ in ("all", "last")],
        alias_dst=outputs,
        alias_offset=[1, -1] * len(states),
        enable_rnn_executor=True,
        **arguments,
    )
    return results[:-1]


def _state_pairs(step: NetDef, earlier: Sequence[str], links: Mapping[Any, Any]) -> dict[str, str]:
    """For each state, its name after a step by its name before."""
    later = {full_name(name): full_name(target) for name, target in links.items()}
    if not earlier or sorted(later) != sorted(earlier):
        raise NetError(
            f"links must give the next value of each of the states {list(earlier)}, "
            f"and has {list(later)}"
        )
    free = set(boundary(step.op).written).difference(earlier)
    for name in earlier:
        if later[name] not in free:
            raise NetError(
                f"the cell must write the next value of state {name!r} to a blob of its own, "
                f"which {later[name]!r} is not",
                hint="Add a Copy.",
            )
        free.remove(later[name])
    return {name: later[name] for name in earlier}


def _link_arguments(kind: str, links: Sequence[tuple[str, str, int]]) -> dict[str, Any]:
    parts = enumerate(("internal", "external", "offset"))
    return {f"{kind}_{part}": [link[column] for link in links] for column, part in parts}


def _checked_positions(positions: Iterable[int], count: int) -> list[int]:
    checked = list(dict.fromkeys(positions))
    if not all(0 <= position < count for position in checked):
        raise NetError(f"outputs_with_grads must count among {count} outputs, and is {checked}")
    return checked


def _backward_step(
    step: NetDef, results: Iterable[str], wanted: Iterable[str]
) -> tuple[list[OperatorDef], dict[str, str]]:
    """A step's gradient operators, and the names of the gradients of `results` and `wanted`."""
    seeds = {name: f"{name}_grad" for name in results}
    operators, found = differentiate(step.op[:], seeds, step.name)
    gradients = dict(seeds)
    for name in wanted:
        gradient = found.get(BlobReference(name))
        if isinstance(gradient, GradientSlice):
            # The steps' shares are added up, which needs them dense.
            rows, gradient = [*map(str, gradient), name], f"{name}_dense_grad"
            operators.append(OperatorDef(type="SparseToDense", input=rows, output=[gradient]))
        if gradient is not None:
            gradients[name] = str(gradient)
    return operators, gradients


def _writers(step: NetDef, blobs: Sequence[str]) -> list[OperatorDef]:
    """The operators that compute these blobs again from what a step has left behind."""
    chosen = []
    for position, operator in enumerate(step.op):
        if set(operator.output).isdisjoint(blobs):
            continue
        overwritten = set(boundary(step.op[position:]).written).intersection(operator.input)
        if missing := sorted(overwritten.union(operator.output).difference(blobs)):
            raise NetError(
                f"to run the cell's {operator.type} again, recompute_blobs_on_backward must also "
                f"list {missing}"
            )
        chosen.append(operator)
    if unknown := sorted(set(blobs).difference(boundary(chosen).written)):
        raise NetError(f"the cell does not compute {unknown}, so it cannot compute them again")
    return chosen
