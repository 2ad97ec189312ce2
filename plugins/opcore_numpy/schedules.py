"""Counting iterations, and the learning rate at each."""

import inspect
import math
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

import opcore
from opcore.proto import OperatorDef
from opcore_numpy._policies import AFTER_WARMUP, POLICIES
from opcore_numpy._rows import only_value
from opcore_numpy.kit import Arguments, Array, Types, kernel, namespace, require_dtype

_Schedule = Callable[[int], float]
_POSITIVE = ("stepsize", "period")


def _advance(iteration: Array) -> Array:
    require_dtype(("int64",), iteration)
    count = only_value("the iteration", iteration)
    if not 0 <= count < 2**63 - 1:
        raise opcore.OperatorError(f"the iteration is {count}; it must be from 0 to 2**63 - 2")
    iteration += 1
    return iteration


def _reads_its_output(definition: OperatorDef) -> bool:
    return not definition.input


def _counter_type(inputs: Types, arguments: Arguments) -> Types:
    return inputs[-1:] or [None]


@kernel(
    "Iter",
    updates={0: 0},
    pure=False,
    reaches_workspace=_reads_its_output,
    portable=True,
    host_inputs=(0,),
    host_outputs=True,
    shape=_counter_type,
    gradient=opcore.no_gradient,
)
def iterate(iteration: Array | None = None, *, ctx: opcore.Context) -> Array:
    """Add 1 to an int64 counter. With no input, the output is the counter and starts from 0."""
    if iteration is None:
        blob = ctx.workspace.blobs[ctx.definition.output[0]]
        iteration = np.zeros(1, np.int64) if blob.is_empty else blob.fetch()
    return _advance(iteration)


@kernel(
    "AtomicIter",
    updates={1: 0},
    pure=False,
    blocks=True,
    portable=True,
    host_inputs=(1,),
    host_outputs=True,
    shape=_counter_type,
    gradient=opcore.no_gradient,
)
def atomic_iterate(mutex: AbstractContextManager[Any], iteration: Array) -> Array:
    """Add 1 to an int64 counter while holding a mutex."""
    if not isinstance(mutex, AbstractContextManager):
        raise opcore.OperatorError("the first input must be a mutex, made by CreateMutex")
    with mutex:
        return _advance(iteration)


@kernel(
    "LearningRate", portable=True, host_inputs=True, thread_safe=True, gradient=opcore.no_gradient
)
class LearningRate:
    """The learning rate at an iteration: base_lr times the factor of a policy.

    The policies, with their arguments:

    - fixed
    - step (stepsize, gamma), exp (gamma), inv (gamma, power), poly (max_iter, power)
    - alter (active_period, inactive_period, active_first)
    - gate (num_iter, multiplier_1, multiplier_2)
    - slope (num_iter_1, multiplier_1, num_iter_2, multiplier_2)
    - hill (num_iter, start_multiplier, gamma, power, end_multiplier)
    - constantWarmup (num_iter, multiplier), linearWarmup (num_iter, start_multiplier)
    - pieceWarmup (n1, n2, m1, m2, m3)
    - constantThenLinearWarmup (start_warmup_multiplier, constant_warmup_num_iter,
      linear_warmup_num_iter)
    - cyclical (stepsize, max_lr, decay), cosine (period, min_lr, max_lr, t_mult, lr_shrink)
    - compositeCyclical: constantThenLinearWarmup, then cyclical (cyclical_step_size,
      cyclical_max_lr, cyclical_decay)
    - compositeCosine: constantThenLinearWarmup, then cosine (cosine_period and so on)
    - composite: policy N lasts sub_policy_num_iters[N] iterations, the last one for ever
      (sub_policy_N_policy, sub_policy_N_lr_scale, sub_policy_N_gamma and so on)
    """

    def __init__(
        self,
        *,
        base_lr: float,
        policy: str,
        sub_policy_num_iters: Sequence[int] = (),
        **settings: Any,
    ) -> None:
        self._base_lr = base_lr
        if policy == "composite":
            self._schedule = _composite(sub_policy_num_iters, base_lr, settings)
        else:
            self._schedule = _schedule(policy, base_lr, settings, "")

    def __call__(self, iteration: Array) -> Array:
        require_dtype(("int64",), iteration)
        if not math.prod(iteration.shape):
            raise opcore.OperatorError("the iteration is empty")
        rate = self._base_lr * self._schedule(int(iteration.reshape(-1)[0]))
        xp = namespace(iteration)
        return xp.asarray(float(np.float32(rate)), dtype=xp.float32, device=iteration.device)


def _composite(durations: Sequence[int], base_lr: float, settings: Mapping[str, Any]) -> _Schedule:
    if not durations or min(durations) <= 0:
        raise opcore.NetError("sub_policy_num_iters must list a positive count for each policy")
    stages = []
    for prefix in (f"sub_policy_{index}_" for index in range(len(durations))):
        policy = settings.get(f"{prefix}policy")
        if not isinstance(policy, bytes) or policy == b"composite":
            raise opcore.NetError(f"{prefix}policy must name a policy other than 'composite'")
        scale = _setting(settings, f"{prefix}lr_scale", float, 1.0)
        stages.append(
            (scale, _schedule(policy.decode(errors="replace"), base_lr, settings, prefix))
        )
    last_iterations = list(accumulate(durations[:-1]))

    def schedule(t: int) -> float:
        scale, stage = stages[bisect_left(last_iterations, t)]
        return float(scale * stage(t))

    return schedule


def _schedule(policy: str, base_lr: float, settings: Mapping[str, Any], prefix: str) -> _Schedule:
    def bind(name: str, names: Mapping[str, str], defaults: Mapping[str, float]) -> partial[float]:
        bound: dict[str, Any] = {}
        for key, parameter in list(inspect.signature(POLICIES[name]).parameters.items())[1:]:
            if key == "base_lr":
                bound[key] = np.float64(base_lr)
                continue
            argument = prefix + names.get(key, key)
            default = defaults.get(key, parameter.default)
            bound[key] = _setting(settings, argument, parameter.annotation, default)
            if key in _POSITIVE and bound[key] <= 0:
                raise opcore.NetError(f"the argument {argument!r} must be positive")
        periods = [value for key, value in bound.items() if key.endswith("active_period")]
        if periods and (min(periods) < 0 or not sum(periods)):
            raise opcore.NetError("the periods of 'alter' must not be negative, nor both 0")
        return partial(POLICIES[name], **bound)

    if policy in POLICIES:
        return bind(policy, {}, {})
    if policy not in AFTER_WARMUP:
        known = ", ".join(sorted([*POLICIES, *AFTER_WARMUP, "composite"]))
        raise opcore.NetError(f"there is no policy {policy!r}; there are {known}")
    warmup, main = bind("constantThenLinearWarmup", {}, {}), bind(*AFTER_WARMUP[policy])
    end = warmup.keywords["constant_warmup_num_iter"] + warmup.keywords["linear_warmup_num_iter"]
    return lambda t: warmup(t) if t < end else main(t - end)


def _setting(settings: Mapping[str, Any], name: str, kind: type, default: Any) -> Any:
    value = settings.get(name, default)
    if value is inspect.Parameter.empty:
        raise opcore.NetError(f"this policy needs the argument {name!r} ({kind.__name__})")
    if not isinstance(value, (int, float) if kind is float else int):
        raise opcore.NetError(f"argument {name!r} must be {kind.__name__}, not {value!r}")
    return np.float64(value) if kind is float else value
