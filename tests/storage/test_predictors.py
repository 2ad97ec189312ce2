import numpy as np
import pytest

import opcore
from harness import net_of, operator
from opcore import storage


def test_a_predictor_holds_what_inner_nets_need_and_not_their_scratch(tmp_path):
    inner = net_of("CreateScope -> scope", "Mul x w -> scratch", "Relu scratch -> y")
    net, workspace = net_of(operator("If c -> y", then_net=inner)), opcore.Workspace()
    for name, value in {"x": [7], "w": [5]}.items():
        workspace.feed_blob(name, np.float32(value))
    workspace.feed_blob("c", np.array([True]))
    workspace.run(net)
    storage.save_predictor(tmp_path / "model", net, workspace, ["x", "c"], ["y"])
    assert set(storage.load_blobs(tmp_path / "model")) == {"!!META_NET_DEF", "w", "y"}
    for condition, expected in (False, 35), (True, 10):
        model = opcore.load(tmp_path / "model")
        assert model(x=np.float32([2]), c=np.array([condition]))["y"] == expected


def test_a_missing_weight_is_named_and_nothing_is_written(tmp_path):
    workspace = opcore.Workspace()
    workspace.feed_blob("weights", 1.0)
    net = net_of(operator("If c", then_net=net_of("Mul x weight -> y")))
    with pytest.raises(opcore.MissingBlobError, match=r"'weight'.*Did you mean 'weights'"):
        storage.save_predictor(tmp_path / "model", net, workspace, ["x", "c"], ["y"])
    assert not list(tmp_path.iterdir())
