"""RNN, GRU and LSTM."""

import numpy as np
import pytest

import opcore
from onnx_models import assert_alike, assert_node_agrees, run_node
from opcore.testing import check_op

# The numbers of gates, of activations and of outputs.
CELLS = {"RNN": (1, 1, 2), "GRU": (3, 2, 2), "LSTM": (4, 3, 3)}
TIMES, BATCH, DEPTH, HIDDEN = 4, 3, 2, 5
each_cell = pytest.mark.parametrize("kind", CELLS)


def all_inputs(kind, directions=1, times=TIMES, lengths=(4, 1, 2)):
    rng, width = np.random.default_rng(0), CELLS[kind][0] * HIDDEN
    state = (directions, BATCH, HIDDEN)
    shapes = [(times, BATCH, DEPTH), (directions, width, DEPTH), (directions, width, HIDDEN)]
    shapes += [(directions, 2 * width), state]
    shapes += [state, (directions, 3 * HIDDEN)] if kind == "LSTM" else []
    inputs = [rng.normal(0, 0.5, shape).astype("f") for shape in shapes]
    return [*inputs[:4], lengths and np.array(lengths, "int32"), *inputs[4:]]


def assert_layer_agrees(kind, inputs, **options):
    outputs = CELLS[kind][2]
    assert_node_agrees(kind, inputs, outputs=outputs, hidden_size=HIDDEN, atol=1e-5, **options)


@each_cell
@pytest.mark.parametrize("seed", range(20))
def test_random_layers_agree_with_onnx_runtime(kind, seed):
    rng = np.random.default_rng(seed)
    direction = ["forward", "reverse", "bidirectional"][seed % 3]
    inputs = all_inputs(
        kind, 1 + (seed % 3 == 2), lengths=[(4, 1, 2), (0, 3, 2), (4, 4, 4)][seed // 7]
    )
    inputs[3:] = [each if rng.random() < 0.7 else None for each in inputs[3:]]
    options = {"clip": 0.4} if rng.random() < 0.4 else {}
    if flag := {"GRU": "linear_before_reset", "LSTM": "input_forget"}.get(kind):
        options[flag] = int(rng.integers(2))
    assert_layer_agrees(kind, inputs, opset=[7, 14][seed % 2], direction=direction, **options)


@pytest.mark.parametrize(
    ("kind", "names", "alphas", "betas"),
    [
        ("RNN", ["Relu", "Softsign"], [], []),
        ("RNN", ["ScaledTanh", "Affine"], [0.9, 0.5], [0.7, 0.1]),
        ("GRU", ["HardSigmoid", "Tanh", "Sigmoid", "LeakyRelu"], [0.3, 0.2], [0.4]),
        ("GRU", ["HardSigmoid", "Elu", "HardSigmoid", "LeakyRelu"], [], []),
        (
            "LSTM",
            ["Sigmoid", "Softplus", "Elu", "Sigmoid", "ThresholdedRelu", "Tanh"],
            [0.5, 0.1],
            [],
        ),
    ],
)
def test_activations_take_their_parameters_in_turn(kind, names, alphas, betas):
    given = {"activations": names, "activation_alpha": alphas, "activation_beta": betas}
    options = {name: values for name, values in given.items() if values}
    assert_layer_agrees(kind, all_inputs(kind, 2), direction="bidirectional", **options)


@each_cell
def test_the_batch_may_come_first(kind):
    inputs, options = all_inputs(kind, 2), {"direction": "bidirectional", "outputs": CELLS[kind][2]}
    y, *states = run_node(kind, inputs, **options)
    swapped = [x.swapaxes(0, 1) if n in (0, 5, 6) else x for n, x in enumerate(inputs)]
    wanted = [y.transpose(2, 0, 1, 3), *(each.swapaxes(0, 1) for each in states)]
    assert_alike(run_node(kind, swapped, layout=1, **options), wanted)


@each_cell
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64"])
def test_other_floats_keep_their_type(kind, dtype):
    inputs = all_inputs(kind)
    wanted = [each.astype(dtype) for each in run_node(kind, inputs, outputs=2)]
    inputs = [x.astype(dtype) if x.dtype == "f" else x for x in inputs]
    assert_alike(run_node(kind, inputs, outputs=2), wanted, atol=0.02)


@each_cell
def test_with_no_time_the_state_stays(kind):
    inputs = all_inputs(kind, times=0, lengths=None)
    assert_alike(
        run_node(kind, inputs, outputs=2), [np.zeros((0, 1, BATCH, HIDDEN), "f"), inputs[5]]
    )


@each_cell
def test_traits_are_true(kind):
    arguments = {"direction": "bidirectional", "clip": 1.0}
    check_op(kind, all_inputs(kind, 2), arguments, outputs=CELLS[kind][2], domain="ai.onnx")


@pytest.mark.parametrize(
    ("lengths", "options", "message"),
    [
        ((5, 1, 1), {}, "each length must be from 0 to 4"),
        ((1, 1), {}, r"the lengths must have shape \[3\]"),
        (None, {"direction": "bidirectional"}, r"weights must have shape \[2, 20, 2\]"),
        (None, {"hidden_size": 4}, r"weights must have shape \[1, 16, 2\]"),
        (None, {"activations": ["Tanh"]}, "needs 3 activations, not 1"),
        (None, {"activations": ["Tanh", "Tanh", "Gelu"]}, "'Gelu' is not an activation"),
        (None, {"clip": -1.0}, "clip must be positive"),
    ],
)
def test_bad_input_is_refused(lengths, options, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_node("LSTM", all_inputs("LSTM", lengths=lengths), **options)
