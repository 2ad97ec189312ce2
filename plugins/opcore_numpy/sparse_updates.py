"""Updating chosen rows of a table in place: scatters, and the sparse forms of the optimisers.

The result for a repeated index is that of applying its occurrences in order. They are stacked on a
first axis, along which the moments follow a linear recurrence that needs no loop over them.
Adadelta and Adagrad with weight decay are not linear: they take a pass for each occurrence of the
most frequent index.
"""

import math
from collections.abc import Iterator

import numpy as np

import opcore
from opcore_numpy._rows import (
    as_matrix,
    group_indices,
    occurrences,
    only_value,
    put_rows,
    require_naturals,
    starts_of,
    take_rows,
)
from opcore_numpy._update_rules import (
    adadelta_step,
    adam_correction,
    adam_step_number,
    as_state,
    learning_rate,
    shaped,
)
from opcore_numpy.kit import FLOATS, Array, kernel, namespace, require_dtype

_FIRST_TWO = {0: 0, 1: 1}
_FIRST_THREE = {0: 0, 1: 1, 2: 2}
# Up to this many rows of the table for each index, marking rows finds repeats faster than sorting.
_MARKED_ROWS = 64
# Up to one repeat in this many indices, the slow `np.add.at` is the cheapest way to add them.
_FEW_REPEATS = 8


def _flatten(param: Array, indices: Array, values: Array) -> tuple[Array, Array, Array]:
    """Checked views: the table as a matrix, the indices as a vector, and a row for each index."""
    require_dtype(None, param, values)
    table, indices = as_matrix("the table", param), indices.reshape(-1)
    require_naturals("the indices", indices, table.shape[0])
    return table, indices, shaped("the slices", values, (indices.shape[0], table.shape[1]))


def _moment(moment: Array, table: Array, row_wise: bool = False) -> Array:
    require_dtype(FLOATS, table, moment)
    return shaped("a moment", moment, (table.shape[0], 1 if row_wise else table.shape[1]))


def _rounds(indices: Array) -> Iterator[tuple[Array, Array]]:
    """Like `occurrences`, but one at a time: every index's first, then the second ones..."""
    rows, left, order = group_indices(indices)
    cursors = starts_of(left)
    while rows.shape[0]:
        yield rows, order[cursors][None]
        more = left > 1
        rows, left, cursors = rows[more], left[more] - 1, cursors[more] + 1


def _accumulate(state: Array, rows: Array, decay: float, terms: Array) -> Array:
    """Apply `state[rows] = decay * state[rows] + term` for each term; return every value taken.

    `terms` is overwritten. Each pass doubles the number of earlier terms that a value includes.
    """
    terms[0] += decay * take_rows(state, rows)
    reach = 1
    while reach < terms.shape[0]:
        terms[reach:] += decay * terms[:-reach]
        # Rounded to zero, the factor would turn an infinite term into NaN.
        limits = namespace(terms).finfo(terms.dtype)
        least = float(limits.smallest_normal) * float(limits.eps) if decay else 0.0
        reach, decay = 2 * reach, max(decay * decay, least)
    put_rows(state, rows, terms[-1])
    return terms


def _add_steps(table: Array, rows: Array, steps: Array, scale: float = 1.0) -> None:
    """Scale the rows once for each step, and add the steps."""
    moved = take_rows(table, rows)
    if scale != 1:
        power, limits = float(np.float64(scale) ** len(steps)), namespace(table).finfo(table.dtype)
        # A power that is rounded to zero or infinity would turn the other of the two into NaN.
        fits = float(limits.smallest_normal) <= abs(power) <= float(limits.max)
        for factor in [power] if fits or not scale else [scale] * len(steps):
            moved *= factor
    moved += steps[0] if steps.shape[0] == 1 else namespace(steps).sum(steps, axis=0)
    put_rows(table, rows, moved)


def _squares(grads: Array, row_wise: bool) -> Array:
    squares = grads * grads
    if not row_wise:
        return squares
    return namespace(grads).sum(squares, axis=-1, keepdims=True) / max(grads.shape[-1], 1)


def _add_if_mostly_distinct(table: Array, indices: Array, update: Array) -> bool:
    """The common case of a plain SGD step on NumPy, done without sorting. Says if it applied."""
    if type(table) is not np.ndarray or len(table) > _MARKED_ROWS * len(indices):
        return False
    positions, last = np.arange(len(indices)), np.empty(len(table), np.intp)
    last.put(indices, positions)
    (overwritten,) = (last.take(indices) != positions).nonzero()
    if _FEW_REPEATS * len(overwritten) > len(indices):
        return False
    _add_steps(table, indices, update[None])
    np.add.at(table, indices[overwritten], update[overwritten])
    return True


