"""Input from a database of images."""

from typing import Any

from opcore._errors import NetError
from opcore.training._model_helper import ModelHelper


def image_input(
    model: ModelHelper,
    blob_in: Any,
    blob_out: Any,
    order: str = "NCHW",
    use_gpu_transform: bool = False,
    **kwargs: Any,
) -> Any:
    """From a reader, a batch of images in `order`, their labels and any further outputs."""
    if "is_test" not in kwargs:
        raise NetError("brew.image_input needs is_test=, which decides whether crops are random")
    if order != "NCHW":
        return model.net.ImageInput(blob_in, blob_out, **kwargs)
    if use_gpu_transform:
        return model.net.ImageInput(blob_in, blob_out, use_gpu_transform=1, **kwargs)
    images, *others = blob_out
    channels_last, *others = model.net.ImageInput(blob_in, [images + "_nhwc", *others], **kwargs)
    return model.net.NHWC2NCHW(channels_last, images), *others
