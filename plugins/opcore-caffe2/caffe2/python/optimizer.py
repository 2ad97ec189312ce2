"""Parameter updates."""

import functools
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from caffe2.python import workspace
from opcore import NetError, training
from opcore.training import optimizer as _builders
from opcore.training.optimizer import *  # noqa: F403

# Private by their spelling, but programs use them.
_build = _builders.build
_get_param_to_device = training.blob_devices
_optimizer_instance_count = _builders.Optimizer.instance_count
_LEARNING_RATE_INJECTION = "lr_injection"

reset_optimizer_instance_count = _optimizer_instance_count.clear

_LACKING = ("decay_adagrad", "fp16_sgd", "ftrl", "gftrl", "storm", "wngrad", "yellowfin")


def _positional(builder: Callable[..., Any], *first: str) -> Callable[..., Any]:
    """Caffe2's builders take some options by position too, and not all in the same places."""
    names = (*first, "max_gradient_norm", "allow_lr_injection")

    @functools.wraps(builder)
    def call(model: Any, base_learning_rate: float, *args: Any, **kwargs: Any) -> Any:
        options = dict(zip(names[: len(args)], args, strict=True), **kwargs)
        # Caffe2 takes this list, and updates all parameters regardless.
        options.pop("parameters", None)
        return builder(model, base_learning_rate, **options)

    return call


build_adadelta = _positional(_builders.build_adadelta, "parameters")
build_adagrad = _positional(_builders.build_adagrad, "parameters")
build_adam = _positional(_builders.build_adam)
build_multi_precision_sgd = _positional(_builders.build_multi_precision_sgd)
build_rms_prop = _positional(_builders.build_rms_prop)
build_sgd = _positional(_builders.build_sgd)


def __getattr__(name: str) -> Callable[..., NoReturn]:
    """A builder that is lacking can be imported, as a program may never choose it."""
    if name not in [f"build_{kind}" for kind in _LACKING]:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise NetError(f"opcore does not provide {name}", hint="See docs/caffe2.md.")

    return refuse


def get_lr_injection() -> Any:
    return workspace.FetchBlob(_LEARNING_RATE_INJECTION)


def set_lr_injection(lr_injection_value: float) -> None:
    """Set the factor on the learning rate of a model built with `allow_lr_injection`."""
    workspace.FeedBlob(_LEARNING_RATE_INJECTION, np.array([lr_injection_value], np.float32))
