"""A layer norm or an RMS norm over the last axis."""

from functools import cache

import numpy as np

from opcore_jit.layers._jobs import Floats, JobCode, Team, bits_of, part
from opcore_jit.native.compiling import compiled
from opcore_jit.native.ir import FLOATS, Register
from opcore_jit.native.maths import FUNCTIONS
from opcore_jit.native.rows import sum_of

_FLOATS_OF_TASK = 1 << 14


class Norm:
    """(x - mean) / sqrt(variance + epsilon) * scale + bias. The mean is 0 unless `is_centred`."""

    def __init__(
        self, team: Team, is_centred: bool, epsilon: float, scale: Floats, bias: Floats | None
    ) -> None:
        self._team, self._function = team, _function(is_centred)
        self._epsilon, self._scale = bits_of(epsilon), scale.copy()
        # Adding -0.0 changes nothing, not even a zero's sign.
        self._bias = np.full_like(self._scale, -0.0) if bias is None else bias.copy()

    def __call__(self, x: Floats) -> Floats | None:
        """None if the input does not suit it."""
        if not (x.shape[-1:] == self._scale.shape == self._bias.shape and x.size):
            return None
        width, y = x.shape[-1], np.empty(x.shape, np.float32)
        tasks = -(-x.size // max(_FLOATS_OF_TASK, width))
        words = np.array((0, tasks, x.size // width, width, self._epsilon))
        arrays = words, np.ascontiguousarray(x), self._scale, self._bias, y
        self._team.run(self._function, arrays, self._team.size() if tasks > 1 else 1)
        return y


@cache
def _function(is_centred: bool) -> int:
    code = JobCode()
    inputs, scale, bias, outputs = map(code.array, range(1, 5))
    rows, width, epsilon = code.sizes(3)
    count = width.cast("sitofp", "float").splat(FLOATS)
    with code.tasks() as task, code.loop(*part(task, code.task_count, rows)) as row:
        x, y = inputs.at(row * width), outputs.at(row * width)
        mean = code.constant(FLOATS, 0)
        if is_centred:
            mean = sum_of(code, lambda index, lanes: x.at(index).load_some(lanes), width) / count

        def square(index: Register, lanes: Register | None) -> Register:
            deviation = x.at(index).load_some(lanes) - mean
            return deviation * deviation

        variance = sum_of(code, square, width) / count
        factor = count.like(1) / FUNCTIONS["sqrt"](variance + code.number(epsilon))

        def write(index: Register, lanes: Register | None) -> None:
            value, times, plus = (each.at(index).load_some(lanes) for each in (x, scale, bias))
            y.at(index).store_some((value - mean) * factor * times + plus, lanes)

        code.sweep(width, write)
    return compiled(code)
