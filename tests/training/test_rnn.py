"""Recurrent layers: their values, gradients and names, and their way into a predictor."""

from functools import partial

import numpy as np
import pytest

import opcore
from harness import NET_TYPES
from opcore.storage import save_predictor
from opcore.training import ExtractPredictorNet, ModelHelper, rnn

STEPS, BATCH, SIZE = 3, 2, 2
LENGTHS = np.int32([3, 2])
LAYERS = {
    "lstm": partial(rnn.LSTM, forget_bias=1.0),
    "dropping": partial(rnn.LSTM, drop_states=True),
    "recomputing": partial(rnn.LSTM, memory_optimization=True),
    "unrolled": partial(rnn.LSTM, static_rnn_unroll_size=STEPS),
    "normalised": rnn.LayerNormLSTM,
    "multiplicative": partial(rnn.LayerNormMILSTM, memory_optimization=True),
    "gru": partial(rnn.GRU, memory_optimization=True),
    "linear gru": partial(rnn.GRU, linear_before_reset=True),
    "basic": partial(rnn.BasicRNN, activation="tanh"),
}


def prepared(model, states=(), dtype="float64"):
    """A workspace with random parameters, states and input."""
    workspace, rng = opcore.Workspace(), np.random.default_rng(0)
    workspace.feed_blob("lengths", LENGTHS)
    workspace.run(model.param_init_net)
    shapes = {str(p): workspace.fetch_blob(p).shape for p in model.params}
    shapes |= {"x": (STEPS, BATCH, SIZE)} | dict.fromkeys(states, (1, BATCH, SIZE))
    for name, shape in shapes.items():
        workspace.feed_blob(name, rng.normal(0, 0.7, shape).astype(dtype))
    return workspace


def add_loss(model, outputs):
    return model.net.Sum([model.net.SumElements(model.net.Sin(each)) for each in outputs], "loss")


def assert_gradients_match_differences(model, workspace, gradients, blobs):
    net, rng = workspace.create_net(model.net), np.random.default_rng(1)
    net.run()
    for name, gradient in [(name, workspace.fetch_blob(gradients[name])) for name in blobs]:
        value, losses = workspace.fetch_blob(name), []
        assert gradient.shape == value.shape
        direction = rng.normal(size=value.shape)
        for step in (1e-3, -1e-3):
            workspace.feed_blob(name, (value + step * direction).astype(value.dtype))
            net.run()
            losses.append(workspace.fetch_blob("loss").item())
        workspace.feed_blob(name, value)
        slope = (losses[0] - losses[1]) / 2e-3
        assert (gradient * direction).sum() == pytest.approx(slope, rel=5e-3, abs=5e-3), name


@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize("kind", LAYERS)
def test_gradients_match_finite_differences(kind, layers):
    per_layer = 1 if "gru" in kind or kind == "basic" else 2
    model, states = ModelHelper(), [f"state{i}" for i in range(per_layer * layers)]
    outputs = LAYERS[kind](
        model, "x", "lengths", states, SIZE, [SIZE] * layers, "layer", range(2 * per_layer)
    )
    gradients = model.AddGradientOperators([add_loss(model, outputs)])
    workspace = prepared(model, states, "float32")
    assert_gradients_match_differences(model, workspace, gradients, ["x", *states, *model.params])


def test_learned_and_shared_initial_states_get_gradients():
    model = ModelHelper()
    first = rnn.LSTM(model, "x", None, None, SIZE, SIZE, "first")[0]
    second = rnn.LSTM(model, first, None, ["both", "both"], SIZE, SIZE, "second")[0]
    gradients = model.AddGradientOperators([add_loss(model, [second])])
    blobs = ["both", "first/initial_hidden_state", "first/initial_cell_state"]
    assert_gradients_match_differences(
        model, prepared(model, ["both"], "float32"), gradients, blobs
    )


def test_a_table_that_a_step_gathers_from_gets_a_dense_gradient():
    model, step = ModelHelper(), opcore.Net("step")
    row = step.Mul([step.Gather(["table", "timestep"], "chosen"), "row"], "scaled")
    step.Tanh(step.Add([row, "before"]), "after")
    outputs = rnn.recurrent_net(
        model.net, step, [("row", "x")], [("before", "initial")], {"before": "after"}
    )
    gradients = model.AddGradientOperators([add_loss(model, outputs[:1])])
    workspace = prepared(model, ["initial"], "float32")
    workspace.feed_blob("table", workspace.fetch_blob("x") + 1)
    assert_gradients_match_differences(model, workspace, gradients, ["table", "x", "initial"])


@pytest.mark.parametrize("options", [{}, {"forward_only": True}, {"static_rnn_unroll_size": STEPS}])
def test_an_lstm_computes_its_formula_from_parameters_with_caffe2s_names(options):
    model = ModelHelper()
    outputs = rnn.LSTM(model, "x", "lengths", ["h", "c"], SIZE, SIZE, "L", **options)
    workspace = prepared(model, ["h", "c"])
    workspace.run(model.net)
    get = workspace.fetch_blob
    hidden, cell = get("h")[0], get("c")[0]
    for t, row in enumerate(get("x")):
        gates = row @ get("L/i2h_w").T + hidden @ get("L/gates_t_w").T
        gates += get("L/i2h_b") + get("L/gates_t_b")
        i, f, o, _ = np.split(1 / (1 + np.exp(-gates)), 4, axis=1)
        running = (t < LENGTHS)[:, None]
        cell = np.where(running, f * cell + i * np.tanh(gates[:, -SIZE:]), cell)
        hidden = np.where(running, o * np.tanh(cell), hidden)
        np.testing.assert_allclose(get(outputs[0])[t], hidden)
    np.testing.assert_allclose(get(outputs[3])[0], cell)


