"""softmax(q @ k * scale + mask) @ v, for so few queries at a time that the scores stay cached."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from opcore_jit.layers._jobs import LEAST_TO_SHARE, Floats, JobCode, Team, bits_of, part
from opcore_jit.layers._panels import PANEL, VECTORS, multiply
from opcore_jit.native.compiling import compiled
from opcore_jit.native.ir import FLOATS, INT, LANES, POINTER, Code, Register
from opcore_jit.native.maths import FUNCTIONS
from opcore_jit.native.rows import peak_of, sum_of

_QUERIES_AT_ONCE = 48
_TASKS_PER_THREAD = 4
# With fewer queries and more keys than these, laying out the keys costs more than it saves.
_FEW_QUERIES, _MANY_KEYS = 4, 256
# exp() of less is 0. Masked scores are not computed, since underflow is slow on some processors.
_VANISHING = -104
_NO_MASK = np.full(1, -0.0, np.float32)


class _Plan(NamedTuple):
    words: Any
    threads: int
    scratch_size: int
    # As the result lies in memory, with the heads of a query side by side, as models next want it.
    layout: tuple[int, ...]
    shape: tuple[int, ...]


class Attention:
    """If it `clears_nans`, weights that are NaN count as 0."""

    def __init__(self, team: Team, scale: float, clears_nans: bool) -> None:
        self._team, self._function = team, _function()
        self._options = bits_of(scale), int(clears_nans)

    def __call__(self, q: Floats, k: Floats, v: Floats, mask: Floats = _NO_MASK) -> Floats | None:
        """None if the inputs do not suit it. They may have any strides, and the result has some."""
        views = q.shape, q.strides, k.shape, k.strides, v.shape, v.strides, mask.shape, mask.strides
        if (plan := _plan(views, self._options, self._team.size())) is None:
            return None
        y, scratch = np.empty(plan.layout, np.float32), np.empty(plan.scratch_size, np.float32)
        self._team.run(self._function, (plan.words.copy(), q, k, v, mask, y, scratch), plan.threads)
        return y.swapaxes(1, 2).reshape(plan.shape)


@lru_cache(maxsize=256)
def _plan(views: tuple[Any, ...], options: tuple[int, int], threads: int) -> _Plan | None:
    rank = len(views[0])
    if not (2 <= rank == len(views[2]) == len(views[4]) <= 4 and len(views[6]) <= rank):
        return None
    shapes = [(1,) * (4 - len(shape)) + shape for shape in views[::2]]
    (*_, queries, depth), (*_, keys), (*_, width) = shapes[:3]
    batch, heads = (max(shape[axis] for shape in shapes[:3]) for axis in (0, 1))
    ends = (queries, depth), (depth, keys), (keys, width), (queries, keys)
    if any(shape[2:] != end for shape, end in zip(shapes[:3], ends, strict=False)):
        return None
    strides = []
    for shape, given, end in zip(shapes, views[1::2], ends, strict=True):
        padded = (0,) * (4 - len(given)) + given
        for size, wanted, stride in zip(shape, (batch, heads, *end), padded, strict=True):
            if size not in (1, wanted) or not size or stride % 4:
                return None
            strides.append(stride // 4 if size > 1 else 0)
    are_rows_dense = (strides[3] == 1 or depth == 1) and strides[15] in (0, 1)
    if not are_rows_dense or (queries < _FEW_QUERIES and keys > _MANY_KEYS):
        return None
    if batch * heads * (queries + 4) * keys * (depth + width) < LEAST_TO_SHARE:
        threads = 1
    wanted_bands = -(-threads * _TASKS_PER_THREAD // (batch * heads))
    bands = min(wanted_bands, -(-queries // _QUERIES_AT_ONCE))
    all_keys, all_width = keys + -keys % PANEL, width + -width % PANEL
    room = all_keys * (depth + _QUERIES_AT_ONCE) + keys * all_width
    sizes = heads, bands, queries, depth, keys, width, room, *options, *strides
    words = np.array((0, batch * heads * bands, *sizes, 0))
    shape = (batch, heads, queries, width)[4 - rank :]
    return _Plan(words, threads, threads * room + LANES, (batch, queries, heads, width), shape)


def _lay_out(
    code: Code,
    matrix: Register,
    strides: list[Register],
    rows: Register,
    columns: Register,
    panels: Register,
) -> None:
    with code.loop(0, columns, PANEL) as left:
        panel, last = panels.at(left * rows), columns - left - 1
        corner = matrix.at(left * strides[1])
        is_dense = strides[1].equals(1) & (last >= PANEL - 1)
        with code.when(is_dense), code.loop(0, rows) as row:
            for lane in range(0, PANEL, LANES):
                panel.at(row * PANEL + lane).store(corner.at(row * strides[0] + lane).load())
        with code.when(is_dense.equals(0)), code.loop(0, rows) as row:
            for lane in range(PANEL):
                # Past the end, the last column serves again.
                source = corner.at(last.at_most(lane) * strides[1]).at(row * strides[0])
                panel.at(row * PANEL + lane).store(source.load("float"))


def _softmax(
    code: Code,
    scores: Register,
    keys: Register,
    scale: Register,
    mask: tuple[Register, Register],
    clears_nans: Register,
) -> None:
    """In place. The row has room for whole vectors. `mask` is a pointer and a stride of 0 or 1."""
    repeated = mask[0].load("float").splat(FLOATS)

    def add_mask(index: Register, lanes: Register | None) -> None:
        addend = code.variable(repeated)
        with code.when(mask[1].equals(1)):
            addend.store(mask[0].at(index).load_some(lanes))
        scores.at(index).store(scores.at(index).load() * scale + addend.load())

    code.sweep(keys, add_mask)
    peak = peak_of(code, scores, keys)

    def power(index: Register, lanes: Register | None) -> Register:
        x = scores.at(index).load() - peak
        vanishes, zero = x < _VANISHING, x.like(0)
        scores.at(index).store(
            y := vanishes.choose(zero, FUNCTIONS["exp"](vanishes.choose(zero, x)))
        )
        return y

    factor = peak.like(1) / sum_of(code, power, keys)
    with code.loop(0, keys, LANES) as index:
        weights = scores.at(index).load() * factor
        cleared = weights.differs(weights).choose(weights.like(0), weights)
        scores.at(index).store(clears_nans.differs(0).choose(cleared, weights))


@cache
def _function() -> int:
    code = JobCode()
    *inputs, outputs, scratch = map(code.array, range(1, 7))
    heads, bands, queries, depth, keys, width, room, scale, clears_nans, *rest = code.sizes(25)
    strides = [rest[first : first + 4] for first in range(0, 16, 4)]
    all_keys = (keys + (PANEL - 1)) & -PANEL
    aligned = (scratch.cast("ptrtoint", INT) + (4 * LANES - 1)) & (-4 * LANES)
    scores = aligned.cast("inttoptr", POINTER).at(code.thread_number(25) * room)
    key_panels = scores.at(all_keys * _QUERIES_AT_ONCE)
    value_panels = key_panels.at(all_keys * depth)
    sums = code.buffer(_QUERIES_AT_ONCE * VECTORS)
    with code.tasks() as task:
        sample, head = task // bands // heads, task // bands % heads
        q, k, v, mask = (
            x.at(sample * each[0] + head * each[1]) for x, each in zip(inputs, strides, strict=True)
        )
        _lay_out(code, k, strides[1][2:], depth, keys, key_panels)
        _lay_out(code, v, strides[2][2:], keys, width, value_panels)
        first, end = part(task % bands, bands, queries)
        with code.loop(first, end, _QUERIES_AT_ONCE) as top:
            rows = (end - top).at_most(_QUERIES_AT_ONCE)
            asking = q.at(top * strides[0][2]), strides[0][2]
            with code.loop(0, keys, PANEL) as left:
                panel, target = key_panels.at(left * depth), (scores.at(left), all_keys)
                multiply(code, rows, depth, asking, panel, target)
            with code.loop(0, rows) as row:
                masking = mask.at((top + row) * strides[3][2]), strides[3][3]
                line = scores.at(row * all_keys)
                _softmax(code, line, keys, code.number(scale), masking, clears_nans)
            with code.loop(0, width, PANEL) as left:
                panel = value_panels.at(left * keys)
                multiply(code, rows, keys, (scores, all_keys), panel, (sums, PANEL))
                with code.loop(0, rows) as row:
                    y = outputs.at(((sample * queries + top + row) * heads + head) * width + left)
                    code.sweep(
                        (width - left).at_most(PANEL),
                        lambda i, lanes: y.at(i).store_some(sums.at(row * PANEL + i).load(), lanes),
                    )
    return compiled(code)
