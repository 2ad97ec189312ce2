"""Models with parameters: layers in `brew`, and their updates in `optimizer`."""

from opcore.training import brew, data_parallel, optimizer
from opcore.training._blob_reuse import free_blobs, share_blobs
from opcore.training._extraction import ExtractPredictorNet
from opcore.training._initializers import (
    ExternalInitializer,
    Initializer,
    PseudoFP16Initializer,
    ReversePseudoFP16Initializer,
    make_initializer,
)
from opcore.training._model_helper import ModelHelper
from opcore.training._optimizers.applying import blob_devices
from opcore.training._optimizers.base import count_iterations
from opcore.training._parameters import ParameterInfo, ParameterTags
from opcore.training._placement import operator_devices
from opcore.training._scopes import (
    ParameterSharing,
    UseOptimizer,
    current_arg_scope,
    parameter_name,
)

__all__ = [
    "ExternalInitializer",
    "ExtractPredictorNet",
    "Initializer",
    "ModelHelper",
    "ParameterInfo",
    "ParameterSharing",
    "ParameterTags",
    "PseudoFP16Initializer",
    "ReversePseudoFP16Initializer",
    "UseOptimizer",
    "blob_devices",
    "brew",
    "count_iterations",
    "current_arg_scope",
    "data_parallel",
    "free_blobs",
    "make_initializer",
    "operator_devices",
    "optimizer",
    "parameter_name",
    "share_blobs",
]
