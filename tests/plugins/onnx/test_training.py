"""The losses and the optimisers, against torch's."""

import numpy as np
import pytest
import torch

import opcore
from onnx_models import assert_alike, run_node
from opcore.testing import check_op

TRAINING = "ai.onnx.preview.training"
SCORES = np.random.default_rng(0).normal(size=(3, 4, 2))
LABELS = np.array([[0, -100], [3, 2], [2, 1]])
WEIGHTS = np.array([0.5, 2, 1, 3])
LOSSES = {
    "NegativeLogLikelihoodLoss": torch.nn.functional.nll_loss,
    "SoftmaxCrossEntropyLoss": torch.nn.functional.cross_entropy,
}
each_loss = pytest.mark.parametrize("kind", LOSSES)


@each_loss
@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
def test_losses_agree_with_torch(kind, reduction):
    special = SCORES.copy()
    special[0, :, 1], special[1, 0, 0], special[2, 1, 1] = np.nan, np.inf, -np.inf
    for inputs in (
        [SCORES, LABELS, WEIGHTS],
        [special, LABELS],
        [np.full((1, 3), -np.inf), np.array([1])],
        [np.full((1, 1), np.nan), np.array([0])],
        [SCORES[..., 0], np.full(3, -100)],
        [SCORES[:0, :, 0], LABELS[:0, 0]],
    ):
        options = {"reduction": reduction, "ignore_index": -100}
        wanted = LOSSES[kind](*map(torch.tensor, inputs), **options).numpy()
        assert_alike(run_node(kind, inputs, opset=12, **options), [wanted], 1e-12, 0)


@each_loss
def test_halves_are_summed_in_float32(kind):
    inputs = [np.full((70000, 2), -np.log(2), "float16"), np.zeros(70000, "int32")]
    assert_alike(run_node(kind, inputs), [np.array(np.log(2), "float16")])


@each_loss
def test_the_traits_of_losses_are_true(kind):
    check_op(kind, [SCORES, LABELS, WEIGHTS], {"ignore_index": -100}, domain="ai.onnx")


@each_loss
@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([SCORES, LABELS], "label -100 is out of range for 4 classes"),
        ([SCORES, LABELS[:2]], r"the labels must have shape \[3, 2\]"),
        ([SCORES, LABELS, WEIGHTS[:3]], r"the weights must have shape \[4\]"),
    ],
)
def test_bad_labels_and_weights_are_refused(kind, inputs, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_node(kind, inputs)


@pytest.mark.parametrize(
    ("kind", "states", "first_step", "arguments", "theirs", "options"),
    [
        ("Adagrad", 1, 0, {"decay_factor": 0.5}, "Adagrad", {"lr_decay": 0.5, "eps": 1e-6}),
        (
            "Adam",
            2,
            1,
            {"alpha": 0.75, "beta": 0.875, "epsilon": 0.0},
            "Adam",
            {"betas": (0.75, 0.875), "eps": 0},
        ),
        (
            "Momentum",
            1,
            0,
            {"alpha": 0.5, "beta": 0.75, "mode": "standard"},
            "SGD",
            {"momentum": 0.5, "dampening": 0.25},
        ),
        (
            "Momentum",
            1,
            0,
            {"alpha": 0.5, "beta": 1.0, "mode": "nesterov"},
            "SGD",
            {"momentum": 0.5, "nesterov": True},
        ),
    ],
)
def test_optimisers_follow_those_of_torch(kind, states, first_step, arguments, theirs, options):
    values = [SCORES, WEIGHTS]
    parameters = [torch.tensor(each) for each in values]
    optimiser = getattr(torch.optim, theirs)(parameters, lr=0.1, weight_decay=0.25, **options)
    values += [np.zeros_like(each) for each in values] * states
    for step in range(first_step, first_step + 3):
        for each in parameters:
            each.grad = each.sin()
        optimiser.step()
        inputs = [np.array(0.1), np.array(step), *values[:2], *map(np.sin, values[:2]), *values[2:]]
        given = {"norm_coefficient": 0.25, **arguments}
        values = check_op(kind, inputs, given, outputs=len(values), domain=TRAINING)
        assert_alike(values[:2], [each.numpy() for each in parameters], 1e-10, 0)


def test_an_optimiser_refuses_a_missing_state():
    with pytest.raises(opcore.OperatorError, match="4 tensors for each parameter"):
        run_node("Adam", [np.array(0.1), np.array(1), *[WEIGHTS] * 3], domain=TRAINING, opset=1)
