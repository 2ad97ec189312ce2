"""What the dense and the sparse form of an optimiser share."""

import math

import opcore
from opcore_numpy._rows import only_value
from opcore_numpy.kit import FLOATS, Array, dtype_kind, namespace, require_dtype


def learning_rate(lr: Array) -> Array:
    """A number. On a GPU it stays a tensor, since reading it would wait for the stream."""
    require_dtype(FLOATS, lr)
    if getattr(lr, "is_cuda", False):
        return shaped("the learning rate", lr, ())
    return only_value("the learning rate", lr)


def shaped(what: str, x: Array, shape: tuple[int, ...]) -> Array:
    """A view of `x`, which may have any shape that holds the right number of values."""
    if math.prod(x.shape) != math.prod(shape):
        wanted, found = math.prod(shape), math.prod(x.shape)
        raise opcore.OperatorError(f"{what} must have {wanted} values, not {found}")
    return x if x.shape == shape else x.reshape(shape)


def as_state(state: Array, like: Array) -> Array:
    """Zeros of any numeric dtype become those of `like`. All else is left for the caller to judge.

    Programs start state with `np.zeros(n)` or `np.full(n, 0)`, which Caffe2 reads as float32 zeros.
    """
    if state.dtype == like.dtype or dtype_kind(state.dtype) == "O" or bool(state.any()):
        return state
    return namespace(like).zeros_like(state, dtype=like.dtype)


def adam_step_number(iteration: Array) -> int:
    require_dtype(("int64",), iteration)
    count = int(only_value("the iteration", iteration))
    if count < 0:
        raise opcore.OperatorError(f"the iteration must not be negative, and is {count}")
    return count + 1


def adam_correction(t: int, beta1: float, beta2: float) -> float:
    """The factor that makes up for both moments having started from 0."""
    if not (0 <= beta1 < 1 and 0 <= beta2 <= 1):
        raise opcore.OperatorError("beta1 must be in [0, 1) and beta2 in [0, 1]")
    return math.sqrt(1 - beta2**t) / (1 - beta1**t)


def adadelta_step(
    squares: Array, deltas: Array, grad: Array, epsilon: float, decay: float
) -> tuple[Array, Array, Array]:
    """The direction, and the new running means of squared gradients and squared directions."""
    xp = namespace(grad)
    squares = decay * squares + (1 - decay) * grad * grad
    direction = xp.sqrt(deltas + epsilon) / xp.sqrt(squares + epsilon) * grad
    return direction, squares, decay * deltas + (1 - decay) * direction * direction
