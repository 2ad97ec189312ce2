import numpy as np
import pytest

from caffe2.python import workspace
from caffe2.python.predictor import mobile_exporter
from harness import net_of, operator


@pytest.mark.parametrize(("condition", "expected"), [(True, 10), (False, 2)])
def test_an_export_takes_an_inner_nets_inputs_and_gives_only_its_results(condition, expected):
    then, otherwise = net_of("Mul x w -> scratch", "Relu scratch -> y"), net_of("Copy x -> y")
    net = net_of(operator("If c -> y", then_net=then, else_net=otherwise))
    with workspace.WorkspaceGuard("mobile_inner_nets"):
        workspace.FeedBlob("w", np.float32([5]))
        init, predict = mobile_exporter.Export(workspace, net, ["w"])
    assert (predict.external_input, predict.external_output) == (["c", "x", "w"], ["y"])
    predictor = workspace.Predictor(init, predict)
    assert predictor.run([np.array([condition]), np.float32([2])]) == [expected]
