"""Comparing an operator's gradient with central differences."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opcore.proto import OperatorDef
from opcore.registry._gradient import Backward, GradientSlice
from opcore.runtime._workspace import Workspace

# The step and the tolerance, by the size of the input's floats.
_SETTINGS = {2: (1e-1, 1e-1), 4: (1e-2, 1e-2), 8: (1e-6, 1e-5)}
_MOST_ELEMENTS = 64


def check_gradient(
    forward: OperatorDef,
    new_workspace: Callable[[], Workspace],
    index: int,
    outputs: Sequence[int],
    step: float | None,
    tolerance: float | None,
) -> None:
    """The loss is a random weighted sum of the outputs. A large input is sampled."""
    rng = np.random.default_rng(0)
    workspace = new_workspace()
    x = workspace.fetch_blob(forward.input[index])
    workspace.run(forward)
    results = {forward.output[o]: workspace.fetch_blob(forward.output[o]) for o in outputs}
    weights = {name: rng.uniform(0.5, 1.5, y.shape).astype(y.dtype) for name, y in results.items()}
    computed = _gradient(forward, workspace, index, weights, x)
    if x.dtype.kind != "f":
        raise ValueError(f"{forward.type}'s input {index} has no gradient, as it holds no floats")
    step = step or _SETTINGS[x.itemsize][0]
    tolerance = tolerance or _SETTINGS[x.itemsize][1]

    def loss(position: int, change: float) -> float:
        moved, trial = x.copy(), new_workspace()
        moved.flat[position] += change
        trial.feed_blob(forward.input[index], moved, forward.device_option)
        trial.run(forward)
        return sum(np.sum(trial.fetch_blob(name) * w.astype(float)) for name, w in weights.items())

    positions = np.sort(rng.permutation(x.size)[:_MOST_ELEMENTS])
    estimate = np.array([(loss(p, step) - loss(p, -step)) / (2 * step) for p in positions])
    if not np.isfinite(estimate).all():
        raise AssertionError(f"{forward.type}'s output has no finite differences at this input")
    np.testing.assert_allclose(
        computed.ravel()[positions],
        estimate,
        rtol=tolerance,
        atol=tolerance * max(np.abs(estimate).max(initial=0), 1e-2),
        err_msg=f"{forward.type}'s gradient of input {index} differs from finite differences",
    )


def _gradient(
    forward: OperatorDef, workspace: Workspace, index: int, weights: dict[str, Any], x: Any
) -> Any:
    rule = workspace.registry.gradient(forward.type, domain=forward.domain)
    if rule is None:
        raise AssertionError(f"{forward.type} has no gradient")
    backward = Backward(forward, [f"{y}_grad" if y in weights else None for y in forward.output])
    rule(backward)
    for name, weight in weights.items():
        workspace.feed_blob(f"{name}_grad", weight, forward.device_option)
    workspace.run(backward.operators)
    found = backward.input_gradients[index]
    if found is None:
        raise AssertionError(f"{forward.type} gives its input {index} no gradient")
    if isinstance(found, GradientSlice):
        dense = np.zeros_like(x)
        np.add.at(dense, workspace.fetch_blob(found.indices), workspace.fetch_blob(found.values))
        return dense
    dense = workspace.fetch_blob(found)
    if dense.shape != x.shape:
        raise AssertionError(f"{forward.type}'s gradient has shape {dense.shape}, not {x.shape}")
    return dense
