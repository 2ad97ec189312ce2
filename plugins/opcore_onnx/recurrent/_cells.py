"""RNN, GRU and LSTM, each as the equations of one step."""

from typing import Unpack

from opcore_numpy.kit import Array, require_shape
from opcore_onnx._common import kernel, require_floats, widened
from opcore_onnx.recurrent._layer import Cell, Direction, Options, Step, count_directions, run_layer


@kernel("RNN", 7, outputs=(1, 2), portable=True, host_inputs=(4,), multithreaded=True)
def rnn(
    x: Array,
    w: Array,
    r: Array,
    b: Array | None = None,
    lengths: Array | None = None,
    initial_h: Array | None = None,
    **options: Unpack[Options],
) -> tuple[Array, ...]:
    """A plain recurrent layer. It gives its hidden state at every time, and the last one."""

    def prepare(direction: Direction) -> Step:
        _, inputs, weights, bias, (activation,), clip = direction
        inputs += bias
        return lambda time, h: (activation(clip(h @ weights + inputs[time])),)

    return run_layer(Cell(1, ("Tanh",), prepare), x, w, r, b, lengths, [initial_h], options)


@kernel("GRU", 7, outputs=(1, 2), portable=True, host_inputs=(4,), multithreaded=True)
def gru(
    x: Array,
    w: Array,
    r: Array,
    b: Array | None = None,
    lengths: Array | None = None,
    initial_h: Array | None = None,
    *,
    linear_before_reset: bool = False,
    **options: Unpack[Options],
) -> tuple[Array, ...]:
    """A layer of gated recurrent units. It gives its state at every time, and the last one."""

    def prepare(direction: Direction) -> Step:
        _, inputs, weights, bias, (gate, activation), clip = direction
        # The columns are those of the update gate, of the reset gate, and of the new state.
        size = weights.shape[0]
        gated, new = slice(2 * size), slice(2 * size, None)
        inputs[..., gated] += bias[gated]
        gate_weights, new_weights, new_bias = weights[:, gated], weights[:, new], bias[new]

        def step(time: int, h: Array) -> tuple[Array]:
            gates = gate(clip(h @ gate_weights + inputs[time, :, gated]))
            update, reset = gates[:, :size], gates[:, size:]
            if linear_before_reset:
                recalled = reset * (h @ new_weights + new_bias)
            else:
                recalled = (reset * h) @ new_weights + new_bias
            candidate = activation(clip(recalled + inputs[time, :, new]))
            return ((1 - update) * candidate + update * h,)

        return step

    cell = Cell(3, ("Sigmoid", "Tanh"), prepare)
    return run_layer(cell, x, w, r, b, lengths, [initial_h], options)


@kernel("LSTM", 7, outputs=(1, 3), portable=True, host_inputs=(4,), multithreaded=True)
def lstm(
    x: Array,
    w: Array,
    r: Array,
    b: Array | None = None,
    lengths: Array | None = None,
    initial_h: Array | None = None,
    initial_c: Array | None = None,
    peepholes: Array | None = None,
    *,
    input_forget: bool = False,
    **options: Unpack[Options],
) -> tuple[Array, ...]:
    """A long short-term memory. It gives its output at every time, the last, and its last cell."""
    require_floats(x, peepholes)

    def prepare(direction: Direction) -> Step:
        number, inputs, weights, bias, (gate, activation, squash), clip = direction
        inputs += bias
        size = weights.shape[0]
        at_input, at_output, at_forget, at_new = (slice(n * size, (n + 1) * size) for n in range(4))
        peep = None
        if peepholes is not None:
            require_shape("the peepholes", peepholes, (count_directions(options), 3 * size))
            peep = widened(peepholes[number])

        def step(time: int, h: Array, c: Array) -> tuple[Array, Array]:
            sums = h @ weights
            sums += inputs[time]
            if peep is not None:
                sums[:, at_input] += peep[at_input] * c
                sums[:, at_forget] += peep[at_forget] * c
            gates = gate(clip(sums[:, : 3 * size]))
            admitted = gates[:, at_input]
            c = c * (1 - admitted if input_forget else gates[:, at_forget])
            c += admitted * activation(clip(sums[:, at_new]))
            if peep is None:
                return gates[:, at_output] * squash(c), c
            # The output gate looks at the new cell, so it can be had only now.
            return gate(clip(sums[:, at_output] + peep[at_output] * c)) * squash(c), c

        return step

    cell = Cell(4, ("Sigmoid", "Tanh", "Tanh"), prepare)
    return run_layer(cell, x, w, r, b, lengths, [initial_h, initial_c], options)
