"""Building kernels.cl, and queueing its functions."""

import functools
import threading
from importlib.resources import files

import numpy as np
import pyopencl as cl

from opcore_opencl.device import Stream, Tensor

# Always the same, since PoCL compiles a function anew for each size of work-group.
_GROUP = 64
# A function's arguments are its own state, from when they are set until it is queued.
_lock = threading.Lock()


@functools.cache
def _functions(context: cl.Context) -> dict[str, cl.Kernel]:
    source = files("opcore_opencl").joinpath("kernels.cl").read_text(encoding="utf-8")
    # Without -w, pyopencl turns any remark of the driver's compiler into a warning.
    program = cl.Program(context, source).build(["-w"])
    return {function.function_name: function for function in program.all_kernels()}


def launch(stream: Stream, name: str, count: int, *arguments: Tensor | float | None) -> None:
    """Queue `count` work-items. An int is passed as a long, and None as a null pointer."""
    group = min(_GROUP, stream.queue.device.max_work_group_size)
    with _lock:
        function = _functions(stream.backend.context)[name]
        for index, value in enumerate((count, *arguments)):
            if isinstance(value, int | float):
                function.set_arg(index, (np.int64 if isinstance(value, int) else np.float32)(value))
            else:
                function.set_arg(index, None if value is None else value.buffer)
        stream.enqueue(cl.enqueue_nd_range_kernel, function, (count + -count % group,), (group,))


def compute(
    stream: Stream, name: str, shape: tuple[int, ...], *arguments: Tensor | float | None
) -> Tensor:
    """A new tensor, with a work-item for each element."""
    out = stream.backend.empty(shape)
    launch(stream, name, out.size, out, *arguments)
    return out
