"""A pass that gives a loaded model's element-wise operators and small layers to generated code."""

from typing import Any

import numpy as np

import opcore
from opcore_jit.loops._fusing import Fused, fuse_loops
from opcore_numpy.kit import kernel

OPCORE_REQUIRES = {"llvmlite": 'Install the extra: pip install ".[jit]" in opcore\'s folder.'}


@kernel("FusedLoops", outputs=(1, None), inplace=True, fresh=True, multithreaded=True)
def fused_loops(fused: Fused, *inputs: Any, ctx: opcore.Context) -> Any:
    """Made by `opcore.load`: element-wise operators, small products and softmaxes, in one pass."""
    results = fused.run(inputs, lambda: ctx.cancellation.raise_if_cancelled())
    if results is None:
        results = [np.array(y, order="C") for y in fused.as_written(*inputs)]
    return results[0] if len(results) == 1 else tuple(results)


@opcore.hookimpl
def opcore_passes() -> dict[str, opcore.Pass]:
    # Late, so that other passes see the operators as they are written.
    return {"loops": opcore.Pass(fuse_loops, "clean", 90)}
