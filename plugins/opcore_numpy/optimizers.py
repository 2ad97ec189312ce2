"""Steps of gradient descent on whole tensors.

The momentum operators subtract their step. Adagrad, Adam and Adadelta add theirs, so their
learning rate is negative.
"""

import math

import opcore
from opcore_numpy._rows import only_value
from opcore_numpy._update_rules import (
    adadelta_step,
    adam_correction,
    adam_step_number,
    as_state,
    learning_rate,
    shaped,
)
from opcore_numpy.kit import FLOATS, Array, fitting, kernel, namespace, require_dtype

_FIRST_TWO = {0: 0, 1: 1}
_FIRST_THREE = {0: 0, 1: 1, 2: 2}


def _like(first: Array, **others: Array) -> list[Array]:
    require_dtype(FLOATS, first, *others.values())
    return [shaped(f"the {name}", x, tuple(first.shape)) for name, x in others.items()]


def _moved(param: Array, step: Array, out: Array | None) -> Array:
    """`out` may be the parameter itself, so this comes after all else that reads it."""
    return namespace(param).add(param, step, out=fitting(out, param.shape, param.dtype))


@kernel("MomentumSGD", inplace=_FIRST_TWO, portable=True)
def momentum_sgd(
    grad: Array, moment: Array, lr: Array, *, momentum: float = 0.0, nesterov: bool = False
) -> tuple[Array, Array]:
    """The step to subtract and the new moment, which has the learning rate folded in."""
    moment = as_state(moment, grad)
    (old,) = _like(grad, moment=moment)
    new = grad * learning_rate(lr)
    new += momentum * old
    step = (1 + momentum) * new - momentum * old if nesterov else new * 1
    return step, shaped("the moment", new, moment.shape)


@kernel("MomentumSGDUpdate", inplace={0: 0, 1: 1, 3: 2}, portable=True)
def momentum_sgd_update(
    grad: Array,
    moment: Array,
    lr: Array,
    param: Array,
    *,
    momentum: float = 0.0,
    nesterov: bool = False,
) -> tuple[Array, Array, Array]:
    """The outputs of MomentumSGD, and the parameter less the step."""
    require_dtype(FLOATS, grad, param)
    step, moment = momentum_sgd(grad, moment, lr, momentum=momentum, nesterov=nesterov)
    return step, moment, param - shaped("the gradient", step, param.shape)


@kernel("Adagrad", outputs=(2, 4), inplace=_FIRST_TWO, portable=True)
def adagrad(
    param: Array,
    moment: Array,
    grad: Array,
    lr: Array,
    *,
    epsilon: float = 1e-5,
    decay: float = 1.0,
    weight_decay: float = 0.0,
    out: Array | None = None,
) -> tuple[Array, Array, Array, Array]:
    """An Adagrad step: the parameter, the sum of squares, each value's rate, and the step."""
    moment = as_state(moment, param)
    squares, grad = _like(param, moment=moment, gradient=grad)
    if weight_decay:
        grad = grad + weight_decay * param
    squares = grad * grad + (squares if decay == 1 else decay * squares)
    rates = learning_rate(lr) / (namespace(param).sqrt(squares) + epsilon)
    step = rates * grad
    return _moved(param, step, out), shaped("the moment", squares, moment.shape), rates, step


@kernel("Adam", outputs=(3, 4), inplace=_FIRST_THREE, portable=True, host_inputs=(5,))
def adam(
    param: Array,
    moment1: Array,
    moment2: Array,
    grad: Array,
    lr: Array,
    iteration: Array,
    *,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-5,
    out: Array | None = None,
) -> tuple[Array, Array, Array, Array]:
    """An Adam step: the parameter, both moments, and the step before the learning rate."""
    moment1, moment2 = as_state(moment1, param), as_state(moment2, param)
    means, squares, grad = _like(param, moment1=moment1, moment2=moment2, gradient=grad)
    means = beta1 * means + (1 - beta1) * grad
    squares = beta2 * squares + (1 - beta2) * grad * grad
    direction = means / (namespace(param).sqrt(squares) + epsilon)
    direction *= adam_correction(adam_step_number(iteration), beta1, beta2)
    return (
        _moved(param, learning_rate(lr) * direction, out),
        shaped("the moment1", means, moment1.shape),
        shaped("the moment2", squares, moment2.shape),
        direction,
    )


@kernel("Adadelta", inplace=_FIRST_THREE, portable=True)
def adadelta(
    param: Array,
    moment: Array,
    moment_delta: Array,
    grad: Array,
    lr: Array,
    *,
    epsilon: float = 1e-5,
    decay: float = 0.95,
    out: Array | None = None,
) -> tuple[Array, Array, Array]:
    """An Adadelta step: the parameter, and the mean squares of gradients and of steps."""
    moment, moment_delta = as_state(moment, param), as_state(moment_delta, param)
    squares, deltas, grad = _like(param, moment=moment, moment_delta=moment_delta, gradient=grad)
    direction, squares, deltas = adadelta_step(squares, deltas, grad, epsilon, decay)
    return (
        _moved(param, learning_rate(lr) * direction, out),
        shaped("the moment", squares, moment.shape),
        shaped("the moment_delta", deltas, moment_delta.shape),
    )


@kernel("RmsProp", inplace=_FIRST_THREE, portable=True)
def rms_prop(
    grad: Array,
    mean_squares: Array,
    moment: Array,
    lr: Array,
    *,
    decay: float = 0.9,
    momentum: float = 0.0,
    epsilon: float = 1e-5,
) -> tuple[Array, Array, Array]:
    """The RMSProp step, the mean squared gradient, and the new moment, which equals the step."""
    mean_squares, moment = as_state(mean_squares, grad), as_state(moment, grad)
    squares, old = _like(grad, mean_squares=mean_squares, moment=moment)
    squares = squares + (1 - decay) * (grad * grad - squares)
    step = momentum * old + learning_rate(lr) * grad / namespace(grad).sqrt(squares + epsilon)
    return (
        step,
        shaped("the mean_squares", squares, mean_squares.shape),
        shaped("the moment", step * 1, moment.shape),
    )


@kernel("Lars", portable=True)
def lars(
    param: Array,
    grad: Array,
    weight_decay: Array,
    trust: Array,
    lr_max: Array,
    *,
    offset: float = 0.5,
    lr_min: float = 0.02,
) -> Array:
    """A layer's factor on the learning rate, from the norms of its parameter and gradient."""
    xp = namespace(param)
    _like(param, gradient=grad)
    param_norm, grad_norm = (xp.sqrt(xp.sum(x * x)) for x in (param, grad))
    damping = only_value("the weight decay", weight_decay) + offset
    confidence, most = only_value("the trust", trust), only_value("lr_max", lr_max)
    factor = float(confidence / (grad_norm / param_norm + damping)) if param_norm > 0 else 1.0
    factor = most if math.isnan(factor) else min(factor, most)
    return xp.asarray([max(factor, lr_min)], dtype=param.dtype, device=param.device)


@kernel("ClipTensorByScaling", inplace={0: 0}, portable=True)
def clip_tensor_by_scaling(
    x: Array, norm: Array, threshold_factor: Array | None = None, *, threshold: float
) -> Array:
    """Scale x by threshold / norm, if the norm is above the threshold."""
    require_dtype(FLOATS, x)
    if threshold <= 0:
        raise opcore.OperatorError(f"the threshold must be positive, not {threshold}")
    if threshold_factor is not None:
        threshold *= only_value("the threshold's factor", threshold_factor)
    size = only_value("the norm", norm)
    return x * (threshold / size) if size > threshold and size else x
