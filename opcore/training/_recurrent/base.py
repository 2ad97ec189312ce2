"""`RNNCell`: what all cells have in common, and how one is run along a sequence."""

from collections.abc import Iterable, Sequence
from typing import Any

from opcore._errors import NetError
from opcore.frontend._blob_reference import BlobReference, blob_names
from opcore.frontend._scopes import NameScope
from opcore.training._model_helper import ModelHelper
from opcore.training._recurrent.loop import recurrent_net


def pinned(blob: Any) -> Any:
    """A reference that name scopes which are entered later leave alone. None stays None."""
    is_settled = blob is None or isinstance(blob, BlobReference)
    return blob if is_settled else BlobReference(blob_names(blob)[0])


class RNNCell:
    """Describes one step. A subclass gives `apply_override` and `get_state_names_override`.

    `initializer.create_states(model)` makes the initial states when a caller gives none.
    """

    def __init__(
        self, name: str | None = None, forward_only: bool = False, initializer: Any = None
    ) -> None:
        self.name = name
        self.forward_only = forward_only
        self.initializer = initializer
        # Blobs of a step that its gradient computes again, so that they need not be kept.
        self.recompute_blobs: list[Any] = []

    def scope(self, name: str) -> str:
        """A name under the cell's own."""
        return f"{self.name}/{name}" if self.name else name

    def prepare_input(self, model: ModelHelper, input_blob: Any) -> Any:
        """The work on the input that needs no state, and so is done for all steps at once."""
        return input_blob

    def apply_override(
        self,
        model: ModelHelper,
        input_t: Any,
        seq_lengths: Any,
        states: Sequence[Any],
        timestep: Any,
        extra_inputs: Any = None,
    ) -> Sequence[Any]:
        """Add one step's operators, in the cell's name scope, and return the next states."""
        raise NotImplementedError(f"{type(self).__name__} must define apply_override")

    def get_state_names_override(self) -> list[str]:
        """A name for each state."""
        raise NotImplementedError(f"{type(self).__name__} must define get_state_names_override")

    def get_state_names(self) -> list[str]:
        return [self.scope(name) for name in self.get_state_names_override()]

    def get_output_state_index(self) -> int:
        """The position of the state that is the cell's output."""
        return 0

    def get_output_dim(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define get_output_dim")

    def apply(
        self,
        model: ModelHelper,
        input_t: Any,
        seq_lengths: Any,
        states: Sequence[Any],
        timestep: Any,
    ) -> tuple[Any, Sequence[Any]]:
        """Add a single step to the model. Returns its output and the next states."""
        prepared = self.prepare_input(model, pinned(input_t))
        later = self.add_step(model, prepared, seq_lengths, states, timestep)
        return self.add_output(model, later), later

    def apply_over_sequence(
        self,
        model: ModelHelper,
        inputs: Any,
        seq_lengths: Any = None,
        initial_states: Sequence[Any] | None = None,
        outputs_with_grads: Iterable[int] | None = None,
    ) -> tuple[Any, Sequence[Any]]:
        """Run along [time, batch, size]. Returns the outputs, and `recurrent_net`'s results."""
        if initial_states is None:
            with NameScope(self.name or ""):
                initial_states = self.create_states(model)
        names = self.get_state_names()
        if len(initial_states) != len(names):
            raise NetError(
                f"the cell has the states {names}, but {len(initial_states)} initial ones are given"
            )
        prepared = self.prepare_input(model, pinned(inputs))
        step = ModelHelper(self.name, model.init_params, param_model=model)
        row, timestep, *earlier = map(
            pinned, ["input_t", "timestep", *(f"{n}_prev" for n in names)]
        )
        row, timestep, *earlier = map(step.net.AddExternalInput, [row, timestep, *earlier])
        later = self.add_step(step, row, seq_lengths, earlier, timestep)
        if outputs_with_grads is None:
            outputs_with_grads = [2 * self.get_output_state_index()]
        results = recurrent_net(
            model.net,
            step.net,
            [(row, prepared)],
            list(zip(earlier, initial_states, strict=True)),
            dict(zip(earlier, later, strict=True)),
            timestep,
            self.name,
            outputs_with_grads,
            self.recompute_blobs,
            self.forward_only,
        )
        return self.add_output_sequence(model, results), results

    def create_states(self, model: ModelHelper) -> list[Any]:
        """Internal: the initial states that the initializer makes."""
        if self.initializer is None:
            raise NetError(f"{type(self).__name__} has no initializer, so it needs initial_states")
        return list(self.initializer.create_states(model))

    # Caffe2's programs override the three underscored methods. Other cells call them through these.

    def add_step(
        self,
        model: ModelHelper,
        input_t: Any,
        seq_lengths: Any,
        states: Sequence[Any],
        timestep: Any,
        extra_inputs: Any = None,
    ) -> Sequence[Any]:
        """Internal: the next states, from an input that has been prepared."""
        row, lengths, time = map(pinned, (input_t, seq_lengths, timestep))
        return self._apply(model, row, lengths, list(map(pinned, states)), time, extra_inputs)

    def add_output(self, model: ModelHelper, states: Sequence[Any]) -> Any:
        """Internal: the output of a step, from its states."""
        return self._prepare_output(model, states)

    def add_output_sequence(self, model: ModelHelper, results: Sequence[Any]) -> Any:
        """Internal: the outputs of all steps, from the results of `recurrent_net`."""
        return self._prepare_output_sequence(model, results)

    def _apply(
        self,
        model: ModelHelper,
        input_t: Any,
        seq_lengths: Any,
        states: Sequence[Any],
        timestep: Any,
        extra_inputs: Any = None,
    ) -> Sequence[Any]:
        with NameScope(self.name or ""):
            return self.apply_override(model, input_t, seq_lengths, states, timestep, extra_inputs)

    def _prepare_output(self, model: ModelHelper, states: Sequence[Any]) -> Any:
        return states[self.get_output_state_index()]

    def _prepare_output_sequence(self, model: ModelHelper, state_outputs: Sequence[Any]) -> Any:
        return state_outputs[2 * self.get_output_state_index()]
