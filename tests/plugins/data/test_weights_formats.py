import ml_dtypes
import numpy as np
import pytest
import safetensors.torch
import torch

import opcore

W = np.arange(6, dtype="float32").reshape(2, 3)


def blobs_of(path):
    net = opcore.Net("copy")
    net.Copy("x", "y")
    blobs = opcore.load(net, path).workspace.blobs
    return {name: blob.value for name, blob in blobs.items() if name not in ("x", "y")}


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_arrays_become_native_c_order_blobs(tmp_path, save):
    arrays = {"a/models/big": W.astype(">f8"), "f": np.asfortranarray(W), "one": np.int8(3)}
    save(tmp_path / "w.npz", **arrays, empty=np.zeros((0, 2)), text=["é", ""], raw=np.bytes_(b"a"))
    blobs = blobs_of(tmp_path / "w.npz")
    for name, array in arrays.items():
        np.testing.assert_array_equal(blobs[name], array.astype(array.dtype.name), strict=True)
        assert blobs[name].flags.carray
    assert blobs["empty"].shape == (0, 2)
    assert blobs["text"].tolist() == ["é".encode(), b""]
    assert (blobs["raw"].dtype, blobs["raw"].tolist()) == (object, b"a")


@pytest.mark.parametrize(
    ("array", "cause"),
    [(np.array([{}]), "Object arrays"), (W.astype(ml_dtypes.bfloat16), "use safetensors")],
)
def test_npz_arrays_that_cannot_be_read_are_named(tmp_path, array, cause):
    np.savez(tmp_path / "w.npz", w=array)
    with pytest.raises(opcore.FileFormatError, match=rf"w\.npz.*array 'w'.*{cause}"):
        blobs_of(tmp_path / "w.npz")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_npz_is_refused_or_still_right(tmp_path, save):
    path = tmp_path / "w.npz"
    save(path, w=W)
    data, refusals = path.read_bytes(), []
    for place in range(36, len(data), 3):
        path.write_bytes(data[:place] + bytes([data[place] ^ 0x11]) + data[place + 1 :])
        try:
            np.testing.assert_array_equal(blobs_of(path)["w"], W)
        except opcore.FileFormatError as error:
            refusals.append(str(error))
    assert len(refusals) > 20
    assert all("w.npz" in each for each in refusals)
    path.write_bytes(data[:-30])
    with pytest.raises(opcore.FileFormatError, match=r"w\.npz.*cut short"):
        blobs_of(path)


def test_safetensors_keep_their_types(tmp_path):
    names = ["bool", "uint8", "int16", "int64", "float16", "float64", "bfloat16"]
    names += ["float8_e4m3fn", "float8_e5m2"]
    tensors = {name: torch.from_numpy(W).to(getattr(torch, name)) for name in names}
    others = {"scalar": torch.tensor(2.0), "empty": torch.zeros(0, 2)}
    safetensors.torch.save_file(tensors | others, tmp_path / "w.bin", metadata={"a": "b"})
    blobs = blobs_of(tmp_path / "w.bin")
    for name in names:
        assert (blobs[name].dtype.name, blobs[name].flags.carray) == (name, True)
        assert blobs[name].astype(float).tolist() == tensors[name].double().tolist()
    assert (blobs["scalar"].tolist(), blobs["empty"].shape) == (2.0, (0, 2))


@pytest.mark.parametrize(
    "damage", [lambda d: d[:-1], lambda d: d[:20], lambda d: d.replace(b"[2,3]", b"[3,3]")]
)
def test_a_damaged_safetensors_file_is_named(tmp_path, damage):
    path = tmp_path / "w.safetensors"
    path.write_bytes(damage(safetensors.torch.save({"w": torch.from_numpy(W)})))
    with pytest.raises(opcore.FileFormatError, match=r"w\.safetensors.*cut short or damaged \(."):
        blobs_of(path)
