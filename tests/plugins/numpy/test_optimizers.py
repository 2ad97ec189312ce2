import numpy as np
import pytest
import torch

import opcore
from opcore.testing import check_op, run_op
from opcore_numpy import optimizers

PARAM, *GRADS = np.random.default_rng(0).normal(size=(4, 3, 2))
ZEROS = np.zeros_like(PARAM)
RATE = np.array([0.125])


def trained_by_torch(optimizer, **settings):
    param = torch.tensor(PARAM)
    stepper = optimizer([param], lr=RATE.item(), **settings)
    for grad in GRADS:
        param.grad = torch.tensor(grad)
        stepper.step()
    return param.numpy()


@pytest.mark.parametrize("nesterov", [False, True])
def test_momentum_follows_torch(nesterov):
    param, moment, arguments = PARAM, ZEROS, {"momentum": 0.75, "nesterov": nesterov}
    for grad in GRADS:
        alone = check_op("MomentumSGD", [grad, moment, RATE], arguments, outputs=2)
        inputs = [grad, moment, RATE, param]
        step, moment, param = check_op("MomentumSGDUpdate", inputs, arguments, outputs=3)
        np.testing.assert_array_equal(alone, [step, moment])
    np.testing.assert_allclose(param, trained_by_torch(torch.optim.SGD, **arguments))


def test_adagrad_follows_torch():
    state, arguments = [PARAM, ZEROS], {"epsilon": 0.25, "weight_decay": 0.5}
    for grad in GRADS:
        state = check_op("Adagrad", [*state, grad, -RATE], arguments, outputs=2)
    expected = trained_by_torch(torch.optim.Adagrad, eps=0.25, weight_decay=0.5)
    np.testing.assert_allclose(state[0], expected)


def test_adagrad_decays_its_sums_and_reports_rates_and_steps():
    inputs = np.array([[1.0], [10], [2], [-8]])
    results = check_op("Adagrad", list(inputs), {"decay": 0.5, "epsilon": 1.0}, outputs=4)
    assert np.ravel(results).tolist() == [-3, 9, -2, -4]


def test_adam_follows_torch():
    state, arguments = [PARAM, ZEROS, ZEROS], {"beta1": 0.5, "beta2": 0.75, "epsilon": 0.0}
    for t, grad in enumerate(GRADS):
        inputs = [*state, grad, -RATE, np.array([t])]
        *state, direction = check_op("Adam", inputs, arguments, outputs=4)
        np.testing.assert_allclose(state[0], inputs[0] - RATE * direction)
    expected = trained_by_torch(torch.optim.Adam, betas=(0.5, 0.75), eps=0)
    np.testing.assert_allclose(state[0], expected)


def test_adadelta_follows_torch():
    state, arguments = [PARAM, ZEROS, ZEROS], {"epsilon": 0.25, "decay": 0.75}
    for grad in GRADS:
        state = check_op("Adadelta", [*state, grad, -RATE], arguments, outputs=3)
    np.testing.assert_allclose(state[0], trained_by_torch(torch.optim.Adadelta, eps=0.25, rho=0.75))


def test_rms_prop_follows_torch():
    param, state, arguments = PARAM, [ZEROS, ZEROS], {"decay": 0.75, "momentum": 0.5, "epsilon": 0}
    for grad in GRADS:
        step, *state = check_op("RmsProp", [grad, *state, RATE], arguments, outputs=3)
        param = param - step
    expected = trained_by_torch(torch.optim.RMSprop, alpha=0.75, momentum=0.5, eps=0)
    np.testing.assert_allclose(param, expected)


@pytest.mark.parametrize(
    ("param", "trust", "factor"),
    [([3.0, 4], 0.5, 0.5), ([3.0, 4], 50.0, 10), ([3.0, 4], 1e-4, 0.02), ([0.0, 0], 0.5, 1)],
)
def test_lars_is_trust_over_the_ratio_of_norms_within_bounds(param, trust, factor):
    inputs = [np.array(each) for each in (param, [0, 2.0], [0.1], [trust], [10.0])]
    check_op("Lars", inputs, reference=lambda *_: np.array([float(factor)]))


@pytest.mark.parametrize(("scalars", "scale"), [([8.0], 0.25), ([1.0], 1), ([8.0, 2.0], 0.5)])
def test_clipping_scales_only_above_the_threshold(scalars, scale):
    inputs = [PARAM, *map(np.array, scalars)]
    check_op("ClipTensorByScaling", inputs, {"threshold": 2}, reference=lambda x, *_: x * scale)


def test_the_kernels_take_torch_tensors():
    inputs = [PARAM, GRADS[0], GRADS[1] ** 2, GRADS[2], RATE, np.array([3])]
    results = optimizers.adam(*map(torch.tensor, inputs))
    np.testing.assert_allclose(torch.stack(results), run_op("Adam", inputs, outputs=4))


@pytest.mark.parametrize(
    ("name", "inputs", "outputs", "message"),
    [
        ("Adagrad", [PARAM, ZEROS, PARAM[0], RATE], 2, "gradient must have 6 values, not 2"),
        ("Adagrad", [PARAM, ZEROS, PARAM, PARAM], 2, "learning rate must be one value"),
        ("MomentumSGD", [PARAM, np.float32(PARAM), RATE], 2, "cannot mix"),
        ("MomentumSGDUpdate", [PARAM, ZEROS, RATE, PARAM[0]], 3, "must have 2 values"),
        ("Adam", [PARAM, ZEROS, ZEROS, PARAM, RATE, np.array([-1])], 3, "must not be negative"),
    ],
)
def test_bad_input_is_refused(name, inputs, outputs, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_op(name, inputs, outputs=outputs)
