"""What caffe2's modules for recurrent nets add to opcore's builders."""

import numpy as np
import pytest

from caffe2.python import model_helper, recurrent, rnn_cell, workspace


@pytest.fixture
def model():
    workspace.ResetWorkspace()
    workspace.FeedBlob("x", np.arange(6, dtype="float32").reshape(3, 1, 2))
    yield model_helper.ModelHelper()
    workspace.ResetWorkspace()


def test_parameters_are_set_gate_by_gate(model):
    *_, blobs = rnn_cell.LSTM(model, "x", None, None, 2, 2, "L", return_params=True)
    workspace.RunNetOnce(model.param_init_net)
    values = {}
    for number, gate in enumerate(["input_gate", "forget_gate", "output_gate", "cell"]):
        values |= {f"{gate}_w": np.full((2, 2), number), f"{gate}_b": np.full(2, -number)}
    rnn_cell.InitFromLSTMParams(blobs, {"input": values, "recurrent": values})
    rows = np.repeat([0, 1, 2, 3], 2)
    np.testing.assert_array_equal(workspace.FetchBlob("L/gates_t_w"), np.stack([rows, rows], 1))
    np.testing.assert_array_equal(workspace.FetchBlob("L/i2h_b"), -rows)


def test_the_blobs_of_each_step_can_be_retrieved(model):
    hidden = rnn_cell.LSTM(model, "x", None, None, 2, 2, "L")[0]
    recurrent.set_rnn_executor_config(model.Proto().op[-1], num_threads=2)
    workspace.RunNetOnce(model.param_init_net)
    workspace.RunNetOnce(model.net)
    assert b"kept_L/gates_t2" in recurrent.retrieve_step_blobs(model.net, "kept")
    steps = [workspace.FetchBlob(f"kept_L/hidden_state{t}") for t in range(3)]
    np.testing.assert_array_equal(np.concatenate(steps), workspace.FetchBlob(hidden))


def test_each_layered_loop_starts_from_the_last_states_below_it(model):
    outputs = rnn_cell.layered_LSTM(model, "x", None, None, 2, [3, 3], "L")
    assert outputs[0] == "L_layer_1/hidden_state_all"
    assert model.Proto().op[-1].input[1:3] == ["L/hidden_state_last", "L/cell_state_last"]


def test_what_is_not_provided_is_refused_by_name():
    with pytest.raises(AttributeError, match="cudnn_LSTM is Caffe2's"):
        rnn_cell.cudnn_LSTM()
