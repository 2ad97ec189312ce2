"""Binding a kernel to its blobs, which gives a thunk: a function of nothing that runs it once."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from types import MethodType
from typing import Any, TypeAlias

from numpy import ndarray

from opcore._errors import OperatorError
from opcore.compiler._resolution import Placement
from opcore.runtime.blobs._blob import EMPTY, Blob
from opcore.runtime.blobs._ownership import REUSE_FROM_BYTES, adopt, is_shared, spare_buffer
from opcore.runtime.blobs._tracking import TrackedBlob
from opcore.runtime.concurrency._events import Event

# Only an asynchronous operator's thunk returns something: the event that it will end.
Thunk: TypeAlias = Callable[[], Event | None]
_NEVER = 2**62
_value = attrgetter("value")


class Binding:
    """Carries values between one operator's blobs and its kernel."""

    def __init__(self, placement: Placement, inputs: Sequence[Blob], outputs: Sequence[Blob]):
        kernel = placement.kernel
        self.inputs = inputs
        self.outputs = outputs
        self.arrays = placement.arrays
        self.device = placement.device
        self._is_fresh = kernel.fresh
        self._returns_one = kernel.signature.returns_one
        self._aliases = set(kernel.aliases.values()) if kernel.aliases and not self.arrays else ()
        # For each output that is also an input, that input's position.
        positions = {blob: index for index, blob in enumerate(inputs)}
        self._in_place = {i: positions[blob] for i, blob in enumerate(outputs) if blob in positions}

    def read(self) -> list[Any]:
        values = [blob.value for blob in self.inputs]
        if self.arrays is None:
            return values
        wrap, device = self.arrays.wrap, self.device
        return [each if each is EMPTY or each is None else wrap(each, device) for each in values]

    def buffer(self, given: list[Any]) -> Any:
        """What to offer as `out`: the input itself when in place, else last run's output."""
        if 0 in self._in_place:
            return given[self._in_place[0]]
        spare = (
            spare_buffer(self.outputs[0]) if self.outputs and self.device.type == "cpu" else None
        )
        return self.arrays.wrap(spare, self.device) if self.arrays and spare is not None else spare

    def as_list(self, returned: Any) -> list[Any]:
        wanted = len(self.outputs)
        if returned is None:
            return [None] * wanted
        is_several = type(returned) is tuple or (isinstance(returned, tuple | list) and wanted > 1)
        results = list(returned) if is_several and not self._returns_one else [returned]
        if len(results) < wanted:
            raise OperatorError(f"the kernel returned {len(results)} of {wanted} outputs")
        return results

    def write(self, results: list[Any], given: Sequence[Any] = (), out: Any = None) -> None:
        """Store results, of which `results` holds the only references that the runtime has."""
        # All are decided before any is stored, since a later one may be a view of an old value.
        for index, blob in enumerate(self.outputs):
            if results[index] is None or index in self._aliases:
                continue
            if self.arrays is not None:
                results[index] = self._unwrapped(results, index, given, out)
            elif not (self._is_fresh and type(results[index]) is ndarray):
                results[index] = adopt(results, index, blob)
        for index, blob in enumerate(self.outputs):
            if results[index] is None:
                continue
            if index in self._aliases and isinstance(blob, TrackedBlob):
                blob.rebind(results[index])
            else:
                blob.value = results[index]

    def _unwrapped(self, results: list[Any], index: int, given: Sequence[Any], out: Any) -> Any:
        own = given[self._in_place[index]] if given and index in self._in_place else None
        was_offered = results[index] is own or (index == 0 and results[index] is out)
        if was_offered and self.arrays.is_view(results[index], self.outputs[index].value):
            return self.outputs[index].value
        # Asked first, since an argument that waits for the call is one more holder.
        shared = is_shared(results, index)
        return self.arrays.unwrap(results[index], self.device, shared)


