"""Batch normalisation over the rows of all of a process's replicas.

The replicas' forward passes are first interleaved, so that the copies of each SpatialBN stand side
by side, and so do their gradients later. Sums over the replicas then go in front of each group.
"""

import copy
import itertools
from collections.abc import Sequence

from opcore._errors import NetError
from opcore.graph._uses import all_operators, boundary
from opcore.proto import NetDef, OperatorDef, argument_value, make_argument
from opcore.training._replicas import Replicas

# The position of the batch's mean among SpatialBN's outputs, and among its gradient's inputs.
_MEAN = 3


def interleave(net: NetDef, starts: Sequence[int], replicas: Replicas) -> None:
    """`starts` are the positions at which each replica's operators begin."""
    passes = [net.op[a:b] for a, b in itertools.pairwise([*starts, len(net.op)])]
    norms = [[op for op in each if _is_norm(op)] for each in passes]
    groups = replicas.groups(op.output[_MEAN] for each in norms for op in each).values()
    copies = [[op.output[_MEAN] for op in each] for each in norms]
    edges = [boundary(each) for each in passes]
    refusals = {
        "every device must have the same SpatialBN layers": len(set(map(len, norms))) > 1
        or list(groups) != [list(each) for each in zip(*copies, strict=True)],
        "a SpatialBN lies in an inner net": sum(map(len, norms))
        != sum(map(_is_norm, all_operators(net.op[starts[0] :]))),
        "one device reads what another computes": any(
            set(later.needed) & set(earlier.written)
            for earlier, later in itertools.combinations(edges, 2)
        ),
    }
    for reason in filter(refusals.get, refusals):
        raise NetError(f"combine_spatial_bn cannot be used: {reason}")
    staged = []
    for operators in passes:
        seen = 0
        for op in operators:
            staged.append((2 * seen + _is_norm(op), op))
            seen += _is_norm(op)
    _replace(net, [*net.op[: starts[0]], *(op for _, op in sorted(staged, key=lambda s: s[0]))])


def combine(net: NetDef, replicas: Replicas) -> None:
    """Make the interleaved norms, and their gradients, use sums over all replicas."""
    means = replicas.groups(op.output[_MEAN] for op in net.op if _is_norm(op))
    layer_of = {mean: layer for layer, copies in means.items() for mean in copies}
    groups: dict[tuple[str, str], list[int]] = {}
    for index, op in enumerate(net.op):
        if _is_norm(op):
            groups.setdefault((op.type, layer_of[op.output[_MEAN]]), []).append(index)
        elif op.type == "SpatialBNGradient" and op.input[_MEAN] in layer_of:
            groups.setdefault((op.type, layer_of[op.input[_MEAN]]), []).append(index)
    before = {group[0]: _share_sums([net.op[i] for i in group]) for group in groups.values()}
    _replace(net, [each for i, op in enumerate(net.op) for each in (*before.get(i, ()), op)])


def _share_sums(copies: Sequence[OperatorDef]) -> list[OperatorDef]:
    """Give the copies two totals as inputs. Returns the operators that compute those."""
    parts = []
    for op in copies:
        if op.type == "SpatialBN":
            kind, inputs, stem = "ChannelStats", op.input[:1], op.output[_MEAN]
            outputs = [f"{stem}_sums", f"{stem}_sumsq"]
        else:
            x, _, dy, mean, inverse_deviation = op.input
            kind, inputs = "ChannelBackpropStats", [x, mean, inverse_deviation, dy]
            outputs = [f"{mean}_scale_sums", f"{mean}_bias_sums"]
        part = OperatorDef(type=kind, input=inputs, output=outputs, device_option=op.device_option)
        part.arg.extend(argument for argument in op.arg if argument.name == "order")
        parts.append(part)
    first = copies[0].device_option
    totals = [
        OperatorDef(type="Sum", input=names, output=[f"{names[0]}_combined"], device_option=first)
        for names in zip(*(part.output for part in parts), strict=True)
    ]
    for op in copies:
        op.input.extend(total.output[0] for total in totals)
        op.arg.append(make_argument("num_batches", len(copies)))
    return parts + totals


def _is_norm(op: OperatorDef) -> bool:
    if op.type != "SpatialBN" or op.domain:
        return False
    return not any(each.name == "is_test" and argument_value(each) for each in op.arg)


def _replace(net: NetDef, operators: Sequence[OperatorDef]) -> None:
    kept = copy.deepcopy(operators)
    del net.op[:]
    net.op.extend(kept)
