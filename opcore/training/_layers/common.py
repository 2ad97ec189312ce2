"""What several layers share."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from opcore._errors import NetError
from opcore.frontend._blob_reference import BlobReference
from opcore.frontend._scopes import CurrentDeviceScope
from opcore.training._initializers import ExternalInitializer, Fill, make_initializer
from opcore.training._model_helper import ModelHelper
from opcore.training._placement import is_gpu

InitializerClass: TypeAlias = Callable[..., Any] | None

XAVIER: Fill = ("XavierFill", {})
ZEROS: Fill = ("ConstantFill", {})


def constant(value: float) -> Fill:
    return "ConstantFill", {"value": float(value)}


def parameter(
    model: ModelHelper,
    name: Any,
    shape: Sequence[int],
    tag: str | None,
    fill: Fill,
    initializer_class: InitializerClass = None,
) -> BlobReference:
    if not all(hasattr(size, "__index__") and size >= 0 for size in shape):
        raise NetError(f"parameter {str(name)!r} cannot have the shape {list(shape)}")
    initializer = make_initializer(fill or ZEROS, initializer_class)
    return model.create_param(
        name, shape, initializer if model.init_params else ExternalInitializer(), tag
    )


def with_engine(arguments: dict[str, Any], use_cudnn: bool) -> dict[str, Any]:
    """The engine that a caller names wins."""
    return {"engine": "CUDNN"} | arguments if use_cudnn else arguments


def is_on_gpu(arguments: dict[str, Any]) -> bool:
    device = arguments.get("device_option") or CurrentDeviceScope()
    return device is not None and is_gpu(device)