def bind(
    call: Callable[..., Any], placement: Placement, inputs: Sequence[Blob], outputs: Sequence[Blob]
) -> Thunk:
    """A thunk is a method of the tuple of what it needs.

    That is called as fast as a closure, and a large net creates a third as many objects.
    """
    kernel, is_numpy = placement.kernel, placement.arrays is None
    signature, takes_out = kernel.signature, placement.takes_out
    if is_numpy and not takes_out and signature.stores_nothing:
        if len(inputs) == 2:
            return MethodType(_call_only_binary, (call, *inputs))
        return MethodType(_call_only, (call, inputs))
    is_simple = len(outputs) == 1 and not (takes_out or kernel.aliases or outputs[0] in inputs)
    if is_simple and getattr(placement.arrays, "passes_through", False):
        return MethodType(_unconverted, (call, inputs, *outputs))
    if not is_numpy or len(outputs) != 1 or kernel.aliases:
        return MethodType(_general, (call, Binding(placement, inputs, outputs), takes_out))
    (y,) = outputs
    # The size from which `out` is offered; in place, it always is.
    threshold = _NEVER if not takes_out else 0 if y in inputs else REUSE_FROM_BYTES
    is_fresh = kernel.fresh and signature.returns_one
    if is_fresh and 1 <= len(inputs) <= 2:
        thunk = _fresh_unary if len(inputs) == 1 else _fresh_binary
        return MethodType(thunk, (call, *inputs, y, threshold))
    return MethodType(_one_output, (call, inputs, y, threshold, is_fresh, signature.returns_one))


def _general(bound: tuple[Callable[..., Any], Binding, bool]) -> None:
    call, binding, takes_out = bound
    given = binding.read()
    out = binding.buffer(given) if takes_out else None
    results = call(*given, out=out) if takes_out else call(*given)
    if results is None:
        return
    results = binding.as_list(results)
    if binding.arrays is None:
        del given, out  # They would count as holders of the old values.
        binding.write(results)
    else:
        binding.write(results, given, out)


# The rest are `_general` written out for the small NumPy operators that fill most nets.
def _call_only(bound: tuple[Any, ...]) -> None:
    call, inputs = bound
    call(*map(_value, inputs))


def _call_only_binary(bound: tuple[Any, ...]) -> None:
    call, a, b = bound
    call(a.value, b.value)


def _unconverted(bound: tuple[Any, ...]) -> None:
    call, inputs, y = bound
    y.value = call(*map(_value, inputs))


def _one_output(bound: tuple[Any, ...]) -> None:
    call, inputs, y, threshold, is_fresh, returns_one = bound
    if type(y.value) is ndarray and y.value.nbytes >= threshold:
        results = [call(*map(_value, inputs), out=spare_buffer(y) if threshold else y.value)]
    else:
        results = [call(*map(_value, inputs))]
    if is_fresh and type(results[0]) is ndarray:
        y.value = results[0]
        return
    if not returns_one and type(results[0]) is tuple:
        results = list(results[0])
        if not results:
            raise OperatorError("the kernel returned 0 of 1 outputs")
    if results[0] is not None:
        y.value = adopt(results, 0, y)


def _fresh_unary(bound: tuple[Any, ...]) -> None:
    call, a, y, threshold = bound
    if type(y.value) is ndarray and y.value.nbytes >= threshold:
        result = call(a.value, out=spare_buffer(y) if threshold else y.value)
    else:
        result = call(a.value)
    y.value = result if type(result) is ndarray else adopt([result], 0, y)


def _fresh_binary(bound: tuple[Any, ...]) -> None:
    call, a, b, y, threshold = bound
    if type(y.value) is ndarray and y.value.nbytes >= threshold:
        result = call(a.value, b.value, out=spare_buffer(y) if threshold else y.value)
    else:
        result = call(a.value, b.value)
    y.value = result if type(result) is ndarray else adopt([result], 0, y)
