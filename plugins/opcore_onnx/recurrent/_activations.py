"""The activations that a recurrent layer may name."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import opcore
from opcore_numpy.kit import Array
from opcore_numpy.kit.formulas import elu, relu, sigmoid, softplus

Activation: TypeAlias = Callable[[Array], Array]


class _Formula(NamedTuple):
    """A function of the namespace, x, and then alpha and beta if it has defaults for them."""

    compute: Callable[..., Array]
    defaults: tuple[float, ...] = ()


_FORMULAS = {
    "sigmoid": _Formula(sigmoid),
    "tanh": _Formula(lambda xp, x: xp.tanh(x)),
    "relu": _Formula(relu),
    "softsign": _Formula(lambda xp, x: x / (1 + xp.abs(x))),
    "softplus": _Formula(softplus),
    "leakyrelu": _Formula(lambda xp, x, alpha: xp.where(x < 0, alpha * x, x), (0.01,)),
    "thresholdedrelu": _Formula(lambda xp, x, alpha: xp.where(x < alpha, 0, x), (1.0,)),
    "elu": _Formula(elu, (1.0,)),
    "affine": _Formula(lambda xp, x, alpha, beta: alpha * x + beta, (1.0, 0.0)),
    "scaledtanh": _Formula(lambda xp, x, alpha, beta: alpha * xp.tanh(beta * x), (1.0, 1.0)),
    "hardsigmoid": _Formula(lambda xp, x, alpha, beta: xp.clip(alpha * x + beta, 0, 1), (0.2, 0.5)),
}


def activations(
    xp: Any, names: Sequence[str], alphas: Sequence[float], betas: Sequence[float]
) -> list[Activation]:
    """Only a function that has an alpha or a beta uses up the next of them."""
    unused = iter(alphas), iter(betas)
    functions: list[Activation] = []
    for name in names:
        if name.lower() not in _FORMULAS:
            known = ", ".join(_FORMULAS)
            raise opcore.OperatorError(f"{name!r} is not an activation; those are {known}")
        compute, defaults = _FORMULAS[name.lower()]
        given = zip(("alpha", "beta"), unused, defaults, strict=False)
        parameters = {key: next(values, default) for key, values, default in given}
        functions.append(partial(compute, xp, **parameters))
    return functions
