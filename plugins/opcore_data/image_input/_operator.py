"""The operator ImageInput: its arguments, and the way from records to a batch."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Literal

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from PIL.Image import DecompressionBombError

import opcore
from opcore.proto import TensorProto
from opcore_data._db_reader import DBReader
from opcore_data._handles import expect
from opcore_data._placing import DEVICES, on_device
from opcore_data.image_input import _colours, _records
from opcore_data.image_input._geometry import Cropping, within

_OUTPUT_TYPES = {
    b"float": np.float32,
    b"float16": np.float16,
    TensorProto.FLOAT: np.float32,
    TensorProto.FLOAT16: np.float16,
}
# Pillow raises SyntaxError for some damaged files.
_DAMAGE = (
    ValueError,
    OSError,
    SyntaxError,
    DecodeError,
    DecompressionBombError,
    opcore.OpcoreError,
)


@opcore.op("ImageInput", outputs=(2, None), devices=DEVICES, gradient=opcore.no_gradient)
class ImageInput:
    """A batch of scaled, cropped and normalised BGR images from a database, with their labels."""

    def __init__(
        self,
        *,
        ctx: opcore.Context,
        batch_size: int,
        crop: int,
        is_test: bool = False,
        color: bool = True,
        scale: int = -1,
        minsize: int = -1,
        random_scale: Sequence[int] = (-1, -1),
        warp: bool = False,
        mirror: bool = False,
        scale_jitter_type: Literal[0, 1] = 0,
        bounding_ymin: int = -1,
        bounding_xmin: int = -1,
        bounding_height: int = -1,
        bounding_width: int = -1,
        color_jitter: bool = False,
        img_saturation: float = 0.4,
        img_brightness: float = 0.4,
        img_contrast: float = 0.4,
        color_lighting: bool = False,
        color_lighting_std: float = 0.1,
        mean: float = 0.0,
        std: float = 1.0,
        mean_per_channel: Sequence[float] = (),
        std_per_channel: Sequence[float] = (),
        use_caffe_datum: bool = False,
        label_type: Literal[0, 1, 2, 3, 4, 5] = 0,
        num_labels: int = 0,
        output_sizes: Sequence[int] = (),
        output_type: Any = b"float",
        use_gpu_transform: bool = False,
        decode_threads: int = 4,
        no_prefetch: bool = False,
        db: str = "",
        db_type: str = "leveldb",
        num_shards: int = 1,
        shard_id: int = 0,
    ) -> None:
        sizes = output_sizes or [1] * (ctx.num_outputs - 2)
        box = bounding_ymin, bounding_xmin, bounding_height, bounding_width
        dtype = _OUTPUT_TYPES.get(
            output_type.lower() if isinstance(output_type, bytes) else output_type
        )
        is_single = label_type in (_records.SINGLE, _records.WEIGHTED_SINGLE)
        requirements = {
            "batch_size and decode_threads must be positive": min(batch_size, decode_threads) > 0,
            "it reads either from an input or from db": bool(db) != bool(ctx.num_inputs),
            f"there is no shard {shard_id} among {num_shards}": 0 <= shard_id < num_shards,
            "output_sizes needs a size for each output after the label": len(sizes)
            == ctx.num_outputs - 2,
            "a Caffe Datum has one label and nothing more": not use_caffe_datum
            or not (sizes or label_type),
            f"label_type={label_type} needs num_labels": is_single or num_labels > 0,
            "a bounding box needs all four of its arguments": min(box) >= 0 or max(box) < 0,
            "output_type is 'float' or 'float16'": dtype is not None,
            "color_lighting_std cannot be negative": color_lighting_std >= 0,
        }
        for message, is_met in requirements.items():
            if not is_met:
                raise opcore.OperatorError(message)
        self._ctx, self._batch_size, self._threads = ctx, batch_size, decode_threads
        self._prefetches = not no_prefetch
        self._reader = DBReader(db, db_type, ctx.workspace, num_shards, shard_id) if db else None
        read_tensors = partial(
            _records.read_tensors, label_type=label_type, num_labels=num_labels, sizes=sizes
        )
        self._read = _records.read_datum if use_caffe_datum else read_tensors
        self._color, self._box = color, box
        self._crop = Cropping(
            crop, scale, minsize, random_scale, warp, mirror, scale_jitter_type == 1, is_test
        )
        varies_colours = color and not is_test
        strengths = img_saturation, img_brightness, img_contrast
        self._strengths = strengths if color_jitter and varies_colours else None
        self._lighting = color_lighting_std if color_lighting and varies_colours else 0
        self._mean = _by_channel("mean_per_channel", mean_per_channel or [mean], color)
        self._std = _by_channel("std_per_channel", std_per_channel or [std], color)
        if not self._std.all():
            raise opcore.OperatorError("std cannot be 0")
        self._dtype, self._channels_first = dtype, use_gpu_transform

    def __call__(self, reader: object = None) -> tuple[Any, ...]:
        ctx = self._ctx
        source = self._reader or expect(reader, DBReader, "CreateDB")
        records = _records.take_records(source, self._batch_size, ctx.cancellation)
        if self._prefetches:
            source.prefetch(self._batch_size)
        # Each image has its own generator, so that the threads' timing changes nothing.
        seeds = ctx.rng.integers(1 << 63, size=len(records))
        with ThreadPoolExecutor(self._threads, "opcore-decode") as pool:
            prepare = partial(self._prepared, source, ctx.cancellation)
            examples = list(pool.map(prepare, records, seeds))
        columns = list(zip(*examples, strict=True))
        if any(len({each.dtype for each in column}) > 1 for column in columns):
            raise opcore.OperatorError(f"the records of {source.db} differ in their tensors' types")
        return tuple(on_device(np.stack(column), ctx) for column in columns)

    def _prepared(
        self,
        source: DBReader,
        cancellation: opcore.Cancellation,
        record: tuple[bytes, bytes],
        seed: int,
    ) -> list[NDArray[Any]]:
        cancellation.raise_if_cancelled()
        key, value = record
        try:
            example = self._read(value)
            pixels = _records.pixels(example.image, self._color)
        except _DAMAGE as error:
            message = f"cannot use the record {key[:100]!r} of {source.db}: {error}"
            raise opcore.FileFormatError(message) from None
        rng = np.random.default_rng(seed)
        image = self._crop(within(pixels, example.box or self._box), rng)
        if self._strengths:
            image = _colours.jittered(image, self._strengths, rng)
        if self._lighting:
            image = _colours.relit(image, self._lighting, rng)
        image = (image - self._mean) / self._std
        image = np.moveaxis(image, 2, 0) if self._channels_first else image
        return [np.ascontiguousarray(image, self._dtype), *example.values]


def _by_channel(name: str, values: Sequence[float], color: bool) -> NDArray[np.float32]:
    if len(values) not in (1, 3 if color else 1):
        raise opcore.OperatorError(f"{name} needs one number, or one a channel, not {list(values)}")
    return np.array(values, np.float32)
