"""What programs use to check, time and log their nets."""

import pdb
import unittest
from pathlib import Path

import numpy as np
import pytest

from caffe2.python import core, experiment_util, gradient_checker, test_util, utils, workspace

A, B = np.float32([1, 2]), np.float32([3, 4])


@pytest.fixture(autouse=True)
def own_workspace():
    with workspace.WorkspaceGuard("checking"):
        yield
        workspace.ResetWorkspace()


def test_an_operators_gradient_is_checked_and_a_wrong_one_fails():
    checker = gradient_checker.GradientChecker(0.01, 0.01)
    op = core.CreateOperator("Mul", ["a", "b"], "y")
    agrees, gradient, estimate = checker.CheckSimple(op, [A, B], 0, [0])
    assert agrees
    np.testing.assert_allclose([gradient, estimate], [A * B * B] * 2, rtol=1e-3)
    wrong = [core.CreateOperator("Copy", "y_grad", "a_grad")]
    assert not checker.CheckSimple(op, [A, B], 0, [0], grad_ops=wrong)[0]
    assert (workspace.CurrentWorkspace(), workspace.Blobs()) == ("checking", [])


def test_a_sparse_gradient_is_checked_as_a_dense_one():
    op = core.CreateOperator("Gather", ["a", "rows"], "y")
    checker = gradient_checker.GradientChecker(0.01, 0.01)
    agrees, gradient, _ = checker.CheckSimple(op, [B, np.int32([1, 1])], 0, [0])
    assert (agrees, gradient.tolist()) == (True, [0, 8])


def test_a_nets_gradient_is_checked_within_the_threshold():
    net = core.Net("cube")
    check, y = gradient_checker.NetGradientChecker.Check, net.Pow("a", "y", exponent=3.0)
    # The central difference of a cube is too large by the square of the step.
    assert check(net, [y], {"a": A}, "a", 0.3) == pytest.approx((0.09, 0.09), abs=1e-4)
    with pytest.raises(AssertionError, match="the gradient of 'a'"):
        check(net, [y], {"a": A}, "a", 0.3, threshold=0.01)
    assert len(net.Proto().op) == 1


def test_nets_are_compared_by_outputs_and_gradients():
    nets = [core.Net("compared") for _ in range(3)]
    nets[0].Mul(["a", "a"], "y")
    nets[1].Sqr("a", "y")
    nets[2].Mul(["a", nets[2].StopGradient("a", "fixed")], "y")
    compare = gradient_checker.NetGradientChecker.CompareNets
    compare(nets[:2], [["y"]] * 2, [0], ["a"], {"a": A})
    with pytest.raises(AssertionError, match="the gradient of 'a' differs"):
        compare(nets, [["y"]] * 3, [0], ["a"], {"a": A})


def test_a_training_log_is_a_table_that_other_loggers_get_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seen, other = [], experiment_util.ExternalLogger()
    other.set_runtime_args = other.log = seen.append
    log = experiment_util.ModelTrainerLog("run", {"rate": 1}, [other])
    log.log(10, 1, {"loss": 2, "accuracy": 0.5})
    log.log(30, 2, {"loss": 1, "accuracy": 0.75})
    settings, heading, _, last = Path(log.filename).read_text().splitlines()
    row = dict(zip(heading.split(","), last.split(","), strict=True))
    assert (settings, row["input_count"], row["loss"]) == ("# {'rate': 1}", "20", "1")
    assert (seen[0]["experiment_id"], seen[2]["accuracy"]) == (log.experiment_id, 0.75)


def test_a_test_case_starts_empty_and_cleans_up():
    class Case(test_util.TestCase):
        def runTest(self):
            self.found, self.folder = workspace.Blobs(), self.make_tempdir()
            test_util.randBlobsFloat32(["p"], 2, 3, offset=5)
            self.p = workspace.FetchBlob("p")

    workspace.FeedBlob("left", A)
    case = Case()
    assert case.run(unittest.TestResult()).wasSuccessful()
    assert (case.found, workspace.Blobs(), case.folder.exists()) == ([], [], False)
    assert np.floor(case.p).tolist() == [[5] * 3] * 2


def test_debug_opens_the_debugger_only_for_a_failure(monkeypatch):
    opened = []
    monkeypatch.setattr(pdb, "post_mortem", opened.append)
    divide = utils.debug(lambda a, b: a / b)
    assert (divide(1, b=2), opened) == (0.5, [])
    with pytest.raises(SystemExit):
        divide(1, 0)
    assert len(opened) == 1


def test_benchmark_net_runs_as_often_as_it_is_told():
    net = core.Net("counting")
    net.Add(["a", "b"], "a")
    workspace.blobs["a"], workspace.blobs["b"] = A, B
    workspace.CreateNet(net)
    assert len(workspace.C.benchmark_net(net.Name(), 1, 2, False)) == 2
    assert workspace.FetchBlob("a").tolist() == (A + 3 * B).tolist()


@pytest.mark.parametrize(
    ("name", "count"), [("FC", 1), ("Split", -1), ("Free", 3), ("CopyCPUToGPU", 1)]
)
def test_a_schema_counts_outputs_also_for_an_operator_of_gpus_alone(name, count):
    assert workspace.C.OpSchema.get(name).CalculateOutput(3) == count
