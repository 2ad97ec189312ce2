"""The data types that Caffe2 lacks."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

import opcore
from harness import run_python
from opcore.proto import TensorProto, from_data_type, make_tensor, tensor_value, to_data_type
from opcore.storage import deserialize_blob, load_blobs, save_blobs, serialize_blob
from saved_blobs import assert_same, every_kind

# Never write these again. They hold `samples(name)` under each name below, the second from int2 on.
SAMPLE = Path(__file__).parents[1] / "storage" / "more_types.minidb"
SECOND_SAMPLE = SAMPLE.with_name("smallest_types.minidb")
NUMBERS = {
    "uint32": 101,
    "uint64": 102,
    "bfloat16": 103,
    "float8_e3m4": 104,
    "float8_e4m3": 105,
    "float8_e4m3b11fnuz": 106,
    "float8_e4m3fn": 107,
    "float8_e4m3fnuz": 108,
    "float8_e5m2": 109,
    "float8_e5m2fnuz": 110,
    "float8_e5m3fnu": 111,
    "float8_e8m0fnu": 112,
    "float4_e2m1fn": 113,
    "int4": 114,
    "uint4": 115,
    "int2": 116,
    "uint2": 117,
    "float6_e2m3fn": 118,
    "float6_e3m2fn": 119,
}
each_type = pytest.mark.parametrize("name", NUMBERS)


def dtype_named(name):
    module = np if hasattr(np, name) else pytest.importorskip("ml_dtypes")
    if not hasattr(module, name):
        pytest.skip(f"this ml_dtypes lacks {name}")
    return np.dtype(getattr(module, name))


def samples(name):
    """Every value of a small type. Of a wider one, the extremes and bfloat16's special values."""
    dtype = dtype_named(name)
    if dtype.itemsize == 1:
        bits = range(2 ** int(re.search("[0-9]", name)[0]))
    else:
        top = 2 ** (8 * dtype.itemsize)
        bits = [0, 1, 0x3F80, 0x7F80, 0x7F81, top // 2 - 1, top // 2, top - 1]
    return np.array(bits, f"u{dtype.itemsize}").view(dtype).reshape(2, -1)


@each_type
def test_a_type_has_its_number_both_ways(name):
    assert to_data_type(dtype_named(name)) == getattr(TensorProto, name.upper()) == NUMBERS[name]
    assert from_data_type(NUMBERS[name]) == dtype_named(name)


@each_type
def test_every_bit_survives_a_message_a_workspace_and_a_checkpoint(name, tmp_path):
    whole = samples(name)
    blobs = {
        "whole": whole,
        "transposed": whole.T,
        "strided": whole[0, ::2],
        "scalar": whole[1, 1, ...],
        "empty": whole[:0],
        "large": np.resize(whole, 2000),
    }
    wires = {key: make_tensor(value).SerializeToString() for key, value in blobs.items()}
    read = {key: tensor_value(TensorProto.FromString(wire)) for key, wire in wires.items()}
    assert_same(read, blobs)
    assert all(each.flags.writeable for each in read.values())
    assert_same({k: deserialize_blob(serialize_blob(k, v)) for k, v in blobs.items()}, blobs)
    saving, loading, path = opcore.Workspace(), opcore.Workspace(), tmp_path / "run.minidb"
    for key, value in blobs.items():
        saving.feed_blob(key, value)
    where = {"db": str(path), "db_type": "minidb", "absolute_path": True}
    saving.run(opcore.CreateOperator("Save", list(blobs), [], chunk_size=7, **where))
    loading.run(opcore.CreateOperator("Load", [], list(blobs), **where))
    assert_same({key: loading.fetch_blob(key) for key in blobs}, blobs)


@pytest.mark.parametrize(
    ("name", "values", "stored"),
    [
        ("uint32", [1, 2**32 - 2], "01000000 feffffff"),
        ("uint64", [2**63 + 1], "0100000000000080"),
        ("bfloat16", [1, -2], "803f 00c0"),
        ("float8_e4m3fn", [1, -448], "38 fe"),
        ("int4", [-1, -8, 7], "0f 08 07"),
    ],
)
def test_the_bytes_are_as_the_manual_says(name, values, stored):
    assert make_tensor(np.array(values, dtype_named(name))) == TensorProto(
        dims=[len(values)], data_type=NUMBERS[name], data_format=101, raw_data=bytes.fromhex(stored)
    )


def test_the_other_byte_order_is_stored_as_the_same_numbers():
    swapped = np.array([1, 2**31 + 5], np.dtype("uint32").newbyteorder())
    assert tensor_value(make_tensor(swapped)).tolist() == [1, 2**31 + 5]


@each_type
def test_the_sample_file_holds_each_type(name):
    expected = {name: samples(name)}
    sample = SAMPLE if NUMBERS[name] < NUMBERS["int2"] else SECOND_SAMPLE
    assert_same(load_blobs(sample, {name: name}.get), expected)


def test_caffe2s_types_are_stored_as_in_the_first_release(tmp_path):
    released = SAMPLE.with_name("version_1") / "checkpoint.minidb"
    save_blobs(tmp_path / "now", every_kind(), chunk_sizes={"strings": 3, "scope/naïve name": 4})
    assert (tmp_path / "now").read_bytes() == released.read_bytes()


@pytest.mark.parametrize(
    ("wire", "cause"),
    [
        # One element; the data type; four bytes in raw_data; the data format.
        ("0801 107f 6a04 01000000 7865", "its data type needs a later opcore"),
        ("0801 1065 6a04 01000000 7800", "uint32 cannot have the data format 0"),
        ("0802 1065 6a04 01000000 7865", "1 values where 2 are needed"),
        ("0801 1066 6a04 01000000 7865", "multiple of element size"),
    ],
)
def test_a_later_type_or_a_wrong_coding_is_refused_rather_than_misread(wire, cause):
    with pytest.raises(opcore.OpcoreError, match=cause):
        tensor_value(TensorProto.FromString(bytes.fromhex(wire)))


def test_a_type_of_ml_dtypes_that_has_no_number_is_refused():
    with pytest.raises(opcore.OpcoreError, match="no data type for int1"):
        to_data_type(dtype_named("int1"))


@pytest.mark.parametrize("installed", [None, object()], ids=["absent", "too old"])
def test_without_ml_dtypes_the_error_says_what_to_install(monkeypatch, installed):
    monkeypatch.setitem(sys.modules, "ml_dtypes", installed)
    with pytest.raises(
        opcore.FileFormatError, match=r"'bfloat16'.*pip install --upgrade ml_dtypes"
    ):
        load_blobs(SAMPLE)


def test_ml_dtypes_is_not_imported_for_other_types():
    script = f"""
        import sys
        from opcore.storage import load_blobs, serialize_blob
        serialize_blob("x", load_blobs({str(SAMPLE)!r}, {{"uint64": "x"}}.get)["x"])
        print("ml_dtypes" in sys.modules)
    """
    assert run_python(script) == "False"
