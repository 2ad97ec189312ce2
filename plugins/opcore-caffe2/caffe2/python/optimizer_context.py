"""Optimizers for some of a model's parameters."""

from opcore.training import UseOptimizer as UseOptimizer

DEFAULT_OPTIM = "DEFAULT"