@kernel("ScatterWeightedSum", updates={0: 0}, portable=True)
def scatter_weighted_sum(
    data: Array, data_weight: Array, indices: Array, slices: Array, weight: Array, *more: Array
) -> Array:
    """Scale the indexed rows, once for each occurrence, then add weighted slices to them."""
    if len(more) % 2:
        raise opcore.OperatorError("each tensor of slices must be followed by its weight")
    require_dtype(FLOATS, data, *more[::2])
    table, indices, slices = _flatten(data, indices, slices)
    scale = only_value("a weight", data_weight)
    update = slices * only_value("a weight", weight)
    for other, its_weight in zip(more[::2], more[1::2], strict=True):
        update += shaped("the slices", other, update.shape) * only_value("a weight", its_weight)
    if scale != 1 or not _add_if_mostly_distinct(table, indices, update):
        for rows, positions in occurrences(indices):
            _add_steps(table, rows, take_rows(update, positions), scale)
    return data


@kernel("ScatterAssign", updates={0: 0}, portable=True)
def scatter_assign(data: Array, indices: Array, slices: Array) -> Array:
    """Replace the indexed rows by slices. The last occurrence of an index wins."""
    table, indices, slices = _flatten(data, indices, slices)
    rows, counts, order = group_indices(indices)
    put_rows(table, rows, take_rows(slices, order[starts_of(counts) + counts - 1]))
    return data


@kernel("SparseMomentumSGDUpdate", inplace={0: 0}, updates={1: 1, 3: 2}, portable=True)
def sparse_momentum_sgd_update(
    grad: Array,
    moment: Array,
    lr: Array,
    param: Array,
    indices: Array,
    *,
    momentum: float = 0.0,
    nesterov: bool = False,
) -> tuple[Array, Array, Array]:
    """MomentumSGDUpdate on the indexed rows."""
    table, indices, slices = _flatten(param, indices, grad)
    moment = as_state(moment, param)
    moments = _moment(moment, table)
    scaled = slices * learning_rate(lr)
    result = namespace(grad).empty_like(scaled)
    for rows, positions in occurrences(indices):
        steps = _accumulate(moments, rows, momentum, take_rows(scaled, positions))
        if nesterov:
            steps = momentum * steps + take_rows(scaled, positions)
        result[positions] = steps
        _add_steps(table, rows, -steps)
    return result.reshape(grad.shape), moment, param


def _adagrad(
    flat: tuple[Array, Array, Array],
    moment: Array,
    row_wise: bool,
    rate: float,
    epsilon: float,
    weight_decay: float,
    counter: Array | None = None,
    halflife: int = -1,
) -> None:
    table, indices, slices = flat
    xp, sums = namespace(table), _moment(moment, table, row_wise)
    for rows, positions in (_rounds if weight_decay else occurrences)(indices):
        grads = take_rows(slices, positions)
        if weight_decay:
            pull = weight_decay * take_rows(table, rows)
            if counter is not None and halflife > 0:
                counts = xp.astype(take_rows(counter, rows), table.dtype)
                pull *= halflife / xp.where(counts > 0, counts, halflife)
            grads += pull
        roots = xp.sqrt(_accumulate(sums, rows, 1.0, _squares(grads, row_wise)))
        roots += epsilon
        grads *= rate
        grads /= roots
        _add_steps(table, rows, grads)


@kernel("SparseAdagrad", updates=_FIRST_TWO, portable=True)
def sparse_adagrad(
    param: Array,
    moment: Array,
    indices: Array,
    grad: Array,
    lr: Array,
    *,
    epsilon: float = 1e-5,
    weight_decay: float = 0.0,
    decay: float = 1.0,
    counter_halflife: int = -1,
) -> tuple[Array, Array]:
    """Adagrad on the indexed rows. decay must be 1, and counter_halflife has no effect."""
    if decay != 1:
        raise opcore.OperatorError(f"decay must be 1 in a sparse update, not {decay}")
    moment = as_state(moment, param)
    flat = _flatten(param, indices, grad)
    _adagrad(flat, moment, False, learning_rate(lr), epsilon, weight_decay)
    return param, moment


