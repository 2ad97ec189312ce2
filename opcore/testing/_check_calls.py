"""Checking the traits that say how a kernel may be called: on other arrays, and from threads."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from types import FrameType
from typing import Any

import numpy as np

from opcore.frontend._foreign_arrays import ForeignArray
from opcore.graph._uses import inner_nets
from opcore.testing._case import Case
from opcore.testing._comparing import compare, copied

_MOST_PAUSES = 12
# A call that takes longer is taken to wait for a lock, which the paused call holds.
_PATIENCE_SECONDS = 0.5


def check_portable(case: Case, rtol: float, atol: float) -> None:
    """It gives the same when all but its `host_inputs` are arrays that NumPy cannot reach."""
    host_inputs = case.kernel.host_inputs
    if host_inputs is True or case.kernel.arrays != "numpy" or not _can_be_called(case):
        return
    claim = f"{case.name} is declared portable"
    claim += f" with host_inputs={host_inputs}, but" if host_inputs else ", but"
    inputs = _inputs(case)
    if any(isinstance(x, np.ndarray) and x.dtype == object for x in inputs):
        return  # No device holds strings.
    expected = _call(case, case.instance(), inputs)
    for position, x in enumerate(inputs):
        if isinstance(x, np.ndarray) and position not in (host_inputs or ()):
            inputs[position] = ForeignArray(x)
    try:
        results = _call(case, case.instance(), inputs)
    except Exception as error:
        raise AssertionError(f"{claim} on another library's arrays it fails: {error}") from error
    for index, (y, wanted) in enumerate(zip(results, expected, strict=True)):
        what = f"{claim} on another library's arrays its output {index}"
        # Another library computes some functions in another way.
        rounding = 4 * np.finfo(y.dtype).eps if np.asarray(y).dtype.kind == "f" else 0
        compare(y, wanted, max(rtol, rounding), max(atol, rounding), what)


def check_thread_safe(case: Case, rtol: float, atol: float) -> None:
    """A call gives the same when another thread makes whole calls between its lines."""
    if not (case.kernel.pure and _can_be_called(case)):
        return
    instance, inputs = case.instance(), _inputs(case)
    expected = _call(case, instance, inputs)
    others = [_unlike(x) if isinstance(x, np.ndarray) else x for x in inputs]
    with ThreadPoolExecutor(1) as other_thread:

        def interrupt() -> bool:
            call = other_thread.submit(_call, case, instance, others)
            return bool(wait([call], _PATIENCE_SECONDS).done)

        claim = f"{case.name} is declared thread_safe, but beside another call"
        try:
            results = _call(case, _pausing(instance, interrupt), inputs)
        except Exception as error:
            raise AssertionError(f"{claim} it fails: {error}") from error
    for index, (y, wanted) in enumerate(zip(results, expected, strict=True)):
        compare(y, wanted, rtol, atol, f"{claim} its output {index}")


def _unlike(x: Any) -> Any:
    """Other values that the kernel is likely to take: indices stay in range, and lengths add up."""
    return np.asarray(np.flip(x) / 2 if x.dtype.kind == "f" else np.flip(x), x.dtype)


def _pausing(function: Callable[..., Any], pause: Callable[[], bool]) -> Callable[..., Any]:
    """`function`, with a pause before its first lines and after it ends, while that gives True."""
    left, own_file = _MOST_PAUSES, ""

    def trace(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal left, own_file
        own_file = own_file or frame.f_code.co_filename
        if not left or frame.f_code.co_filename != own_file:
            return None
        if event == "line":
            left = left - 1 if pause() else 0
        return trace

    def paused(*inputs: Any) -> Any:
        outer = sys.gettrace()
        sys.settrace(trace)
        try:
            returned = function(*inputs)
        finally:
            sys.settrace(outer)
        pause()
        return returned

    return paused


def _can_be_called(case: Case) -> bool:
    """Streams, events and inner nets need the runtime around the call."""
    is_plain = not case.kernel.signature.is_async and not inner_nets(case.definition)
    return is_plain and case.device.type == "cpu"


def _inputs(case: Case) -> list[Any]:
    workspace = case.workspace()
    return [workspace.fetch_blob(name) if name else None for name in case.definition.input]


def _call(case: Case, function: Callable[..., Any], inputs: list[Any]) -> list[Any]:
    """The outputs as NumPy arrays of their own. The function is given copies of the inputs."""
    given = [x.copy() if isinstance(x, ForeignArray) else copied(x) for x in inputs]
    name = case.kernel.arrays
    arrays = None if name == "numpy" else case.registry.get("array type", name)
    with np.errstate(all="ignore"):
        returned = function(*(arrays.wrap(x, case.device) if arrays else x for x in given))
    is_several = isinstance(returned, tuple | list) and not case.kernel.signature.returns_one
    results = list(returned if is_several else [returned])[: len(case.definition.output)]
    if arrays:
        results = [arrays.unwrap(y, case.device, True) for y in results]
    results = [y.values if isinstance(y, ForeignArray) else y for y in results]
    return [np.array(y) if isinstance(y, np.ndarray | np.generic) else y for y in results]
