import zipfile

import numpy as np
import onnx
import pytest

import opcore
from caffe2.python import core, workspace
from caffe2.python.onnx import backend, frontend, helper
from caffe2.python.predictor import mobile_exporter
from onnx_models import by_onnx_runtime, parsed

X = np.float32([[1, -5], [3, 4]])
Y = [[2, 0], [5, 6]]


@pytest.fixture
def model():
    """As early exporters wrote it, with the weights among the inputs."""
    with workspace.WorkspaceGuard("onnx modules"):
        yield parsed(
            """old (float[2] b, float[2, 2] x) => (float[2, 2] y) <float[2] b = {1, 2}> {
                a = Add<broadcast = 1, axis = 0>(x, b)
                y = Relu(a)
            }""",
            opset=6,
        )
        workspace.ResetWorkspace()


@pytest.mark.parametrize("inputs", [X, [X], {"x": X}])
def test_a_prepared_model_runs_in_a_workspace_of_its_own(model, inputs):
    prepared = backend.prepare(model)
    results = prepared.run(inputs)
    assert results[0].tolist() == results["y"].tolist() == results.y.tolist() == Y
    assert prepared.uninitialized == ["x"]
    assert prepared.workspace.FetchBlob("a")[0].tolist() == [2, -4]
    assert workspace.Blobs() == []
    prepared.workspace.FeedBlob("b", np.zeros(2, "float32"))
    assert prepared.run(inputs).y.tolist() == [[1, 0], [3, 4]]


@pytest.mark.parametrize("inputs", [[X, X], {"z": X}])
def test_inputs_that_the_model_lacks_are_refused(model, inputs):
    with pytest.raises(opcore.InputError, match=r"takes \['x'\]"):
        backend.run_model(model, inputs)


def test_a_prepared_model_is_exported_for_a_predictor(model):
    prepared = backend.prepare(model)
    net = prepared.predict_net
    nets = mobile_exporter.Export(prepared.workspace, net, net.external_input)
    predictor = workspace.Predictor(*(each.SerializeToString() for each in nets))
    assert predictor.run([X])[0].tolist() == Y


def test_a_model_becomes_two_nets_that_can_be_saved_and_timed(model, tmp_path):
    init, net = backend.Caffe2Backend.onnx_graph_to_caffe2_net(model)
    helper.save_caffe2_net(net, tmp_path / "net.pb", output_txt=True)
    assert helper.load_caffe2_net(tmp_path / "net.pbtxt") == net
    assert helper.c2_native_run_net(init, net, [X])[1].y.tolist() == Y
    assert isinstance(helper.benchmark_caffe2_model(init, net, 0, 1, False), float)


def test_weights_of_any_dtype_reach_the_init_net():
    model = parsed("g (double[1] x) => (double[1] y) <double[1] w = {0.1}> { y = Add(x, w) }")
    nets = backend.Caffe2Backend.onnx_graph_to_caffe2_net(model.graph, opset_version=7)
    assert helper.c2_native_run_net(*nets, [np.zeros(1)])[1].y.tolist() == [0.1]


def test_an_archive_supplies_the_weights(model, tmp_path):
    with zipfile.ZipFile(tmp_path / "m.zip", "w") as archive:
        archive.writestr("__MODEL_PROTO", model.SerializeToString())
        archive.writestr("b", np.float32([9, 0]).tobytes())
    assert backend.prepare_zip_archive(tmp_path / "m.zip").run(X).y.tolist() == [[10, 4], [3, 4]]


@pytest.mark.parametrize("kind", ["Neg", "Negative"])
def test_one_node_of_either_framework_runs(kind):
    node = onnx.helper.make_node(kind, ["x"], ["y"])
    assert backend.run_node(node, [X]).y.tolist() == (-X).tolist()


def test_one_operator_runs_natively():
    _, results = helper.c2_native_run_op(core.CreateOperator("Sqr", ["x"], ["y"]), [X])
    assert results.y.tolist() == (X * X).tolist()


def test_a_net_becomes_a_model_with_its_weights():
    init, net = core.Net("init"), core.Net("net")
    init.GivenTensorFill([], "b", shape=[2], values=[1.0, 2.0])
    net.Relu(net.Add(["x", "b"], "y", broadcast=1, axis=0), "y")
    described = {"x": (onnx.TensorProto.FLOAT, (2, 2)), "b": (onnx.TensorProto.FLOAT, (2,))}
    model = frontend.caffe2_net_to_onnx_model(net.Proto(), init.Proto(), described)
    assert by_onnx_runtime(model, {"x": X})[0].tolist() == Y