def test_stacked_layers_have_caffe2s_names():
    model = ModelHelper()
    with opcore.NameScope("N"):
        outputs = rnn.GRU(model, "x", None, ["a", "b"], SIZE, [SIZE, SIZE], "G")
    assert outputs == ("N/G/layer_1/hidden_t_all", "N/G/layer_1/hidden_t_last")
    assert {"N/G/i2h_w", "N/G/layer_0/reset_gate_t_b", "N/G/layer_1/i2h_w"} < set(model.params)
    assert [n for n in model.net.external_inputs if n not in model.params] == ["N/x", "N/a", "N/b"]


def test_single_steps_of_a_residual_stack_give_what_its_loop_gives():
    def stack():
        cells = [rnn.GRUCell(SIZE, SIZE, 0, False) for _ in range(3)]
        dropping = [rnn.DropoutCell(cell, 0.5, is_test=True) for cell in cells]
        return rnn.MultiRNNCell(dropping, residual_output_layers=[1, 2], name="stack")

    model, states = ModelHelper(), ["a", "b", "c"]
    whole, parts = stack().apply_over_sequence(model, "x", None, states)
    row = model.net.Slice("x", "row", starts=[0, 0, 0], ends=[1, -1, -1])
    first, _ = stack().apply(model, row, None, states, "time")
    workspace = prepared(model, states)
    workspace.feed_blob("time", np.int32([0]))
    workspace.run(model.net)
    get = workspace.fetch_blob
    np.testing.assert_allclose(get(whole), sum(map(get, parts[::2])))
    np.testing.assert_allclose(get(first), get(whole)[:1])


def test_every_net_type_gives_the_same_bits_on_every_run():
    model = ModelHelper()
    outputs = rnn.LSTM(model, "x", "lengths", None, SIZE, [3, 4], "L")
    gradients = model.AddGradientOperators([add_loss(model, outputs[:1])])
    results = set()
    for net_type in NET_TYPES:
        workspace = prepared(model, dtype="float32")
        model.Proto().external_output[:] = [str(gradients[p]) for p in model.params]
        net = workspace.create_net(model.net, type=net_type)
        for _ in range(2):
            net.run()
            results.add(
                b"".join(workspace.fetch_blob(n).tobytes() for n in model.Proto().external_output)
            )
    assert len(results) == 1


def test_a_predictor_and_a_renamed_copy_compute_what_the_net_does(tmp_path):
    model = ModelHelper()
    output = rnn.LSTM(model, "x", "lengths", None, SIZE, [3, 4], "L")[0]
    workspace = prepared(model, dtype="float32")
    workspace.run(model.net)
    expected = workspace.fetch_blob(output)
    save_predictor(tmp_path / "lstm", model.net, workspace, ["x", "lengths"], [output])
    results = opcore.load(tmp_path / "lstm")(x=workspace.fetch_blob("x"), lengths=LENGTHS)
    np.testing.assert_allclose(results[str(output)], expected, atol=1e-6)

    names = {name: f"copy/{name}" for name in workspace.blobs}
    for old, new in names.items():
        workspace.rename_blob(old, new)
    workspace.remove_blob(names[str(output)])
    workspace.run(model.net.Clone("copy", names))
    np.testing.assert_array_equal(workspace.fetch_blob(names[str(output)]), expected)


def test_a_gradient_that_is_lost_is_warned_of():
    model = ModelHelper()
    outputs = rnn.LSTM(model, "x", None, None, SIZE, SIZE, "L")
    with pytest.warns(opcore.OpcoreWarning, match=r"hidden_state_last.*lacks \[1\]"):
        model.AddGradientOperators([add_loss(model, outputs[:2])])


def test_a_forward_only_layer_refuses_a_gradient():
    model = ModelHelper()
    outputs = rnn.LSTM(model, "x", None, None, SIZE, SIZE, forward_only=True)
    with pytest.raises(opcore.NetError, match="forward_only"):
        model.AddGradientOperators([add_loss(model, outputs[:1])])


@pytest.mark.parametrize(
    ("layer", "states", "options", "message"),
    [
        (rnn.GRU, None, {}, "needs initial_states"),
        (rnn.LSTM, ["h"], {}, "1 initial ones"),
        (rnn.BasicRNN, ["h"], {}, "activation='tanh' or 'relu'"),
        (rnn.LSTM, None, {"outputs_with_grads": [4]}, "among 4 outputs"),
        (rnn.LSTM, None, {"static_rnn_unroll_size": 2}, "unrolled cell needs initial_states"),
    ],
)
def test_a_layer_names_what_is_wrong_with_its_arguments(layer, states, options, message):
    with pytest.raises(opcore.NetError, match=message):
        layer(ModelHelper(), "x", None, states, SIZE, SIZE, **options)


def test_an_extracted_predictor_has_no_backward_step():
    model = ModelHelper()
    y, *_ = rnn.LSTM(model, "x", "lengths", None, SIZE, SIZE, "lstm")
    predictor, _ = ExtractPredictorNet(model.net.Proto(), ["x", "lengths"], [y])

    def backward_steps(net):
        return [a.n.op for op in net.Proto().op for a in op.arg if a.name == "backward_step_net"]

    assert any(backward_steps(model.net))
    assert not any(backward_steps(predictor))


def test_a_layer_that_is_fed_from_a_queue_has_gradients():
    opcore.GlobalInit(["program", "--caffe2_rnn_executor=1"])
    model = ModelHelper()
    y, *_ = rnn.LSTM(model, model.DequeueBlobs("queue", "x"), "lengths", None, SIZE, SIZE, "lstm")
    gradients = model.AddGradientOperators([add_loss(model, [y])])
    assert set(model.params) <= gradients.keys()
