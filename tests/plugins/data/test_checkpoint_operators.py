import numpy as np
import pytest

import opcore
from harness import NET_TYPES, net_of, operator
from opcore.proto.caffe2_pb2 import BlobProto, SerializationOptions
from opcore.storage import Database, load_blobs, save_blobs
from saved_blobs import FORMATS, assert_same, every_kind, minidb

DB = {"db": "saved", "db_type": "minidb"}


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def holding(blobs, **options):
    workspace = opcore.Workspace(**options)
    for name, value in blobs.items():
        workspace.feed_blob(name, value)
    return workspace


def after(*operators):
    workspace = opcore.Workspace()
    workspace.run(operators)
    return {name: blob.fetch() for name, blob in workspace.blobs.items()}


@pytest.mark.parametrize("db_type", FORMATS)
def test_what_is_saved_is_loaded(db_type):
    blobs, place = every_kind(), {"db": "saved", "db_type": db_type}
    holding(blobs).run(opcore.CreateOperator("Save", list(blobs), [], chunk_size=4, **place))
    assert_same(after(opcore.CreateOperator("Load", [], list(blobs), **place)), blobs)
    assert_same(after(operator("Load", load_all=True, **place)), blobs)
    through_reader = after(operator("CreateDB -> r", **place), operator("Load r -> bytes"))
    assert through_reader["bytes"] == blobs["bytes"]


@pytest.mark.parametrize(
    ("arguments", "keys"),
    [
        ({}, ["gpu_0/a#%0", "b#%0"]),
        ({"strip_prefix": "_0/"}, ["a#%0", "b#%0"]),
        ({"blob_name_overrides": ["x", "y"]}, ["x#%0", "y#%0"]),
        ({"chunk_size": 2}, ["gpu_0/a#%0", "gpu_0/a#%1", "b#%0", "b#%1"]),
    ],
)
def test_save_names_and_cuts_as_it_is_told(arguments, keys):
    workspace = holding({"gpu_0/a": np.ones(3), "b": np.ones(3)})
    workspace.run(operator("Save gpu_0/a b", **DB, **arguments))
    assert [key.decode() for key, _ in Database("saved").read()] == keys


def test_the_first_matching_option_sets_the_chunk_size():
    rules = [{"blob_name_regex": "a.*", "chunk_size": -1}, {"chunk_size": 2}]
    options = SerializationOptions(options=rules).SerializeToString()
    holding({"ab": np.ones(3), "ba": np.ones(3)}).run(operator("Save ab ba", **DB, options=options))
    assert [key for key, _ in Database("saved").read()] == [b"ab#%0", b"ba#%0", b"ba#%1"]


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        ("Load -> a", {}, {"a": b"1"}),
        ("Load -> x y", {"source_blob_names": ["p/b", "a"]}, {"x": b"2", "y": b"1"}),
        ("Load -> b", {"strip_prefix": "p/"}, {"b": b"2"}),
        ("Load", {"load_all": True, "add_prefix": "q/"}, {"q/a": b"1", "q/p/b": b"2"}),
        ("Load -> a absent", {"allow_incomplete": True}, {"a": b"1"}),
        ("Load -> a c", {"dbs": ["saved", "more"]}, {"a": b"1", "c": b"3"}),
    ],
)
def test_load_chooses_and_renames(text, arguments, expected):
    save_blobs("saved", {"a": b"1", "p/b": b"2"})
    save_blobs("more", {"c": b"3"})
    assert after(operator(text, **DB, **arguments)) == expected


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        ("Load -> a x y", DB, "no blob 'x' in minidb .*saved', and 1 more"),
        ("Load -> a", {}, "readers as inputs, or else 'db'"),
        ("Load -> a", DB | {"dbs": ["saved", "again"]}, "'a' is in .*again' and in another"),
        ("Load -> a", DB | {"dbs": ["saved", "absent"]}, "absent.*No such file"),
        ("Load -> a", DB | {"source_blob_names": ["x", "y"]}, "one name for each output"),
        ("Load a -> b", {}, "CreateDB"),
        ("Save a a", DB, "'a' stands twice"),
        ("Save a", DB | {"blob_name_overrides": ["x", "y"]}, "one name for each input"),
        ("Save a", DB | {"options": b"\xff"}, "options cannot be read"),
        ("Checkpoint a", DB, "int64 iteration"),
        ("Checkpoint a", DB | {"every": 0}, "1 or more"),
    ],
)
def test_misuse_is_explained_and_changes_nothing(text, arguments, cause):
    save_blobs("saved", {"a": b"stored"})
    save_blobs("again", {"a": b"stored"})
    workspace = holding({"a": b"held"})
    with pytest.raises(opcore.OpcoreError, match=cause):
        workspace.run(operator(text, **arguments))
    assert (workspace.fetch_blob("a"), load_blobs("saved")) == (b"held", {"a": b"stored"})


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_a_created_net_sees_what_each_run_loads(net_type):
    workspace = opcore.Workspace()
    net = workspace.create_net(net_of(operator("Load -> w", **DB), "Add w w -> y", type=net_type))
    for value in [np.float32([1]), np.int64([2, 3])]:
        save_blobs("saved", {"w": value})
        net.run()
        assert_same({"y": workspace.fetch_blob("y")}, {"y": value * 2})


