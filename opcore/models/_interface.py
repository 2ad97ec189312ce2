"""What a model takes and gives: checking the inputs of a call, and putting them in blobs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opcore._errors import InputError, MissingBlobError, NetError, did_you_mean
from opcore.models._contents import DeclaredType, ModelContents
from opcore.models._foreign_arrays import as_blob_value
from opcore.models._inputs import likely_inputs, needed_blobs, outputs_of, written_blobs
from opcore.proto import NetDef
from opcore.runtime._workspace import Workspace
from opcore.runtime.blobs._blob import describe

# From this size an input may be borrowed and an output handed over. Its blob is then emptied.
UNCOPIED_FROM_BYTES = 1 << 17


class Interface:
    """`named` are the inputs that a predictor file lists, without types.

    Where it `mixes_calls`, none may lean on an input that an earlier one has left.
    """

    def __init__(
        self,
        net: NetDef,
        workspace: Workspace,
        named: Sequence[str],
        contents: ModelContents,
        mixes_calls: bool,
    ) -> None:
        self._workspace = workspace
        self._where = f"net {net.name!r}"
        self.outputs: tuple[str, ...] = tuple(outputs_of(net))
        self.input_types: Mapping[str, DeclaredType] = dict(contents.inputs or {})
        self.output_types: Mapping[str, DeclaredType] = dict(contents.outputs)
        written = written_blobs(net)
        passed_through = [name for name in self.outputs if name not in written]
        read = dict.fromkeys([*named, *self.input_types, *needed_blobs(net), *passed_through])
        self.required = tuple(name for name in read if not workspace.has_blob(name))
        is_declared = contents.inputs is not None
        likely = [] if is_declared else likely_inputs(net)
        self.inputs: tuple[str, ...] = self.required or tuple(likely)
        others = self.required if is_declared else [*read, *net.external_input]
        self.feedable = dict.fromkeys([*self.input_types, *others])
        self.required = self.inputs if mixes_calls else self.required
        # The inputs that the init net fills, until they are given.
        self.prefilled = {
            name: describe(workspace.blobs[name].value)
            for name in self.inputs
            if name not in self.required
        }
        is_sure = is_declared or named or len(self.required) < len(read)
        self._likely_weights = set() if is_sure else set(read) - set(likely)
        self._usual_names = set(self.inputs)
        self._weight_names = set(filter(workspace.has_blob, self.feedable)) - self._usual_names
        # The values of the declared inputs that have a default, while a call's own replace them.
        self._displaced: dict[str, Any] = {}
        self._defaults = self._weight_names & self.input_types.keys()
        self.has_defaults = bool(self._defaults)

    def checked(self, inputs: object, named: Mapping[str, Any], borrows: bool) -> dict[str, Any]:
        """Copies of the values, as blobs hold them. If it `borrows`, large arrays are as given."""
        if not (inputs is None or type(inputs) is dict or isinstance(inputs, Mapping)):
            raise NetError(f"inputs are given by name; this model's are {_some(self.inputs)}")
        given = {str(name): value for name, value in {**(inputs or {}), **named}.items()}
        if given.keys() != self._usual_names:
            self.check_names(given)
        for name, value in given.items():
            declared = self.input_types.get(name)
            if value is None and declared is None:
                raise MissingBlobError(f"the input {name!r} is None")
            if borrows and self.may_borrow(name, value) and (not declared or declared.fits(value)):
                continue
            try:
                given[name] = as_blob_value(value) if declared is None else declared.to_blob(value)
            except InputError as error:
                message = f"the input {name!r} must be {declared or 'an array'}, {error}"
                raise InputError(message, where=self._where) from None
        return given

    def may_borrow(self, name: str, value: Any) -> bool:
        """Not one that a later call may leave out, nor a Caffe2 net's, which stays in its blob."""
        is_large = type(value) is np.ndarray and value.nbytes >= UNCOPIED_FROM_BYTES
        is_passing = name in self.required and name in self.input_types
        return is_large and is_passing and value.dtype == np.float32 and value.flags.carray

    def has_weights(self, given: Mapping[str, Any]) -> bool:
        return not self._weight_names.isdisjoint(given)

    def displace_defaults(self, given: Mapping[str, Any]) -> None:
        """Keep those that a call is about to replace, and put back those that the last one did."""
        blobs = self._workspace.blobs
        for name in self._displaced.keys() - given.keys():
            blobs[name].value = self._displaced[name]
            del self._displaced[name]
        for name in given.keys() & self._defaults:
            self._displaced.setdefault(name, blobs[name].value)

    def feed(self, given: Mapping[str, Any], workspace: Workspace) -> None:
        for name, value in given.items():
            workspace.create_local_blob(name).value = value
            self.prefilled.pop(name, None)

    def presented(self, fetched: dict[str, Any]) -> dict[str, Any]:
        for name, declared in self.output_types.items():
            if name in fetched:
                fetched[name] = declared.from_blob(fetched[name])
        return fetched

    def weights_hint(self, missing: Sequence[str]) -> str:
        """Advice for when these blobs are missing, if they look like weights."""
        if weights := [name for name in missing if name in self._likely_weights]:
            return f"It has no weights: if {weights[0]!r} is one, give its init net too."
        if len(missing) > 4 and not self.input_types:
            return "If they are weights, the init net is cut short or is another model's."
        return ""

    def check_names(self, given: Mapping[str, Any]) -> None:
        for name in given:
            if name not in self.feedable:
                hint = did_you_mean(name, self.feedable)
                usual = f"It reads {_some(self.inputs or tuple(self.feedable))}."
                hint = f"{hint} {self._expected()}".strip() or usual
                raise NetError(f"the net has no input {name!r}", where=self._where, hint=hint)
        if missing := [name for name in self.required if name not in given]:
            message = f"no value is given for {_some(missing)}"
            hint = self.weights_hint(missing) or self._expected()
            raise MissingBlobError(message, where=self._where, hint=hint)

    def _expected(self) -> str:
        shown = [f"{n!r} {self.input_types[n]}" for n in self.inputs if n in self.input_types]
        return f"It takes {', '.join(shown[:8])}{', ...' * (len(shown) > 8)}." * bool(shown)


def _some(names: Sequence[str]) -> str:
    shown = ", ".join(map(repr, names[:4])) or "nothing"
    return shown + (f" and {len(names) - 4} more" if len(names) > 4 else "")
