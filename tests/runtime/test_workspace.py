import numpy as np
import pytest

import opcore
from harness import increment, net_of, workspace_with


def test_feeding_and_fetching_copy():
    ws, value = opcore.Workspace(), np.zeros(2)
    ws.feed_blob("x", value)
    value += 1
    ws.fetch_blob("x")[0] = 5
    assert ws.fetch_blob("x").tolist() == [0, 0]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.arange(4, dtype=">i4").reshape(2, 2).T, np.array([[0, 2], [1, 3]], "int32")),
        (np.float32(2), np.array(2, "float32")),
        ([1, 2], np.array([1, 2])),
        (np.array(["é", ""]), np.array(["é".encode(), b""], object)),
        (np.array("a"), np.array(b"a", object)),
        ([b"a\0"], np.array([b"a\0"], object)),
    ],
)
def test_a_tensor_is_stored_in_one_plain_form(value, expected):
    ws = opcore.Workspace()
    ws.feed_blob("x", value)
    np.testing.assert_array_equal(ws.fetch_blob("x"), expected, strict=True)
    assert ws.blobs["x"].value.flags.carray


def test_any_object_may_be_a_blob():
    ws, thing = opcore.Workspace(), {"a": 1}
    ws.feed_blob(opcore.BlobReference("x"), thing)
    assert ws.fetch_blob("x") is thing


def test_an_unreadable_value_is_refused_and_leaves_no_blob():
    class Unreadable:
        def __array__(self, *args, **kwargs):
            raise ValueError("no")

    ws = opcore.Workspace()
    with pytest.raises(opcore.OpcoreError, match="blob 'x' cannot hold"):
        ws.feed_blob("x", Unreadable())
    assert not ws.blobs


def test_a_missing_or_empty_blob_cannot_be_fetched():
    ws = opcore.Workspace()
    ws.create_blob("label")
    with pytest.raises(opcore.MissingBlobError, match=r"no blob 'lable'\. Did you mean 'label'"):
        ws.fetch_blob("lable")
    with pytest.raises(opcore.MissingBlobError, match="holds no value"):
        ws.fetch_blob("label")
    with pytest.raises(KeyError):
        ws.blobs["lable"]


def test_a_child_writes_its_parents_blobs_and_keeps_new_ones():
    parent = workspace_with(increment)
    child = opcore.Workspace(parent)
    child.run(net_of("Inc x -> x", "Inc x -> y"))
    parent.feed_blob("y", 0)
    assert not child.remove_blob("x")
    assert (parent.fetch_blob("x")[0], child.fetch_blob("y")[0]) == (2, 3)
    assert (sorted(child.blobs), list(child.local_blobs)) == (["x", "y"], ["y"])


def test_a_forwarding_child_sees_only_the_forwarded_names():
    parent = workspace_with(increment, hidden=1)
    child = opcore.Workspace(parent, forward={"inner": "x"})
    child.run(net_of("Inc inner -> inner"))
    assert (list(child.blobs), parent.fetch_blob("x")[0]) == (["inner"], 2)
    with pytest.raises(opcore.MissingBlobError, match="'absent' cannot be forwarded"):
        opcore.Workspace(parent, forward={"a": "absent"})


def test_renaming_needs_a_local_source_and_a_free_name():
    parent = workspace_with(y=1)
    parent.rename_blob("y", "z")
    assert sorted(parent.blobs) == ["x", "z"]
    with pytest.raises(opcore.OpcoreError, match="in use"):
        parent.rename_blob("z", "x")
    with pytest.raises(opcore.OpcoreError, match="belongs to the parent"):
        opcore.Workspace(parent).rename_blob("z", "w")


def test_a_net_follows_a_blob_that_is_removed_and_fed_again():
    ws = workspace_with(increment)
    net = ws.create_net(net_of("Inc x -> y"))
    ws.remove_blob("x")
    with pytest.raises(opcore.MissingBlobError):
        net.run()
    ws.feed_blob("x", 10)
    net.run()
    assert ws.fetch_blob("y") == 11


def test_nets_are_kept_by_name_as_they_were_when_created():
    ws, net = workspace_with(increment), net_of("Inc x -> x")
    ws.create_net(net)
    with pytest.raises(opcore.NetError, match="named 'demo' already"):
        ws.create_net(net)
    net.op[0].type = "Changed"
    ws.run("demo")
    assert ws.fetch_blob("x")[0] == 2
    ws.delete_net("demo")
    with pytest.raises(opcore.NetError, match="no net 'demo'"):
        ws.run("demo")


def test_a_net_from_before_a_reset_says_so():
    ws = workspace_with(increment)
    net = ws.create_net(net_of("Inc x -> x"))
    ws.reset()
    assert (len(ws.blobs), len(ws.nets)) == (0, 0)
    with pytest.raises(opcore.NetError, match="workspace was reset"):
        net.run()


@pytest.mark.parametrize("count", [-1, 0.5, "2"])
def test_a_count_of_runs_is_a_whole_number(count):
    net = opcore.Workspace().create_net(net_of("ConstantFill -> x"))
    with pytest.raises(ValueError, match="whole number of runs"):
        net.run(count)
    assert net.run(np.int64(2))
