"""The first values of parameters."""

from typing import Any

from opcore import training
from opcore.training import ExternalInitializer as ExternalInitializer
from opcore.training import Initializer as Initializer
from opcore.training import PseudoFP16Initializer as PseudoFP16Initializer
from opcore.training import ReversePseudoFP16Initializer as ReversePseudoFP16Initializer


def update_initializer(
    initializer_class: Any, operator_name_and_kwargs: Any, default_operator_name_and_kwargs: Any
) -> Any:
    fill = operator_name_and_kwargs or default_operator_name_and_kwargs
    return training.make_initializer(fill, initializer_class)
