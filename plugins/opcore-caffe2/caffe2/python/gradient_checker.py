"""Comparing gradients with finite differences. For new code there is `opcore.testing.check_op`."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from caffe2.python import core, net_drawer, workspace
from opcore import NetError
from opcore.proto import DeviceOption, NetDef, OperatorDef

_Array: TypeAlias = NDArray[Any]


def getGradientForOp(op: OperatorDef) -> tuple[list[OperatorDef], list[Any]]:
    """The gradient operators, which read OUTPUT_grad, and the gradient of each input."""
    return core.GradientRegistry.GetGradientForOp(op, [f"{name}_grad" for name in op.output])


def _differences(loss_at: Callable[[_Array], float], x: _Array, step: float) -> _Array:
    """The central difference of the loss along each element of `x`."""
    slopes = np.zeros_like(x)
    for index in np.ndindex(x.shape):
        above, below = x.copy(), x.copy()
        above[index] += step
        below[index] -= step
        slopes[index] = (loss_at(above) - loss_at(below)) / (2 * step)
    return slopes


def _fetch_dense(gradient: Any, shape: Sequence[int]) -> _Array:
    if not isinstance(gradient, core.GradientSlice):
        return np.asarray(workspace.FetchBlob(gradient))
    rows, values = workspace.FetchBlobs([gradient.indices, gradient.values])
    dense = np.zeros(shape, values.dtype)
    np.add.at(dense, rows, values.reshape(*rows.shape, *shape[1:]))
    return dense


class GradientChecker:
    """Checks one operator. The loss is half the sum of the squares of the chosen outputs."""

    def __init__(
        self,
        stepsize: float,
        threshold: float,
        device_option: DeviceOption | None = None,
        workspace_name: str = "gradient_check",
        input_device_options: Mapping[str, DeviceOption] | None = None,
    ) -> None:
        self._stepsize, self._threshold = stepsize, threshold
        self._device_option = device_option or DeviceOption()
        self._workspace_name = workspace_name
        self._input_device_options = dict(input_device_options or {})

    def GetLossAndGrad(
        self,
        op: OperatorDef,
        grad_ops: Sequence[OperatorDef],
        inputs: Sequence[_Array],
        input_names: Sequence[str],
        input_to_check: int,
        grad_name: Any,
        outputs_with_grads: Sequence[int],
    ) -> tuple[float, _Array]:
        """Runs in the current workspace."""
        loss = self._loss(op, inputs, input_names, outputs_with_grads)
        read = {name for each in grad_ops for name in each.input}
        for index, name in enumerate(op.output):
            if index in outputs_with_grads or f"{name}_grad" in read:
                y = workspace.FetchBlob(name)
                dy = y if index in outputs_with_grads else np.zeros_like(y)
                workspace.FeedBlob(f"{name}_grad", dy, self._device_option)
        workspace.RunOperatorsOnce(grad_ops)
        return loss, _fetch_dense(grad_name, np.shape(inputs[input_to_check]))

    def CheckSimple(
        self,
        op: OperatorDef,
        inputs: Sequence[_Array],
        input_to_check: int,
        outputs_with_grads: Sequence[int],
        grad_ops: Sequence[OperatorDef] | None = None,
        input_device_options: Mapping[str, DeviceOption] | None = None,
        ensure_outputs_are_inferred: bool = False,
    ) -> tuple[bool, _Array, _Array]:
        """Whether they agree, the gradient, and its estimate. `grad_ops` must write INPUT_grad.

        The threshold is both the absolute and the relative tolerance.
        """
        op = copy.deepcopy(op)
        op.device_option.CopyFrom(self._device_option)
        name = op.input[input_to_check]
        gradient = f"{name}_grad"
        if grad_ops is None:
            grad_ops, gradients = getGradientForOp(op)
            if (gradient := gradients[input_to_check]) is None:
                raise NetError(f"{op.type} has no gradient of its input {name!r}")
        if input_device_options is not None:
            self._input_device_options = dict(input_device_options)

        def loss_at(x: _Array) -> float:
            changed = list(inputs)
            changed[input_to_check] = x
            return self._loss(op, changed, op.input, outputs_with_grads)

        with workspace.WorkspaceGuard(self._workspace_name):
            _, found = self.GetLossAndGrad(
                op, grad_ops, inputs, op.input, input_to_check, gradient, outputs_with_grads
            )
            if ensure_outputs_are_inferred:
                _check_inferred_shapes(grad_ops)
            estimate = _differences(loss_at, np.asarray(inputs[input_to_check]), self._stepsize)
        if found.shape != estimate.shape:
            raise NetError(f"{name!r} has shape {estimate.shape}, and its gradient {found.shape}")
        return np.allclose(found, estimate, self._threshold, self._threshold), found, estimate

    def _loss(
        self, op: OperatorDef, inputs: Sequence[_Array], names: Sequence[str], chosen: Iterable[int]
    ) -> float:
        for name, value in zip(names, inputs, strict=False):
            device = self._input_device_options.get(name, self._device_option)
            workspace.FeedBlob(name, value, device)
        workspace.RunOperatorOnce(op)
        outputs = workspace.FetchBlobs(op.output[index] for index in chosen)
        return sum(float(np.square(y, dtype=np.float64).sum()) for y in outputs) / 2


def _check_inferred_shapes(operators: Sequence[OperatorDef]) -> None:
    shapes, _ = workspace.InferShapesAndTypes([NetDef(op=operators)])
    for name in (name for each in operators for name in each.output if name):
        if shapes.get(name) != (actual := list(workspace.FetchBlob(name).shape)):
            raise NetError(f"{name!r} has shape {actual}, but {shapes.get(name)} is inferred")


class NetGradientChecker:
    """Checks nets, in the current workspace. The loss is the sum of the chosen outputs."""

    @staticmethod
    def Check(
        net: core.Net,
        outputs_with_grad: Sequence[Any],
        input_values: Mapping[Any, _Array],
        input_to_check: Any,
        step_size: float = 1e-4,
        threshold: float = 0.05,
        print_net: bool = True,
    ) -> tuple[float, float]:
        """Returns the mean and the largest error, or raises an AssertionError."""
        values = {str(name): value for name, value in input_values.items()}
        name = str(input_to_check)
        _, (found,) = _run_both_ways(net, [], outputs_with_grad, [name], values)

        def loss_at(x: _Array) -> float:
            _feed(values | {name: x})
            workspace.RunNetOnce(net)
            outputs = workspace.FetchBlobs(outputs_with_grad)
            return sum(float(y.sum(dtype=np.float64)) for y in outputs)

        estimate = _differences(loss_at, np.asarray(values[name]), step_size)
        what = f"the gradient of {name!r} in net {net.Name()!r}" + f"\n{net.Proto()}" * print_net
        np.testing.assert_allclose(found, estimate, threshold, threshold, err_msg=what)
        errors = np.abs(found - estimate)
        return errors.mean(), errors.max()

    @staticmethod
    def CompareNets(
        nets: Sequence[core.Net],
        outputs: Sequence[Sequence[Any]],
        outputs_with_grad_ids: Sequence[int],
        inputs_with_grads: Sequence[Any],
        input_values: Mapping[Any, _Array] | None = None,
        threshold: float = 1e-7,
        print_net_images: bool = False,
    ) -> None:
        """Raises an AssertionError unless all nets give the first one's outputs and gradients."""
        results = []
        for net, own in zip(nets, outputs, strict=True):
            if print_net_images:
                net_drawer.GetPydotGraph(net).write(f"{net.Name()}.png", format="png")
            losses = [own[index] for index in outputs_with_grad_ids]
            ys, gradients = _run_both_ways(net, own, losses, inputs_with_grads, input_values or {})
            results.append([*ys, *gradients])
        labels = [f"the output {str(name)!r}" for name in outputs[0]]
        labels += [f"the gradient of {str(name)!r}" for name in inputs_with_grads]
        for net, result in zip(nets[1:], results[1:], strict=True):
            for label, found, first in zip(labels, result, results[0], strict=True):
                what = f"{label} differs in net {net.Name()!r}"
                np.testing.assert_allclose(found, first, threshold, threshold, err_msg=what)


def _feed(values: Mapping[Any, _Array]) -> None:
    for name, value in values.items():
        workspace.FeedBlob(name, value)


def _run_both_ways(
    net: core.Net,
    outputs: Sequence[Any],
    losses: Sequence[Any],
    inputs: Sequence[Any],
    values: Mapping[Any, _Array],
) -> tuple[list[_Array], list[_Array]]:
    """The outputs, and the gradients of the inputs. The net is left as it is."""
    whole = core.Net(net.Proto())
    gradients = whole.AddGradientOperators(list(losses))
    for name in inputs:
        if str(name) not in gradients:
            raise NetError(f"the outputs of net {net.Name()!r} have no gradient of {str(name)!r}")
    _feed(values)
    workspace.RunNetOnce(whole)
    found = [_fetch_dense(gradients[x], workspace.FetchBlob(x).shape) for x in inputs]
    return workspace.FetchBlobs(outputs), found
