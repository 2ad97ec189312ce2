"""Reductions over segments of rows, embedding look-ups among them, and their gradients.

A name is made of three choices, as in Sparse + Lengths + Sum: whether the rows are first looked up
by indices, how the segments are given, and the reducer.
"""

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any, Unpack

import numpy as np

import opcore
from opcore_numpy._rows import as_matrix, require_naturals, row_count, take_rows
from opcore_numpy._segment_maths import (
    Grouping,
    Reducer,
    by_lengths,
    by_sorted_ids,
    by_unsorted_ids,
    reduce,
    spread,
)
from opcore_numpy.kit import (
    Arguments,
    Array,
    Types,
    kernel,
    namespace,
    require_dtype,
    require_shape,
)

_GROUPINGS: dict[str, tuple[Grouping, str, str]] = {
    "Lengths": (by_lengths, "lengths", "in runs of the given lengths"),
    "SortedSegment": (by_sorted_ids, "segment_ids", "by ids that rise from 0 without gaps"),
    "UnsortedSegment": (by_unsorted_ids, "segment_ids", "by ids in any order"),
}
_REDUCERS: dict[Reducer, str] = {"Sum": "Sum", "Mean": "Average", "WeightedSum": "Weigh and sum"}
# The parameter of `reduce` or `spread` that takes an input, where the two names differ.
_PARAMETERS = {"lengths": "segments", "segment_ids": "segments"}
# These have no kernel on a GPU: they run on the host, with copies.
_NOT_PORTABLE = re.compile(
    "(Sparse)?LengthsMeanGradient|SparseLengthsWeightedSumGradient|Sparse.*Segment.*Gradient"
    "|.*SortedSegmentWeightedSum.*|UnsortedSegmentWeightedSum"
)


def _declare(
    name: str,
    body: Callable[..., Array],
    inputs: Sequence[str],
    unread: Sequence[str],
    arguments: dict[str, Any],
    **options: Unpack[opcore.KernelOptions],
) -> opcore.Kernel[..., Array]:
    """A kernel that takes `inputs` and then `unread`, and hands the former to `body` by name."""
    keywords = [_PARAMETERS.get(each, each) for each in inputs]

    def run(*values: Array, grad_on_weights: bool = False, **given: Any) -> Array:
        return body(**dict(zip(keywords, values, strict=False)), **given)

    make = inspect.Parameter
    parameters = [make(each, make.POSITIONAL_ONLY) for each in (*inputs, *unread)] + [
        make(key, make.KEYWORD_ONLY, default=default, annotation=type(default))
        for key, default in arguments.items()
    ]
    vars(run)["__signature__"] = inspect.Signature(parameters, return_annotation=Array)
    options["portable"] = not _NOT_PORTABLE.fullmatch(name)
    return kernel(name, **options)(run)


def _differentiate(sparse: str, kind: str, reducer: Reducer, g: opcore.Backward) -> None:
    weights = g.x[1:2] if reducer == "WeightedSum" else []
    inputs = [*weights, g.dy(0), g.x[-1]]
    outputs = [f"{g.x[0]}_grad_values" if sparse else g.dx(0)]
    indices = g.x[-2:-1] if sparse else []
    if sparse:
        g.input_gradients[0] = opcore.GradientSlice(g.x[-2], outputs[0])
    wants_weights = weights and g.arguments.get("grad_on_weights")
    if kind != "Lengths":
        if wants_weights:
            raise opcore.NetError(
                f"{g.forward.type} has no gradient for its weights",
                hint=f"Drop grad_on_weights, or use {sparse}LengthsWeightedSum.",
            )
        g.add(f"{kind}{reducer}Gradient", inputs, outputs)
        return
    stem = f"{sparse}Lengths{'IndicesInGradient' if sparse or not weights else ''}{reducer}"
    if wants_weights:
        g.add(f"{stem}WithMainInputGradient", [*inputs, g.x[0], *indices], [*outputs, g.dx(1)])
    else:
        g.add(f"{stem}Gradient", inputs + (indices or ([] if weights else g.x[:1])), outputs)


