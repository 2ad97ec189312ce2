"""The cells that have weights. Their blobs have Caffe2's names, so that its checkpoints load."""

from collections.abc import Sequence
from typing import Any

from opcore._errors import NetError
from opcore.training import brew
from opcore.training._layers.common import constant, parameter
from opcore.training._model_helper import ModelHelper
from opcore.training._recurrent.base import RNNCell


class LSTMInitializer:
    """An LSTM's initial states as parameters, which start at zero."""

    def __init__(self, hidden_size: int) -> None:
        self.hidden_size = hidden_size

    def create_states(self, model: ModelHelper) -> list[Any]:
        names = ("initial_hidden_state", "initial_cell_state")
        return [parameter(model, name, [self.hidden_size], None, constant(0)) for name in names]


class _GatedCell(RNNCell):
    """It multiplies its input by one matrix, `i2h_w`, for all its gates."""

    _gate_count = 1
    # The product with the earlier hidden state.
    _recurrent_name = "gates_t"

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        forget_bias: float,
        memory_optimization: bool,
        drop_states: bool = False,
        initializer: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(initializer=initializer or self._initializer_for(hidden_size), **kwargs)
        self.input_size = input_size
        self.hidden_size = hidden_size
        self.gates_size = self._gate_count * hidden_size
        self.forget_bias = float(forget_bias)
        self.memory_optimization = memory_optimization
        self.drop_states = drop_states

    def prepare_input(self, model: ModelHelper, input_blob: Any) -> Any:
        name = self.scope("i2h")
        return brew.fc(model, input_blob, name, self.input_size, self.gates_size, axis=2)

    def get_state_names_override(self) -> list[str]:
        return ["hidden_t"]

    def get_output_dim(self) -> int:
        return self.hidden_size

    def get_input_params(self) -> dict[str, str]:
        return {"weights": self.scope("i2h_w"), "biases": self.scope("i2h_b")}

    def get_recurrent_params(self) -> dict[str, str]:
        name = self.scope(self._recurrent_name)
        return {"weights": f"{name}_w", "biases": f"{name}_b"}

    def _initializer_for(self, hidden_size: int) -> Any:
        return None

    def _product(self, model: ModelHelper, hidden: Any) -> Any:
        name = self._recurrent_name
        return brew.fc(model, hidden, name, self.hidden_size, self.gates_size, axis=2)

    def _gates(self, model: ModelHelper, input_t: Any, hidden: Any) -> Any:
        product = self._product(model, hidden)
        self._recompute(product)
        return model.net.Sum([product, input_t], product)

    def _recompute(self, blob: Any) -> None:
        self.recompute_blobs = [blob] if self.memory_optimization else []

    def _unit(
        self, model: ModelHelper, unit: str, inputs: list[Any], outputs: Sequence[str]
    ) -> Any:
        """`inputs` end with the lengths, which may be None, and the timestep."""
        return model.net.add_operator(
            unit,
            [blob for blob in inputs if blob is not None],
            outputs,
            forget_bias=self.forget_bias,
            drop_states=self.drop_states,
            sequence_lengths=inputs[-2] is not None,
        )


