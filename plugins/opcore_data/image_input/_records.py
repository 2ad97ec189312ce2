"""Reading the two kinds of record that hold an image: TensorProtos, and Caffe's Datum."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from google.protobuf import empty_pb2
from google.protobuf.unknown_fields import UnknownFieldSet
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

import opcore
from opcore.proto import TensorProto, caffe2_pb2, tensor_value
from opcore.storage import Database
from opcore_data._db_reader import DBReader

# The values of `label_type`.
SINGLE, SPARSE, DENSE, WEIGHTED_SPARSE, WEIGHTED_SINGLE, EMBEDDING = range(6)
# Pillow knows others too, and for one of those it would start a program.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "JPEG2000", "PPM", "TIFF", "WEBP")
# The numbers of a Datum's fields.
_CHANNELS, _HEIGHT, _WIDTH, _DATA, _LABEL, _FLOAT_DATA, _ENCODED = range(1, 8)


class Example(NamedTuple):
    image: bytes | NDArray[np.uint8]
    """An image file, or pixels as height x width x channels."""
    values: list[NDArray[Any]]
    """The label, and then each further output."""
    box: Sequence[int] | None = None
    """Top, left, height and width."""


def _unparsed(db: Database, key: bytes, value: bytes) -> list[NDArray[Any]]:
    return [np.frombuffer(each, np.uint8) for each in (key, value)]


def take_records(
    reader: DBReader, count: int, cancellation: opcore.Cancellation
) -> list[tuple[bytes, bytes]]:
    """The next keys and values."""
    taken = reader.take(count, cancellation, _unparsed)
    return [(key.tobytes(), value.tobytes()) for key, value in taken]


def read_datum(record: bytes) -> Example:
    # Read as a message that declares no fields, it needs no schema of Caffe's.
    stored: Any = UnknownFieldSet(empty_pb2.Empty.FromString(record))
    fields = {each.field_number: each.data for each in stored}
    if not isinstance(data := fields.get(_DATA), bytes):
        raise ValueError("it is not a Caffe Datum whose image is bytes")
    # A negative label is stored as 64 bits without a sign.
    label = np.array(fields.get(_LABEL, 0), np.uint64).astype(np.int32)
    if fields.get(_ENCODED):
        return Example(data, [label])
    shape = [fields.get(number, 0) for number in (_CHANNELS, _HEIGHT, _WIDTH)]
    return Example(np.frombuffer(data, np.uint8).reshape(shape).transpose(1, 2, 0), [label])


def read_tensors(record: bytes, label_type: int, num_labels: int, sizes: Sequence[int]) -> Example:
    """The tensors are the image, the label, perhaps weights, further outputs and perhaps a box."""
    protos = caffe2_pb2.TensorProtos.FromString(record).protos
    first_extra = 3 if label_type in (WEIGHTED_SPARSE, WEIGHTED_SINGLE) else 2
    end = first_extra + len(sizes)
    if len(protos) < end:
        hint = "" if protos else ". A Caffe Datum needs use_caffe_datum=1"
        raise ValueError(f"it has {len(protos)} tensors, and {end} are needed{hint}")
    values = [_label(protos, label_type, num_labels)]
    for proto, size in zip(protos[first_extra:end], sizes, strict=True):
        values.append(_numbers(proto, "a further output", size))
    box = _numbers(protos[end], "the box", 4).tolist() if len(protos) == end + 1 else None
    return Example(_image(protos[0]), values, box)


def _image(proto: TensorProto) -> bytes | NDArray[np.uint8]:
    if proto.data_type == TensorProto.STRING and len(proto.string_data) == 1:
        return proto.string_data[0]
    if proto.data_type not in (TensorProto.BYTE, TensorProto.UINT8) or len(proto.dims) < 2:
        raise ValueError("its image is neither one string nor height x width x channels of bytes")
    return np.atleast_3d(_numbers(proto, "the image").reshape(proto.dims))


def _numbers(proto: TensorProto, what: str, count: int | None = None) -> NDArray[Any]:
    """The values as a vector. Those who write such records often leave out the dimensions."""
    if proto.data_type == TensorProto.BYTE:
        values = np.frombuffer(proto.byte_data, np.uint8)
    else:
        size = len(proto.float_data or proto.int32_data or proto.int64_data or proto.double_data)
        flat = TensorProto(dims=[] if proto.dims else [size])
        flat.MergeFrom(proto)
        values = tensor_value(flat).ravel()
    if values.dtype == object:
        raise ValueError(f"{what} holds strings")
    if count not in (None, len(values)):
        raise ValueError(f"{what} has {len(values)} values, not {count}")
    return values


def _label(protos: Sequence[TensorProto], label_type: int, num_labels: int) -> NDArray[Any]:
    if label_type in (SINGLE, WEIGHTED_SINGLE):
        return _numbers(protos[1], "the label", 1).reshape(())
    if label_type in (DENSE, EMBEDDING):
        return _numbers(protos[1], "the label", num_labels)
    classes = _numbers(protos[1], "the label")
    if not ((classes >= 0) & (classes < num_labels)).all():
        raise ValueError(f"the labels {classes.tolist()} are not all from 0 to {num_labels - 1}")
    weights = np.ones_like(classes)
    if label_type == WEIGHTED_SPARSE:
        weights = _numbers(protos[2], "the tensor of weights", len(classes))
    label = np.zeros(num_labels, weights.dtype)
    label[classes.astype(np.intp)] = weights
    return label


def pixels(image: bytes | NDArray[np.uint8], color: bool) -> NDArray[np.uint8]:
    """Height x width x channels, which are blue, green and red, or else one of grey."""
    if isinstance(image, bytes):
        try:
            picture: Image.Image = Image.open(io.BytesIO(image), formats=_FORMATS)
        except UnidentifiedImageError:
            raise ValueError(f"its image is none of {', '.join(_FORMATS)}") from None
        # A JPEG file holds its greys as such, and they are better than any made from its colours.
        picture.draft(None if color else "L", None)
        ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode.startswith("I"):
            # Pillow would clip 16 bits, and so make nearly everything white.
            picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        picture.info.pop("transparency", None)
    elif image.shape[2:] in ((1,), (3,)) and image.size:
        picture = Image.fromarray(image[:, :, ::-1] if image.shape[2] == 3 else image[:, :, 0])
    else:
        raise ValueError(f"its image of {list(image.shape)} is empty, or has not 1 or 3 channels")
    return np.atleast_3d(np.asarray(picture.convert("RGB" if color else "L")))[:, :, ::-1]