@kernel("RowWiseSparseAdagrad", updates=_FIRST_TWO, portable=True)
def row_wise_sparse_adagrad(
    param: Array,
    moment: Array,
    indices: Array,
    grad: Array,
    lr: Array,
    counter: Array | None = None,
    *,
    epsilon: float = 1e-5,
    weight_decay: float = 0.0,
    decay: float = 1.0,
    counter_halflife: int = -1,
) -> tuple[Array, Array]:
    """SparseAdagrad with one moment a row; decay has no effect.

    Where both are positive, a row's weight decay is scaled by counter_halflife / its counter.
    """
    moment = as_state(moment, param)
    flat = _flatten(param, indices, grad)
    if counter_halflife > 0:
        if counter is None:
            raise opcore.OperatorError("counter_halflife needs a sixth input, the counter")
        counter = shaped("the counter", counter, (param.shape[0], 1))
    rate = learning_rate(lr)
    _adagrad(flat, moment, True, rate, epsilon, weight_decay, counter, counter_halflife)
    return param, moment


def _rectification(t: int, beta2: float) -> float | None:
    """RAdam's factor (Liu et al., 2020), or None while the second moment is too young to use."""
    if beta2 == 1:
        raise opcore.OperatorError("enableRAdam needs beta2 below 1")
    limit = 2 / (1 - beta2) - 1
    rho = limit - 2 * t * beta2**t / (1 - beta2**t)
    if rho < 5:
        return None
    return math.sqrt((rho - 4) * (rho - 2) * limit / ((limit - 4) * (limit - 2) * rho))


def _adam(name: str, row_wise: bool, doc: str) -> opcore.Kernel[..., tuple[Array, ...]]:
    @kernel(name, outputs=(3, 4), updates=_FIRST_THREE, portable=True, doc=doc)
    def adam(
        param: Array,
        moment1: Array,
        moment2: Array,
        indices: Array,
        grad: Array,
        lr: Array,
        iteration: Array,
        *,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-5,
        enableRAdam: bool = False,
        ctx: opcore.Context,
    ) -> tuple[Array, ...]:
        table, indices, slices = _flatten(param, indices, grad)
        moment1, moment2 = as_state(moment1, param), as_state(moment2, param)
        all_means, all_squares = _moment(moment1, table), _moment(moment2, table, row_wise)
        xp, rate, t = namespace(table), learning_rate(lr), adam_step_number(iteration)
        correction = adam_correction(t, beta1, beta2)
        trust = _rectification(t, beta2) if enableRAdam and not row_wise else 1.0
        result = xp.empty_like(slices) if ctx.num_outputs == 4 else None
        for rows, positions in occurrences(indices):
            grads = take_rows(slices, positions)
            squares = _accumulate(all_squares, rows, beta2, (1 - beta2) * _squares(grads, row_wise))
            directions = _accumulate(all_means, rows, beta1, (1 - beta1) * grads)
            if trust is None:
                directions /= 1 - beta1**t
            else:
                directions *= trust * correction / (xp.sqrt(squares) + epsilon)
            if result is not None:
                result[positions] = directions
            _add_steps(table, rows, rate * directions)
        return param, moment1, moment2, None if result is None else result.reshape(grad.shape)

    return adam


sparse_adam = _adam("SparseAdam", False, "Adam, or rectified Adam, on the indexed rows.")
row_wise_sparse_adam = _adam(
    "RowWiseSparseAdam", True, "SparseAdam with one second moment a row; enableRAdam has no effect."
)


@kernel("SparseAdadelta", updates=_FIRST_THREE, portable=True)
def sparse_adadelta(
    param: Array,
    moment: Array,
    moment_delta: Array,
    indices: Array,
    grad: Array,
    lr: Array,
    *,
    epsilon: float = 1e-5,
    decay: float = 0.95,
) -> tuple[Array, Array, Array]:
    """Adadelta on the indexed rows."""
    table, indices, slices = _flatten(param, indices, grad)
    moment, moment_delta = as_state(moment, param), as_state(moment_delta, param)
    squares, deltas, rate = _moment(moment, table), _moment(moment_delta, table), learning_rate(lr)
    for rows, (positions,) in _rounds(indices):
        old = take_rows(squares, rows), take_rows(deltas, rows)
        direction, *new = adadelta_step(*old, take_rows(slices, positions), epsilon, decay)
        put_rows(squares, rows, new[0])
        put_rows(deltas, rows, new[1])
        _add_steps(table, rows, rate * direction[None])
    return param, moment, moment_delta