class BasicRNNCell(_GatedCell):
    """One product and an `activation`, which is "tanh" or "relu"."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        forget_bias: float,
        memory_optimization: bool,
        drop_states: bool = False,
        initializer: Any = None,
        activation: str | None = None,
        **kwargs: Any,
    ) -> None:
        if activation not in ("tanh", "relu"):
            raise NetError(f"a basic RNN needs activation='tanh' or 'relu', not {activation!r}")
        sizes = input_size, hidden_size
        super().__init__(
            *sizes, forget_bias, memory_optimization, drop_states, initializer, **kwargs
        )
        self.activation = activation

    def apply_override(
        self,
        model: ModelHelper,
        input_t: Any,
        seq_lengths: Any,
        states: Sequence[Any],
        timestep: Any,
        extra_inputs: Any = None,
    ) -> Sequence[Any]:
        net, (hidden,) = model.net, states
        activate = net.Tanh if self.activation == "tanh" else net.Relu
        gates = self._gates(model, input_t, hidden)
        if seq_lengths is None:
            return [activate(gates, "hidden_t")]

        def masked(state: Any, compare: Any, name: str) -> Any:
            chosen = compare([seq_lengths, timestep], f"{name}_b", broadcast=1)
            mask = net.Cast(chosen, name, to="float")
            net.StopGradient(mask, mask)
            return net.Mul([state, mask], f"hidden_{name}", broadcast=1, axis=1)

        running = masked(activate(gates, "hidden_new"), net.GT, "valid")
        if self.drop_states:
            return [running]
        return [net.Add([running, masked(hidden, net.LE, "invalid")], "hidden_t")]


class LSTMCell(_GatedCell):
    """Its states are the hidden state and the cell. Its gates: input, forget, output, candidate."""

    _gate_count = 4
    _next_names = ("hidden_state", "cell_state")
    _normalises = False

    def get_state_names_override(self) -> list[str]:
        return ["hidden_t", "cell_t"]

    def apply_override(
        self,
        model: ModelHelper,
        input_t: Any,
        seq_lengths: Any,
        states: Sequence[Any],
        timestep: Any,
        extra_inputs: Any = None,
    ) -> Sequence[Any]:
        hidden, cell = states
        if extra_inputs is not None:
            raise NetError("an LSTM takes no extra_inputs, which only attention would give")
        gates = self._gates(model, input_t, hidden)
        if self._normalises:
            gates = brew.layer_norm(model, gates, "gates_t_norm", self.gates_size, axis=-1)[0]
        inputs = [hidden, cell, gates, seq_lengths, timestep]
        return tuple(self._unit(model, "LSTMUnit", inputs, self._next_names))

    def _initializer_for(self, hidden_size: int) -> Any:
        return LSTMInitializer(hidden_size)


class LayerNormLSTMCell(LSTMCell):
    """An LSTM that normalises its gates."""

    _next_names = ("hidden_t", "cell_t")
    _normalises = True


class MILSTMCell(LSTMCell):
    """Of the products x and h, its gates are `alpha * x * h + beta1 * h + beta2 * x + b`."""

    _recurrent_name = "prev_t"
    _next_names = ("hidden_t_intermediate", "cell_t")

    def _gates(self, model: ModelHelper, input_t: Any, hidden: Any) -> Any:
        net, product = model.net, self._product(model, hidden)
        alpha, beta1, beta2, bias = (
            parameter(model, name, [self.gates_size], None, constant(value))
            for name, value in (("alpha", 1), ("beta1", 1), ("beta2", 1), ("b", 0))
        )
        factor = net.ElementwiseLinear([input_t, alpha, beta1], "prev_t_factor", axis=2)
        offset = net.ElementwiseLinear([input_t, beta2, bias], "prev_t_offset", axis=2)
        gates = net.Sum([net.Mul([factor, product], "prev_t_scaled"), offset], "gates_t")
        self._recompute(gates)
        return gates


class LayerNormMILSTMCell(MILSTMCell):
    """An `MILSTMCell` that normalises its gates."""

    _normalises = True


class GRUCell(_GatedCell):
    """With `linear_before_reset`, the reset gate scales the product and not the earlier state."""

    _gate_count = 3

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        forget_bias: float,
        memory_optimization: bool,
        drop_states: bool = False,
        linear_before_reset: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            input_size, hidden_size, forget_bias, memory_optimization, drop_states, **kwargs
        )
        self.linear_before_reset = linear_before_reset

    def get_recurrent_params(self) -> dict[str, str]:
        raise NetError("a GRU has a recurrent matrix for each gate, so it cannot return one")

    def apply_override(
        self,
        model: ModelHelper,
        input_t: Any,
        seq_lengths: Any,
        states: Sequence[Any],
        timestep: Any,
        extra_inputs: Any = None,
    ) -> Sequence[Any]:
        net, (hidden,), size = model.net, states, self.hidden_size
        names = ("reset", "update", "output")
        parts = net.Split(input_t, [f"input_t_{name}" for name in names], axis=2)

        def product(state: Any, gate: str) -> Any:
            return brew.fc(model, state, f"{gate}_gate_t", size, size, axis=2)

        reset = net.Sum([product(hidden, "reset"), parts[0]], "reset_gate_t")
        update = net.Sum([product(hidden, "update"), parts[1]], "update_gate_t")
        kept = net.Sigmoid(reset, "reset_gate_t_sigmoid")
        if self.linear_before_reset:
            candidate = net.Mul([kept, product(hidden, "output")], "output_gate_t_mul")
        else:
            candidate = product(net.Mul([kept, hidden], "modified_hidden_t_prev"), "output")
        candidate = net.Sum([candidate, parts[2]], "output_gate_t_summed")
        gates, sizes = net.Concat([reset, update, candidate], ["gates_t", "gate_sizes"], axis=2)
        self.recompute_blobs = [gates, sizes] if self.memory_optimization else []
        return [self._unit(model, "GRUUnit", [hidden, gates, seq_lengths, timestep], ["hidden_t"])]
