"""One step of an optimiser, for any number of parameters.

The inputs are the learning rate, the step's number, all the parameters, all their gradients, and
then all of each kind of state. The outputs are the new parameters and states, in that order too.
"""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Literal

import numpy as np

import opcore
from opcore_numpy.kit import Array, namespace
from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx._common import kernel, require_floats, scalar

_TRAITS: opcore.KernelOptions = {
    "domain": "ai.onnx.preview.training",
    "outputs": (1, None),
    "portable": True,
    "host_inputs": (0, 1),
}


def _updated(
    update: Callable[..., tuple[Array, ...]], tensors: Sequence[Array], kinds: int, decay: float
) -> tuple[Array, ...]:
    """`update` gets a parameter, its gradient with the weight decay, and its states."""
    count, spare = divmod(len(tensors), kinds)
    if spare or not count:
        raise opcore.OperatorError(
            f"it takes {kinds} tensors for each parameter, but there are {len(tensors)}"
        )
    results = []
    for index in range(count):
        x, gradient, *states = tensors[index::count]
        require_floats(x, gradient, *states)
        results.append(update(x, gradient + decay * x, *states))
    return tuple(chain.from_iterable(zip(*results, strict=True)))


@kernel("Adagrad", 1, **_TRAITS)
def adagrad(
    rate: Array,
    step: Array,
    *tensors: Array,
    decay_factor: float = 0.0,
    epsilon: float = 1e-6,
    norm_coefficient: float = 0.0,
) -> tuple[Array, ...]:
    """A step that is divided by the root of the sum of all squared gradients so far."""
    slowing = 1 + scalar("the step", step) * decay_factor
    size = float(np.divide(scalar("the learning rate", rate), slowing))

    def update(x: Array, gradient: Array, squares: Array) -> tuple[Array, ...]:
        squares = squares + gradient * gradient
        return x - size * gradient / (namespace(x).sqrt(squares) + epsilon), squares

    return _updated(update, tensors, 3, norm_coefficient)


@kernel("Adam", 1, **_TRAITS)
def adam(
    rate: Array,
    step: Array,
    *tensors: Array,
    # A file would hold these two as float32, which matters in 1 - beta.
    alpha: float = float(np.float32(0.9)),
    beta: float = float(np.float32(0.999)),
    epsilon: float = 1e-6,
    norm_coefficient: float = 0.0,
    norm_coefficient_post: float = 0.0,
) -> tuple[Array, ...]:
    """A step along the running mean of gradients, divided by the root of that of their squares."""
    size, number = scalar("the learning rate", rate), scalar("the step", step)
    if number > 0:
        size *= float(np.sqrt(1 - beta**number) / (1 - alpha**number))

    def update(x: Array, gradient: Array, mean: Array, squares: Array) -> tuple[Array, ...]:
        mean = alpha * mean + (1 - alpha) * gradient
        squares = beta * squares + (1 - beta) * gradient * gradient
        x = x - size * mean / (namespace(x).sqrt(squares) + epsilon)
        return (1 - norm_coefficient_post) * x, mean, squares

    return _updated(update, tensors, 4, norm_coefficient)


@kernel("Momentum", 1, **_TRAITS)
def momentum(
    rate: Array,
    step: Array,
    *tensors: Array,
    alpha: float,
    beta: float,
    mode: Literal["standard", "nesterov"],
    norm_coefficient: float,
) -> tuple[Array, ...]:
    """A step of gradient descent with plain or Nesterov's momentum."""
    size, share = scalar("the learning rate", rate), beta if scalar("the step", step) > 0 else 1

    def update(x: Array, gradient: Array, velocity: Array) -> tuple[Array, ...]:
        velocity = alpha * velocity + share * gradient
        direction = gradient + alpha * velocity if mode == "nesterov" else velocity
        return x - size * direction, velocity

    return _updated(update, tensors, 3, norm_coefficient)
