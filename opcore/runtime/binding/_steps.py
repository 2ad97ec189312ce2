"""Binding a kernel to its blobs, which gives a step: a function of nothing that runs it once."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from sys import getrefcount
from types import MethodType
from typing import Any, TypeAlias

from numpy import ndarray

from opcore._errors import OperatorError
from opcore.devices._devices import ArrayType, Device
from opcore.registry._kernel import Kernel
from opcore.runtime.blobs._blob import Blob
from opcore.runtime.blobs._ownership import REUSE_FROM_BYTES, SOLE_HOLDER, adopt, spare_buffer
from opcore.runtime.concurrency._events import Event

# Only an asynchronous operator's step returns something: the event that it will end.
Step: TypeAlias = Callable[[], Event | None]
_NEVER = 2**62
_value = attrgetter("value")


class Binding:
    """Carries values between one operator's blobs and its kernel."""

    def __init__(
        self,
        kernel: Kernel[..., Any],
        inputs: Sequence[Blob],
        outputs: Sequence[Blob],
        arrays: ArrayType | None,
        device: Device,
    ) -> None:
        self.inputs = inputs
        self.outputs = outputs
        self.arrays = arrays
        self.device = device
        self._returns_one = kernel.signature.returns_one
        self._aliases = set((kernel.aliases or {}).values())
        # For each output that is also an input, that input's position.
        positions = {blob: index for index, blob in enumerate(inputs)}
        self._in_place = {i: positions[blob] for i, blob in enumerate(outputs) if blob in positions}

    def read(self) -> list[Any]:
        if self.arrays is None:
            return [blob.value for blob in self.inputs]
        wrap, device = self.arrays.wrap, self.device
        return [blob.value if blob.is_empty else wrap(blob.value, device) for blob in self.inputs]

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
        values = [self._value(results, index, given, out) for index in range(len(self.outputs))]
        for blob, value in zip(self.outputs, values, strict=True):
            if value is not None:
                blob.value = value

    def _value(self, results: list[Any], index: int, given: Sequence[Any], out: Any) -> Any:
        if results[index] is None:
            return None
        if self.arrays is None:
            if index in self._aliases:
                return results[index]
            return adopt(results, index, self.outputs[index])
        own = given[self._in_place[index]] if given and index in self._in_place else None
        was_offered = results[index] is own or (index == 0 and results[index] is out)
        if was_offered and self.arrays.is_view(results[index], self.outputs[index].value):
            return None
        shared = getrefcount(results[index]) != SOLE_HOLDER
        return self.arrays.unwrap(results[index], self.device, shared)


def bind(
    call: Callable[..., Any],
    kernel: Kernel[..., Any],
    inputs: Sequence[Blob],
    outputs: Sequence[Blob],
    arrays: ArrayType | None,
    device: Device,
) -> Step:
    """A step is a method of the tuple of what it needs.

    That is called as fast as a closure, and a large net creates a third as many objects.
    """
    signature = kernel.signature
    takes_out = "out" in signature.call_services
    if arrays is None and not takes_out and signature.stores_nothing:
        if len(inputs) == 2:
            return MethodType(_silent_binary_step, (call, *inputs))
        return MethodType(_silent_step, (call, inputs))
    if arrays is not None or len(outputs) != 1 or kernel.aliases:
        binding = Binding(kernel, inputs, outputs, arrays, device)
        is_fresh = kernel.fresh and arrays is None and outputs and not kernel.aliases
        return MethodType(
            _fresh_general_step if is_fresh else _general_step, (call, binding, takes_out)
        )
    (y,) = outputs
    # The size from which `out` is offered; in place, it always is.
    threshold = _NEVER if not takes_out else 0 if y in inputs else REUSE_FROM_BYTES
    if not (kernel.fresh and signature.returns_one):
        return MethodType(_checked_step, (call, inputs, y, threshold, signature.returns_one))
    if 1 <= len(inputs) <= 2:
        step = _fresh_unary_step if len(inputs) == 1 else _fresh_binary_step
        return MethodType(step, (call, *inputs, y, threshold))
    return MethodType(_fresh_step, (call, inputs, y, threshold))


def _general_step(bound: tuple[Callable[..., Any], Binding, bool]) -> None:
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


def _fresh_general_step(bound: tuple[Callable[..., Any], Binding, bool]) -> None:
    call, binding, takes_out = bound
    given = binding.read()
    results = binding.as_list(
        call(*given, out=binding.buffer(given)) if takes_out else call(*given)
    )
    for index, blob in enumerate(binding.outputs):
        if type(results[index]) is ndarray:
            blob.value = results[index]
        elif results[index] is not None:
            blob.value = adopt(results, index, blob)


def _checked_step(bound: tuple[Any, ...]) -> None:
    call, inputs, y, threshold, returns_one = bound
    if type(y.value) is ndarray and y.value.nbytes >= threshold:
        results = [call(*map(_value, inputs), out=spare_buffer(y) if threshold else y.value)]
    else:
        results = [call(*map(_value, inputs))]
    if not returns_one and type(results[0]) is tuple:
        results = list(results[0])
        if not results:
            raise OperatorError("the kernel returned 0 of 1 outputs")
    if results[0] is not None:
        y.value = adopt(results, 0, y)


def _fresh_step(bound: tuple[Any, ...]) -> None:
    call, inputs, y, threshold = bound
    if type(y.value) is ndarray and y.value.nbytes >= threshold:
        result = call(*map(_value, inputs), out=spare_buffer(y) if threshold else y.value)
    else:
        result = call(*map(_value, inputs))
    y.value = result if type(result) is ndarray else adopt([result], 0, y)


def _silent_step(bound: tuple[Any, ...]) -> None:
    call, inputs = bound
    call(*map(_value, inputs))


# The same, written out for the small operators that fill most nets: it spares a fifth of a step.
def _fresh_unary_step(bound: tuple[Any, ...]) -> None:
    call, a, y, threshold = bound
    if type(y.value) is ndarray and y.value.nbytes >= threshold:
        result = call(a.value, out=spare_buffer(y) if threshold else y.value)
    else:
        result = call(a.value)
    y.value = result if type(result) is ndarray else adopt([result], 0, y)


def _fresh_binary_step(bound: tuple[Any, ...]) -> None:
    call, a, b, y, threshold = bound
    if type(y.value) is ndarray and y.value.nbytes >= threshold:
        result = call(a.value, b.value, out=spare_buffer(y) if threshold else y.value)
    else:
        result = call(a.value, b.value)
    y.value = result if type(result) is ndarray else adopt([result], 0, y)


def _silent_binary_step(bound: tuple[Any, ...]) -> None:
    call, a, b = bound
    call(a.value, b.value)