def test_paths_start_at_the_root_folder_unless_absolute_path_is_set(tmp_path):
    (tmp_path / "root").mkdir()
    workspace = holding({"a": b"1", "b": b"2"}, root_folder="root")
    workspace.run([operator("Save a", **DB), operator("Save b", **DB, absolute_path=True)])
    assert (load_blobs("root/saved"), load_blobs("saved")) == ({"a": b"1"}, {"b": b"2"})


def test_checkpoint_saves_every_few_iterations(tmp_path):
    workspace = holding({"i": np.int64([0]), "w": b"w"})
    keep = operator("Checkpoint i w", db="100%%_%03d", db_type="minidb", every=3)
    net = workspace.create_net(net_of("Iter i -> i", keep))
    for _ in range(7):
        net.run()
    saved = {each.name: load_blobs(each) for each in tmp_path.iterdir()}
    assert saved == {"100%_003": {"i": 3, "w": b"w"}, "100%_006": {"i": 6, "w": b"w"}}


def test_counters_mutexes_and_cursors_go_on_where_they_were():
    first = holding({"column": np.int32([5, 6, 7])})
    first.run([operator("CreateCounter -> n", init_count=4), operator("CreateMutex -> m")])
    first.run(operator("CreateTreeCursor -> at", fields=["column"]))
    first.run([operator("ReadNextBatch at column -> row"), operator("Save n m at column", **DB)])
    found = after(
        operator("Load -> n m at column", **DB),
        operator("RetrieveCount n -> count"),
        operator("ReadNextBatch at column -> row"),
    )
    assert (found["count"], found["row"], found["m"].acquire(blocking=False)) == (4, [6], True)


@pytest.mark.parametrize(
    "kind", ["std::unique_ptr<Counter<int64_t>>", "std::unique_ptr<TreeCursor>", "DBReader"]
)
def test_a_damaged_object_is_refused(tmp_path, kind):
    blob = BlobProto(name="x", type=kind, content=b"\xff", tensor={"float_data": [1]})
    (tmp_path / "saved").write_bytes(minidb((b"x", blob.SerializeToString())))
    with pytest.raises(opcore.FileFormatError, match="saved"):
        load_blobs("saved")


@pytest.mark.parametrize("load_all", [0, 1])
def test_load_reaches_the_workspace_only_with_load_all(load_all):
    definition = opcore.CreateOperator("Load", [], [], db="a", db_type="minidb", load_all=load_all)
    assert opcore.default_registry().kernel("Load").reaches_workspace(definition) == load_all
