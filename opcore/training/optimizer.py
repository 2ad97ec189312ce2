"""Parameter updates. Call `model.AddGradientOperators`, and then one `build_*` function.

Each takes `(model, base_learning_rate)`, the keywords `max_gradient_norm` and `allow_lr_injection`
and those of its optimizer's class, and returns the optimizer.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from opcore.training._model_helper import ModelHelper
from opcore.training._optimizers.adaptive import (
    AdadeltaOptimizer,
    AdagradOptimizer,
    AdamOptimizer,
    RmsPropOptimizer,
)
from opcore.training._optimizers.applying import build, get_param_device
from opcore.training._optimizers.base import AuxOptimizerParams, Optimizer
from opcore.training._optimizers.sgd import (
    MultiPrecisionSgdOptimizer,
    SgdOptimizer,
    WeightDecayBuilder,
)

__all__ = [
    "AdadeltaOptimizer",
    "AdagradOptimizer",
    "AdamOptimizer",
    "AuxOptimizerParams",
    "MultiPrecisionSgdOptimizer",
    "Optimizer",
    "RmsPropOptimizer",
    "SgdOptimizer",
    "WeightDecayBuilder",
    "add_weight_decay",
    "build",
    "build_adadelta",
    "build_adagrad",
    "build_adam",
    "build_multi_precision_sgd",
    "build_rms_prop",
    "build_sgd",
    "get_param_device",
]

_O = TypeVar("_O", bound=Optimizer)


def _builder(kind: Callable[..., _O]) -> Callable[..., _O]:
    def build_optimizer(
        model: ModelHelper,
        base_learning_rate: float,
        *,
        max_gradient_norm: float | None = None,
        allow_lr_injection: bool = False,
        **kwargs: Any,
    ) -> _O:
        return build(
            model,
            kind(base_learning_rate, **kwargs),
            max_gradient_norm=max_gradient_norm,
            allow_lr_injection=allow_lr_injection,
        )

    build_optimizer.__doc__ = f"Update the model's parameters with a new {kind.__name__}."
    return build_optimizer


build_adadelta = _builder(AdadeltaOptimizer)
build_adagrad = _builder(AdagradOptimizer)
build_adam = _builder(AdamOptimizer)
build_multi_precision_sgd = _builder(MultiPrecisionSgdOptimizer)
build_rms_prop = _builder(RmsPropOptimizer)
build_sgd = _builder(SgdOptimizer)


def add_weight_decay(model: ModelHelper, weight_decay: float) -> None:
    """Add `weight_decay` times each weight to its gradient. Call it before `build_*`."""
    build(model, WeightDecayBuilder(weight_decay), weights_only=True, use_param_info_optim=False)
