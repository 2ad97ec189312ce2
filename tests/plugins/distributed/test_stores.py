import io
import pickle
import socket

import numpy as np
import pytest

import opcore
import rank_programs
from harness import PATIENCE, net_of, operator
from opcore_distributed import _opening
from ranks import exit_codes, free_port, join, with_store


def on_port(port, **arguments):
    ws = opcore.Workspace()
    ws.run(operator("TCPStoreHandlerCreate -> store", port=port, **arguments))
    return ws


@pytest.fixture(params=["file", "tcp"])
def open_store(request, tmp_path):
    """Each call gives another user of one store."""
    if request.param == "file":
        yield lambda **arguments: with_store(tmp_path, **arguments)
    else:
        server = on_port(port := free_port(), is_server=True)
        yield lambda **arguments: on_port(port, **arguments)
        server.reset()


def put(ws, key, value):
    ws.feed_blob("value", value)
    ws.run(operator("StoreSet store value", blob_name=key))


def get(ws, key):
    ws.run(operator("StoreGet store -> got", blob_name=key))
    return ws.fetch_blob("got")


def test_values_arrive_with_their_dtype_and_shape(open_store):
    writer, reader = open_store(), open_store()
    for value in [
        np.arange(6, dtype="float32").reshape(2, 3),
        np.array(7, "int64"),
        np.zeros((0, 3), "float16"),
        np.array([True, False]),
        np.array([[b"a\0", b""], [b"\xff", b"12"]], object),
    ]:
        put(writer, "a key/with ünusual ../ text", value)
        np.testing.assert_array_equal(
            get(reader, "a key/with ünusual ../ text"), value, strict=True
        )
    put(writer, "digits", b"12")
    assert get(reader, "digits") == b"12"


def test_the_key_is_by_default_the_name_of_the_blob(open_store):
    writer, reader = open_store(), open_store()
    writer.feed_blob("x", np.int32([4]))
    writer.run(operator("StoreSet store x"))
    reader.run(operator("StoreGet store -> x"))
    assert reader.fetch_blob("x") == 4


def test_prefixes_keep_keys_apart(open_store):
    put(open_store(prefix="a"), "key", np.int32([1]))
    put(open_store(prefix="b"), "key", np.int32([2]))
    assert [get(open_store(prefix=each), "key") for each in "ab"] == [1, 2]


def test_adding_gives_the_new_total(open_store):
    first, second = open_store(), open_store()
    first.run(operator("StoreAdd store -> total", blob_name="count"))
    second.run(operator("StoreAdd store -> total", blob_name="count", add_value=-(2**40)))
    assert first.fetch_blob("total") == 1
    assert second.fetch_blob("total") == get(first, "count") == 1 - 2**40


def test_no_addition_is_lost_between_processes(tmp_path):
    assert exit_codes(rank_programs.count_to_twenty, 3, tmp_path) == [0, 0, 0]
    assert get(with_store(tmp_path), "count") == 60


def test_a_tensor_is_not_taken_for_a_counter(open_store):
    put(ws := open_store(), "key", np.int32([1]))
    with pytest.raises(opcore.OperatorError, match="not a counter"):
        ws.run(operator("StoreAdd store -> total", blob_name="key"))
    assert get(ws, "key") == 1


def test_waiting_ends_when_the_last_key_is_set(open_store):
    waiter, writer = open_store(), open_store()
    waiter.feed_blob("names", np.array([b"b"], object))
    waiting = waiter.run_async(operator("StoreWait store names", blob_names=["a"]))
    put(writer, "a", np.int32([1]))
    with pytest.raises(TimeoutError):
        waiting.wait(0.05)
    put(writer, "b", np.int32([1]))
    assert waiting.wait(PATIENCE)


def test_a_wait_that_times_out_names_the_missing_keys(open_store):
    put(ws := open_store(timeout_ms=300), "a", np.int32([1]))
    with pytest.raises(opcore.OperatorError, match=r"nothing set 'b' in the store within 0\.3 s"):
        ws.run(operator("StoreWait store", blob_names=["a", "b"]))


@pytest.mark.timeout(PATIENCE)
def test_a_wait_is_cancelled_with_its_run(open_store):
    ws = open_store(timeout_ms=600_000)
    with pytest.raises(opcore.RunTimeoutError):
        ws.run(net_of("StoreGet store -> never"), timeout=0.05)


class Trap:
    """Unpickling it creates a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_values_are_never_unpickled(open_store, tmp_path):
    ws, trap = open_store(), Trap(tmp_path / "sprung")
    np.save(npy := io.BytesIO(), np.array([trap], object), allow_pickle=True)
    for stored in pickle.dumps(trap), npy.getvalue(), b"N" + npy.getvalue():
        ws.fetch_blob("store").keys.set("blob/key", stored)
        with pytest.raises(opcore.OperatorError, match="the value of key 'key'"):
            get(ws, "key")
    assert not trap.path.exists()
    pickle.loads(pickle.dumps(trap))
    assert trap.path.exists()


def test_an_object_is_refused_and_not_pickled(tmp_path):
    with pytest.raises(opcore.OperatorError, match="tensors and strings"):
        with_store(tmp_path).run(operator("StoreSet store store"))


def test_a_value_too_large_for_tcp_is_refused_and_the_store_goes_on():
    ws = on_port(free_port(), is_server=True)
    with pytest.raises(opcore.OperatorError, match="this store takes"):
        put(ws, "key", np.ones(8 << 20, "uint8"))
    put(ws, "key", np.ones((8 << 20) - 200, "uint8"))
    assert get(ws, "key").sum() == (8 << 20) - 200


def test_a_missing_folder_is_named_and_not_created(tmp_path):
    with pytest.raises(opcore.OperatorError, match=r"folder '.*absent' does not exist"):
        with_store(tmp_path / "absent")
    assert not list(tmp_path.iterdir())


@pytest.mark.timeout(PATIENCE)
def test_a_folder_that_is_removed_later_is_named(tmp_path):
    (folder := tmp_path / "gone").mkdir()
    ws = with_store(folder, timeout_ms=300)
    folder.rename(tmp_path / "elsewhere")
    with pytest.raises(opcore.OperatorError, match=r"folder '.*gone' does not exist"):
        get(ws, "key")
    with pytest.raises(opcore.OperatorError, match=r"folder '.*gone' does not exist"):
        join(ws, 0, 1)


def test_a_port_on_which_nothing_listens_is_named():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        port = unanswered.getsockname()[1]
        with pytest.raises(opcore.OperatorError, match=f"no store answered at 127.0.0.1:{port}"):
            on_port(port, timeout_ms=50)


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(opcore.OperatorError, match=f"cannot listen on 127.0.0.1:{port}"):
            on_port(port, is_server=True)


@pytest.mark.timeout(PATIENCE)
def test_a_server_that_has_ended_is_an_error():
    server = on_port(port := free_port(), is_server=True)
    client = on_port(port, timeout_ms=300)
    server.reset()
    with pytest.raises(opcore.OperatorError, match="the store's server"):
        get(client, "key")


def test_a_tilde_in_a_stores_path_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    opcore.Workspace().run(opcore.CreateOperator("FileStoreHandlerCreate", [], "store", path="~"))
    assert (tmp_path / "opcore.store").exists()


def test_a_tcp_store_works_without_libuv_as_on_windows(monkeypatch):
    monkeypatch.setattr(_opening, "_USE_LIBUV", False)
    port = free_port()
    server = _opening.serve("127.0.0.1", port, 30)
    _opening.connect("127.0.0.1", port, 30, opcore.Cancellation()).keys.set("key", "value")
    assert server.keys.get("key") == b"value"
