"""The ways in which a parameter gets its first value."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from opcore._errors import NetError
from opcore.frontend._blob_reference import BlobReference, blob_names
from opcore.frontend._data_type import DataType
from opcore.frontend._net import Net
from opcore.training._parameters import ParameterInfo

# A fill operator and its arguments, as in ("GaussianFill", {"std": 0.01}).
Fill: TypeAlias = tuple[str, Mapping[str, Any]]


class Initializer:
    """Fills a parameter with one operator, which takes the keywords as its arguments."""

    def __init__(self, operator_name: str | None = None, **kwargs: Any) -> None:
        self.operator_name = operator_name
        self.operator_kwargs = kwargs

    def update(self, operator_name: str, kwargs: Mapping[str, Any]) -> None:
        if self.operator_name is not None:
            raise NetError(f"this initializer already fills with {self.operator_name}")
        self.operator_name, self.operator_kwargs = operator_name, dict(kwargs)

    def create_param(self, param_name: Any, init_net: Net, shape: Sequence[int]) -> ParameterInfo:
        return ParameterInfo(None, self._fill(param_name, init_net, shape), shape=shape)

    def _fill(self, name: Any, init_net: Net, shape: Sequence[int]) -> Any:
        if self.operator_name is None:
            raise NetError(f"the initializer of {str(name)!r} names no fill operator")
        return getattr(init_net, self.operator_name)([], name, shape=shape, **self.operator_kwargs)


class ExternalInitializer:
    """Adds no operator: the value is loaded, fed, or made by another model."""

    def create_param(self, param_name: Any, init_net: Net, shape: Sequence[int]) -> ParameterInfo:
        return ParameterInfo(None, BlobReference(blob_names(param_name)[0], init_net), shape=shape)


class PseudoFP16Initializer(Initializer):
    """A float16 parameter, with a float32 copy for `build_multi_precision_sgd` to update."""

    def create_param(self, param_name: Any, init_net: Net, shape: Sequence[int]) -> ParameterInfo:
        precise = self._fill(param_name + "_fp32", init_net, shape)
        half = init_net.FloatToHalf(precise, param_name)
        return ParameterInfo(None, half, shape=shape, blob_copy={DataType.FLOAT: precise})


class ReversePseudoFP16Initializer(Initializer):
    """A float32 parameter, with a float16 copy of its first value."""

    def create_param(self, param_name: Any, init_net: Net, shape: Sequence[int]) -> ParameterInfo:
        precise = self._fill(param_name, init_net, shape)
        half = init_net.FloatToHalf(precise, param_name + "_fp16")
        return ParameterInfo(None, precise, shape=shape, blob_copy={DataType.FLOAT16: half})


def make_initializer(fill: Fill, initializer_class: Callable[..., Any] | None = None) -> Any:
    """An initializer of the given class, or else a plain one, for a layer's `weight_init`."""
    match fill:
        case (str(operator), Mapping() as arguments):
            return (initializer_class or Initializer)(operator, **arguments)
    raise NetError(f"a fill is a pair such as ('XavierFill', {{}}), and not {fill!r}")