def _unsorted_types(inputs: Types, arguments: Arguments) -> Types:
    data, count = inputs[0], arguments.get("num_segments", -1)
    dtype = np.promote_types(data.dtype, np.float32)
    return [opcore.TensorType((count, *data.shape[1:]), dtype) if count >= 0 else None]


def _family(sparse: str, kind: str, reducer: Reducer) -> Iterator[opcore.Kernel[..., Array]]:
    grouping, segments, how = _GROUPINGS[kind]
    name = f"{sparse}{kind}{reducer}"
    weights = ["weights"] if reducer == "WeightedSum" else []
    arguments: dict[str, Any] = {"grad_on_weights": False} if weights else {}
    arguments |= {"num_segments": -1} if kind == "UnsortedSegment" else {}
    inputs = ["data", *weights, *(["indices"] if sparse else []), segments]
    yield _declare(
        name,
        partial(reduce, reducer, grouping),
        inputs,
        [],
        arguments,
        shape=_unsorted_types if kind == "UnsortedSegment" else None,
        sized_by=() if kind == "Lengths" else (len(inputs) - 1,),
        gradient=partial(_differentiate, sparse, kind, reducer),
        doc=f"{_REDUCERS[reducer]} the rows of data{'[indices]' if sparse else ''} {how}.",
    )
    gradients: dict[str, list[str]] = {f"{name}Gradient": []}
    if kind == "Lengths" and (sparse or not weights):
        extra = "indices" if sparse else "data"
        gradients[f"{sparse}LengthsIndicesInGradient{reducer}Gradient"] = [extra]
    # Weights or ids tell the number of rows by their shape, but lengths only by their sum.
    sized_by = (1,) if kind == "Lengths" and not weights else ()
    for gradient, unread in gradients.items():
        body, inputs = partial(spread, reducer, grouping), [*weights, "dy", segments]
        doc = f"The gradient of {name} for each row that it reduced."
        yield _declare(gradient, body, inputs, unread, arguments, sized_by=sized_by, doc=doc)


REDUCTIONS = [
    each for row in product(("", "Sparse"), _GROUPINGS, _REDUCERS) for each in _family(*row)
]


@kernel("LengthsWeightedSumWithMainInputGradient")
@kernel("SparseLengthsWeightedSumWithMainInputGradient")
@kernel("SparseLengthsIndicesInGradientWeightedSumWithMainInputGradient", portable=True)
def weighted_sum_gradients(
    weights: Array,
    dy: Array,
    lengths: Array,
    data: Array,
    indices: Array | None = None,
    *,
    grad_on_weights: bool = True,
) -> tuple[Array, Array]:
    """The gradients of a weighted sum by lengths, for each row that it reduced and its weight."""
    xp = namespace(dy)
    require_dtype(None, dy, weights)
    if indices is not None:
        require_naturals("the indices", indices, row_count("the data", data))
        data = take_rows(data, indices)
    shares = spread("Sum", by_lengths, dy, lengths)
    require_shape("the rows that were reduced", data, tuple(shares.shape))
    products = as_matrix("the data", shares * xp.astype(data, dy.dtype, copy=False))
    return spread("WeightedSum", by_lengths, dy, lengths, weights), xp.sum(products, axis=1)


@kernel(
    "LengthsMax",
    portable=True,
    gradient="LengthsMaxWithMainInputAndForwardOutputGradient(y0, dy0, x1, x0) -> dx0",
)
def lengths_max(data: Array, lengths: Array) -> Array:
    """Take the maximum of the rows of data in runs of the given lengths; 0 for an empty run."""
    return reduce("Max", by_lengths, data, lengths)


@kernel("LengthsMaxWithMainInputAndForwardOutputGradient", portable=True)
def lengths_max_gradient(y: Array, dy: Array, lengths: Array, data: Array) -> Array:
    """The gradient of LengthsMax, which each of several tied maxima gets whole."""
    xp = namespace(dy)
    require_shape("the gradient", dy, tuple(y.shape))
    maxima = spread("Sum", by_lengths, y, lengths)
    require_shape("the data", data, tuple(maxima.shape))
    return xp.where(data == maxima, xp.repeat(dy, lengths, axis=0), 0)
