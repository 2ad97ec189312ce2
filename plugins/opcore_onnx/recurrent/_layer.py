"""What recurrent layers share: checking their inputs, and running a cell along sequences."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeAlias, TypedDict

import opcore
from opcore_numpy.kit import Array, namespace, require_shape
from opcore_onnx._common import integers, narrowed, require_floats, widened
from opcore_onnx._products import multiplied
from opcore_onnx.recurrent._activations import Activation, activations

# From a time and the states before it to those after it. The first state is also the output.
Step: TypeAlias = Callable[..., tuple[Array, ...]]


class Options(TypedDict, total=False):
    activation_alpha: Sequence[float]
    activation_beta: Sequence[float]
    activations: Sequence[str]
    clip: float
    direction: Literal["forward", "reverse", "bidirectional"]
    hidden_size: int
    layout: bool


class Direction(NamedTuple):
    """What a cell needs for one pass along the sequences. Gates lie along the last axes."""

    number: int
    # The input's share of every gate at every time, with its bias. The cell may change it.
    inputs: Array
    weights: Array
    bias: Array
    activations: list[Activation]
    clip: Activation


class Cell(NamedTuple):
    gates: int
    default_activations: tuple[str, ...]
    prepare: Callable[[Direction], Step]


def count_directions(options: Options) -> int:
    return 2 if options.get("direction") == "bidirectional" else 1


def run_layer(
    cell: Cell,
    x: Array,
    w: Array,
    r: Array,
    b: Array | None,
    lengths: Array | None,
    initial: Sequence[Array | None],
    options: Options,
) -> tuple[Array, ...]:
    """The output at every time, and then each final state."""
    require_floats(x, w, r, b, *initial)
    if x.ndim != 3 or r.ndim != 3:
        raise opcore.OperatorError("the input and the weights must have 3 dimensions")
    xp, is_batch_first = namespace(x), options.get("layout", False)

    def laid_out(y: Array) -> Array:
        return xp.permute_dims(y, (1, 0, 2)) if is_batch_first else y

    sequences = widened(laid_out(x))
    times, batch, depth = sequences.shape
    directions, hidden = count_directions(options), options.get("hidden_size", r.shape[2])
    width = cell.gates * hidden
    require_shape("the input's weights", w, (directions, width, depth))
    require_shape("the recurrent weights", r, (directions, width, hidden))

    def or_zeros(what: str, given: Array | None, *shape: int) -> Array:
        if given is None:
            return xp.zeros(shape, dtype=sequences.dtype, device=x.device)
        require_shape(what, given, shape)
        return widened(given)

    b = or_zeros("the bias", b, directions, 2 * width)
    leading = (batch, directions) if is_batch_first else (directions, batch)
    starts = [laid_out(or_zeros("an initial state", each, *leading, hidden)) for each in initial]
    is_running = _running(lengths, sequences)
    functions, limit = _activations(x, cell, options), options.get("clip")
    if limit is not None and not limit > 0:
        raise opcore.OperatorError(f"clip must be positive, and is {limit}")

    def clip(gates: Array) -> Array:
        return gates if limit is None else xp.clip(gates, -limit, limit)

    y, finals = or_zeros("", None, times, directions, batch, hidden), []
    for n in range(directions):
        inputs = multiplied(sequences, widened(w[n]).T)
        inputs += b[n, :width]
        step = cell.prepare(Direction(n, inputs, widened(r[n]).T, b[n, width:], functions[n], clip))
        is_reversed = n == 1 or options.get("direction") == "reverse"
        order = range(times)[:: -1 if is_reversed else 1]
        finals.append(_scan(step, order, tuple(each[n] for each in starts), is_running, y[:, n]))
    states = (laid_out(xp.stack(each)) for each in zip(*finals, strict=True))
    y = xp.permute_dims(y, (2, 0, 1, 3)) if is_batch_first else y
    return tuple(narrowed(each, x) for each in (y, *states))


def _activations(x: Array, cell: Cell, options: Options) -> list[list[Activation]]:
    """Those of each direction."""
    count, directions = len(cell.default_activations), count_directions(options)
    names = options.get("activations") or cell.default_activations * directions
    # RNN's default is a pair even for one direction, and exporters write it out.
    if len(names) not in (count * directions, count * 2):
        raise opcore.OperatorError(f"it needs {count * directions} activations, not {len(names)}")
    alphas, betas = options.get("activation_alpha", ()), options.get("activation_beta", ())
    functions = activations(namespace(x), names, alphas, betas)
    return [functions[:count], functions[count:]]


def _running(lengths: Array | None, sequences: Array) -> Array | None:
    """Whether each sequence has an element at each time, or None if all always have."""
    if lengths is None:
        return None
    xp, (times, batch, _) = namespace(sequences), sequences.shape
    require_shape("the lengths", lengths, (batch,))
    values = integers("the lengths", lengths)
    if all(length == times for length in values):
        return None
    if min(values) < 0 or max(values) > times:
        raise opcore.OperatorError(f"each length must be from 0 to {times}")
    ends = xp.asarray(values, device=sequences.device)
    return xp.arange(times, device=sequences.device)[:, None, None] < ends[:, None]


def _scan(
    step: Step, order: range, states: tuple[Array, ...], is_running: Array | None, y: Array
) -> tuple[Array, ...]:
    """Write the outputs to `y`, and give the final states."""
    if is_running is None:
        for time in order:
            states = step(time, *states)
            y[time] = states[0]
        return states
    xp = namespace(y)
    for time in order:
        pairs = zip(step(time, *states), states, strict=True)
        states = tuple(xp.where(is_running[time], new, old) for new, old in pairs)
        y[time] = xp.where(is_running[time], states[0], 0)
    # In ONNX Runtime an empty sequence ends in zeros, not in its initial state.
    return tuple(xp.where(is_running[0], each, 0) for each in states)
