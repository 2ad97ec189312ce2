"""Dropout, which changes nothing unless an input of its later versions says to train."""

import opcore
from opcore_numpy.kit import Array, namespace, require_dtype
from opcore_onnx._common import kernel, narrowed, scalar, widened
from opcore_onnx._elementwise import FLOATS, require_kind
from opcore_onnx.fills._random import generator


def _untouched(ctx: opcore.Context, x: Array) -> tuple[Array, Array | None]:
    """x, and a mask that keeps all of it if the operator has that output."""
    xp = namespace(x)
    return x, xp.ones_like(x, dtype=xp.bool) if ctx.num_outputs > 1 else None


@kernel("Dropout", 7, outputs=(1, 2), elementwise=True, portable=True)
def dropout_7(ctx: opcore.Context, x: Array, *, ratio: float = 0.5) -> tuple[Array, Array | None]:
    """The input as it is, and a mask of ones in its dtype."""
    _, mask = _untouched(ctx, x)
    return x, None if mask is None else narrowed(mask, x)


@kernel("Dropout", 10, outputs=(1, 2), elementwise=True, portable=True)
def dropout_10(ctx: opcore.Context, x: Array, *, ratio: float = 0.5) -> tuple[Array, Array | None]:
    """The input as it is, and a Boolean mask that is true everywhere."""
    return _untouched(ctx, x)


@kernel("Dropout", 12, outputs=(1, 2), portable=True, host_inputs=(1, 2), random=True, pure=False)
class Dropout:
    """In training, zero a random share of the values and scale up the rest. Else change nothing."""

    def __init__(self, ctx: opcore.Context, *, seed: int | None = None) -> None:
        self._ctx, self._rng = ctx, generator(ctx, seed)

    def __call__(
        self, x: Array, ratio: Array | None = None, training: Array | None = None
    ) -> tuple[Array, Array | None]:
        if training is None or not scalar("training_mode", training):
            return _untouched(self._ctx, x)
        require_dtype(("bool",), training)
        require_kind(FLOATS, x)
        share = 0.5 if ratio is None else scalar("the ratio", ratio)
        if not 0 <= share < 1:
            raise opcore.OperatorError(f"the ratio must be at least 0 and below 1, not {share:g}")
        kept = namespace(x).asarray(self._rng.random(tuple(x.shape)) >= share, device=x.device)
        return narrowed(widened(x) * kept * (1 / (1 - share)), x), kept


KERNELS = [dropout_7, dropout_10, Dropout]
