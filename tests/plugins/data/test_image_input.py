"""ImageInput, on databases of small images whose right answers can be worked out."""

import io

import numpy as np
import pytest
from PIL import Image

import opcore
from opcore.proto import TensorProto, caffe2_pb2
from opcore.storage import Database
from opcore.training import ModelHelper, brew

pytestmark = pytest.mark.timeout(60)
RGB = np.random.default_rng(0).integers(0, 256, (6, 9, 3), np.uint8)
BGR = RGB[:, :, ::-1]


def encoded(pixels, kind="PNG", **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def ints(*values):
    return TensorProto(data_type=TensorProto.INT32, int32_data=values)


def floats(*values):
    return TensorProto(float_data=values)


def record(image, *others):
    if isinstance(image, bytes):
        first = TensorProto(data_type=TensorProto.STRING, string_data=[image])
    else:
        first = TensorProto(data_type=TensorProto.BYTE, dims=image.shape, byte_data=image.tobytes())
    return caffe2_pb2.TensorProtos(protos=[first, *(others or [ints(7)])]).SerializeToString()


@pytest.fixture
def write(tmp_path):
    def write(*records):
        Database(tmp_path / "db").replace((b"key%d" % i, each) for i, each in enumerate(records))
        return {"db": str(tmp_path / "db"), "db_type": "minidb"}

    return write


@pytest.fixture
def read(write):
    def read(*records, outputs=2, **arguments):
        workspace, net = opcore.Workspace(), opcore.Net()
        names = [f"y{index}" for index in range(outputs)]
        defaults = {"batch_size": 1, "crop": 6, "is_test": 1}
        defaults |= {} if "minsize" in arguments else {"scale": 6}
        seeded = opcore.DeviceOption(0, random_seed=1)
        net.ImageInput([], names, device_option=seeded, **write(*records), **defaults | arguments)
        workspace.run(net)
        return [workspace.require_blob(name).value for name in names]

    return read


def datum(data, *fields):
    return bytes([*fields, 0x28, 7, 0x22, len(data) & 127 | 128, len(data) >> 7]) + data


@pytest.mark.parametrize(
    ("value", "is_datum"),
    [
        (record(encoded(RGB)), 0),
        (record(BGR), 0),
        (datum(encoded(RGB), 0x38, 1), 1),
        (datum(BGR.transpose(2, 0, 1).tobytes(), 0x08, 3, 0x10, 6, 0x18, 9), 1),
    ],
    ids=["encoded", "raw", "encoded datum", "raw datum"],
)
def test_each_kind_of_record_gives_the_normalised_centre_in_bgr(read, value, is_datum):
    images, labels = read(value, use_caffe_datum=is_datum, mean_per_channel=[1.0, 2, 3], std=2.0)
    np.testing.assert_array_equal(images[0], (BGR[:, 1:7] - [1, 2, 3]) / 2)
    assert (images.dtype, labels.dtype, labels.tolist()) == ("float32", "int32", [7])


@pytest.mark.parametrize(
    ("arguments", "size"),
    [
        ({"scale": 4}, (4, 6)),
        ({"scale": 5, "warp": 1}, (5, 5)),
        ({"minsize": 4}, (6, 9)),
        ({"minsize": 8}, (8, 12)),
        ({"scale": 4, "random_scale": [10, 10]}, (10, 15)),
    ],
)
def test_a_scaled_pixel_is_the_mean_of_the_area_that_it_covers(read, arguments, size):
    height, width = size
    fine = BGR.repeat(height, 0).repeat(width, 1).reshape(height, 6, width, 9, 3)
    expected = fine.mean((1, 3))[(height - 4) // 2 :, (width - 4) // 2 :][:4, :4]
    np.testing.assert_allclose(read(record(BGR), crop=4, **arguments)[0][0], expected, atol=0.501)


def test_grey_colour_deep_and_turned_images_are_converted(read):
    grey = RGB[:, :6, 0]
    np.testing.assert_allclose(
        read(record(BGR), color=0)[0][0, ..., 0], RGB[:, 1:7] @ [0.299, 0.587, 0.114], atol=0.51
    )
    (exif := Image.Exif())[0x0112] = 3
    for image in (
        grey,
        encoded(grey.astype(np.uint16) * 257),
        encoded(grey[::-1, ::-1], exif=exif),
    ):
        np.testing.assert_array_equal(read(record(image))[0][0], np.dstack([grey] * 3))


def test_training_draws_every_crop_and_mirror_whatever_the_threads(read):
    arguments = {"batch_size": 80, "is_test": 0, "mirror": 1}
    images, _ = read(record(BGR), **arguments)
    possible = [BGR[:, left : left + 6][:, ::step] for left in range(4) for step in (1, -1)]
    assert {each.astype(np.uint8).tobytes() for each in images} == {p.tobytes() for p in possible}
    np.testing.assert_array_equal(read(record(BGR), decode_threads=1, **arguments)[0], images)


def test_a_records_box_wins_over_the_arguments_and_one_outside_is_ignored(read):
    box = {"bounding_ymin": 0, "bounding_xmin": 0, "bounding_height": 6, "bounding_width": 6}
    records = [record(BGR, ints(1), *own) for own in ([], [ints(0, 3, 6, 6)], [ints(0, 4, 6, 6)])]
    images, _ = read(*records, batch_size=3, **box)
    np.testing.assert_array_equal(images, [BGR[:, :6], BGR[:, 3:], BGR[:, 1:7]])


@pytest.mark.parametrize(
    ("label_type", "tensors", "expected"),
    [
        (0, [floats(1.5)], 1.5),
        (1, [ints(0, 2)], [1, 0, 1]),
        (1, [ints()], [0, 0, 0]),
        (2, [ints(1, 1, 0)], [1, 1, 0]),
        (3, [ints(2, 0), floats(0.5, 2)], [2, 0, 0.5]),
        (4, [ints(2), floats(0.5)], 2),
        (5, [floats(0.5, 1, 2)], [0.5, 1, 2]),
    ],
)
def test_labels_and_the_outputs_after_them(read, label_type, tensors, expected):
    value = record(BGR, *tensors, floats(3, 4), ints(5))
    _, *outputs = read(value, outputs=4, label_type=label_type, num_labels=3, output_sizes=[2, 1])
    assert [each.tolist() for each in outputs] == [[expected], [[3, 4]], [[5]]]


def test_brightness_scales_and_lighting_shifts_each_image_as_a_whole(read):
    square, training = BGR[:, :6] | 1, {"batch_size": 30, "is_test": 0}
    only_brightness = {"color_jitter": 1, "img_saturation": 0.0, "img_contrast": 0.0}
    factors = read(record(square), **only_brightness, **training)[0] / square
    assert np.ptp(factors, (1, 2, 3)).max() < 1e-3
    assert 0.6 <= factors.min() < 0.8 < 1.2 < factors.max() <= 1.4
    shifts = read(record(square), color_lighting=1, **training)[0] - square
    assert np.ptp(shifts, (1, 2)).max() < 1e-3
    assert 2 < shifts.std() < 5


def test_saturation_and_contrast_keep_the_mean_grey(read):
    square, luminance = BGR[:, :6], [0.114, 0.587, 0.299]
    images, _ = read(record(square), is_test=0, color_jitter=1, img_brightness=0.0)
    assert np.abs(images - square).max() > 1
    assert (images @ luminance).mean() == pytest.approx((square @ luminance).mean(), rel=1e-5)


def test_patches_vary_in_size_and_nothing_varies_in_a_test(read):
    ramp = np.tile(np.arange(0, 240, 4, dtype=np.uint8), (60, 1))
    random = {"scale_jitter_type": 1, "batch_size": 50}
    widths = np.ptp(read(record(ramp), is_test=0, **random)[0], (1, 2, 3)) / 200
    assert 0.2 < widths.min() < 0.5 < 0.8 < widths.max() <= 1
    images, _ = read(record(BGR), mirror=1, color_jitter=1, color_lighting=1, **random)
    assert (images == BGR[:, 1:7]).all()


@pytest.mark.parametrize(
    ("value", "arguments", "message"),
    [
        (record(b"no image"), {}, "key0.*none of JPEG"),
        (record(encoded(RGB, "JPEG")[:-40]), {}, "key0.*truncated"),
        (datum(encoded(RGB), 0x38, 1), {}, "use_caffe_datum=1"),
        (record(BGR), {"use_caffe_datum": 1}, "not a Caffe Datum"),
        (record(BGR, ints(1, 2)), {}, "2 values, not 1"),
        (record(BGR), {"label_type": 1, "num_labels": 3}, "not all from 0 to 2"),
        (record(BGR), {"label_type": 1}, "needs num_labels"),
        (record(BGR), {"crop": 7}, "crop must be from 1 to"),
        (record(BGR), {"scale": 6, "minsize": 6}, "not both"),
        (record(BGR), {"mean_per_channel": [1.0, 2.0]}, "one a channel"),
        (record(BGR), {"bounding_ymin": 0}, "all four"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_records_and_arguments_are_explained(read, value, arguments, message):
    with pytest.raises(opcore.OpcoreError, match=message):
        read(value, **arguments)


@pytest.mark.parametrize("use_gpu_transform", [False, True])
@pytest.mark.parametrize("order", ["NCHW", "NHWC"])
def test_brew_reads_a_shard_in_the_models_order(write, order, use_gpu_transform):
    model, workspace = ModelHelper("m", arg_scope={"order": order}), opcore.Workspace()
    db = write(*(record(BGR, ints(label)) for label in range(6)))
    reader = model.param_init_net.CreateDB([], "reader", num_shards=2, shard_id=1, **db)
    arguments = {"batch_size": 2, "scale": 6, "crop": 6, "output_type": "float16", "is_test": 1}
    brew.image_input(model, reader, ["x", "y"], use_gpu_transform=use_gpu_transform, **arguments)
    workspace.run(model.param_init_net)
    for labels in ([1, 3], [5, 1]):
        workspace.run(model.net)
        assert workspace.require_blob("y").value.tolist() == labels
    expected = BGR[:, 1:7].transpose((2, 0, 1) if order == "NCHW" else (0, 1, 2)).astype("float16")
    np.testing.assert_array_equal(workspace.require_blob("x").value[0], expected, strict=True)
