"""The heart of a product: some rows times a *panel*, a few columns that are stored row by row."""

from collections.abc import Callable
from itertools import product

import llvmlite.binding as llvm

from opcore_jit.layers._jobs import part
from opcore_jit.native.ir import FLOATS, LANES, POINTER, Code, Register
from opcore_jit.native.maths import multiply_add

HAS_AVX512 = bool(llvm.get_host_cpu_features().get("avx512f"))
# The sums of so many rows and vectors are twelve registers, which keep the multipliers busy.
ROWS_AT_ONCE = 6
VECTORS = 2 if HAS_AVX512 else 1
PANEL = VECTORS * LANES
_UNROLLED = 4


def multiply(
    code: Code,
    rows: Register,
    depth: Register,
    x: tuple[Register, Register],
    panel: Register,
    y: tuple[Register, Register | int],
    upcoming: Register | None = None,
    step: Callable[..., Register] = multiply_add,
    width: int = PANEL,
    goes_on: Register | None = None,
) -> None:
    """Write y = x @ panel. `x` and `y` are each a pointer and the stride of its rows.

    Every sum runs in one order, so a row's result does not depend on the other rows. With
    `goes_on`, the sums start from `y`. Meanwhile the panel at `upcoming` is fetched from memory.
    """
    blocks = (rows + (ROWS_AT_ONCE - 1)) // ROWS_AT_ONCE
    # Blocks of nearly one height, since a low one cannot keep the multipliers busy.
    with code.loop(0, blocks) as block:
        top, bottom = part(block, blocks, rows)
        # Each block fetches its part of the next panel, so that memory is never idle.
        share = depth * width // blocks
        pace = (share * _UNROLLED + depth - 1) // depth
        ahead = (upcoming.at(block * share), pace) if upcoming else None
        for height in range(ROWS_AT_ONCE, 0, -1):
            with code.when((bottom - top).equals(height)):
                sources = [x[0].at((top + n) * x[1]) for n in range(height)]
                targets = [y[0].at((top + n) * y[1]) for n in range(height)]
                _multiply_block(code, depth, sources, panel, targets, ahead, step, width, goes_on)


def _multiply_block(
    code: Code,
    depth: Register,
    sources: list[Register],
    panel: Register,
    targets: list[Register],
    ahead: tuple[Register, Register] | None,
    step: Callable[..., Register],
    width: int,
    goes_on: Register | None,
) -> None:
    vectors = width // LANES
    cells = list(product(range(len(sources)), range(vectors)))
    sums = {cell: code.variable(code.constant(FLOATS, 0)) for cell in cells}
    if goes_on:
        with code.when(goes_on):
            for i, j in cells:
                sums[i, j].store(targets[i].at(j * LANES).load())

    def add_terms(k: Register, later: int = 0) -> None:
        row = panel.at(k * width).at(later * width)
        factors = [row.at(j * LANES).load() for j in range(vectors)]
        for i, j in cells:
            x = sources[i].at(k).at(later).load("float").splat(FLOATS)
            sums[i, j].store(step(x, factors[j], sums[i, j].load()))

    whole = depth & -_UNROLLED
    cursor = ahead and code.variable(ahead[0])
    with code.loop(0, whole, _UNROLLED) as k:
        if ahead and cursor:
            line = cursor.load(POINTER)
            for n in range(2 * vectors):
                line.at(n * LANES).fetch_soon()
            cursor.store(line.at(ahead[1]))
        for later in range(_UNROLLED):
            add_terms(k, later)
    with code.loop(whole, depth) as k:
        add_terms(k)
    for i, j in cells:
        targets[i].at(j * LANES).store(sums[i, j].load())
