"""Checking an operator's results, and that it keeps the promises of its declaration."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from opcore._misuse import explains_misuse
from opcore.proto import DeviceOption, NetDef, OperatorDef
from opcore.registry._kernel import Kernel, has_pair
from opcore.runtime._workspace import Workspace
from opcore.testing._case import Case, outputs_of
from opcore.testing._check_calls import check_portable, check_thread_safe
from opcore.testing._check_gradient import check_gradient
from opcore.testing._check_traits import (
    check_computes,
    check_elementwise,
    check_random,
    check_reach,
    check_shapes,
)
from opcore.testing._comparing import compare, copied, require
from opcore.testing._watched_workspace import WatchedWorkspace


@explains_misuse
def run_op(
    op: str | Kernel[..., Any],
    inputs: Sequence[Any],
    arguments: Mapping[str, Any] | None = None,
    *,
    outputs: int = 1,
    engine: str | None = None,
    device_option: DeviceOption | None = None,
    domain: str | None = None,
    version: int | None = None,
) -> list[Any]:
    """Run an operator once in a new workspace. An output that it leaves unwritten is None.

    - `op` is the operator's name, or a kernel.
    - `inputs` are its input values, in order. One that is None is omitted.
    - `arguments` are its arguments by name, and `outputs` is the number of its outputs.
    - `engine` and `device_option` choose among its kernels, as they do in a net.
    - `domain` and `version` default to a given kernel's own, and for a name to the default domain
      and the newest version.
    """
    return Case(op, inputs, arguments or {}, outputs, engine, device_option, domain, version).run()


def check_op(
    op: str | Kernel[..., Any],
    inputs: Sequence[Any],
    arguments: Mapping[str, Any] | None = None,
    *,
    reference: Callable[..., Any] | None = None,
    outputs: int = 1,
    gradients: Sequence[int] = (),
    gradient_outputs: Sequence[int] = (0,),
    engine: str | None = None,
    device_option: DeviceOption | None = None,
    rtol: float = 1e-5,
    atol: float = 1e-6,
    step: float | None = None,
    gradient_tolerance: float | None = None,
    domain: str | None = None,
    version: int | None = None,
) -> list[Any]:
    """Raise AssertionError unless the operator behaves as it declares. Returns its outputs.

    The operator must leave its inputs untouched, and share memory only as it declares. A pure one
    must repeat its result, and give the same in place. `fresh`, `ufunc` and its traits must hold.

    - `reference(*inputs)` gives the expected output, or a tuple of them in which None skips one.
    - `rtol` and `atol` are the relative and absolute tolerances for values.
    - `gradients` lists the indices of the inputs whose gradients are compared with finite
      differences. `gradient_outputs` lists those of the outputs that are differentiated.
    - `step` is the size of those differences, and `gradient_tolerance` the error that is allowed.
      They default to 0.01 for float32, and to 1e-6 and 1e-5 for float64.

    The other parameters are those of `run_op`.
    """
    case = Case(op, inputs, arguments or {}, outputs, engine, device_option, domain, version)
    for listed, count in (
        (gradients, len(inputs)),
        (gradient_outputs if gradients else (), outputs),
    ):
        if isinstance(listed, int) or not set(listed) <= set(range(count)):
            raise ValueError(f"gradients are asked for by indices below {count}, not by {listed!r}")
    kernel, workspace = case.kernel, WatchedWorkspace(case.registry)
    results = case.run(workspace=case.feed(workspace))
    require(not outputs or any(y is not None for y in results), f"{case.name} gives no output")
    check_reach(case, workspace.touched())
    _check_memory(case, case.definition, workspace)
    if reference is not None:
        _check_reference(case, results, reference(*map(copied, inputs)), rtol, atol)
    if kernel.ufunc and not arguments and all(map(_is_float32, inputs)):
        # A run of the operator as declared may call the ufunc, and not the kernel at all.
        plain = dataclasses.replace(kernel, ufunc=None)
        own, *_ = run_op(plain, inputs, outputs=outputs, device_option=device_option)
        with np.errstate(all="ignore"):
            promised = kernel.ufunc(*inputs)
        compare(own, promised, 0, 0, f"against its declared ufunc, {case.name}'s output")
    if kernel.pure:
        _check_repeats(case, results)
        _check_in_place(case, results, rtol, atol)
    if kernel.fresh and not kernel.aliases:
        _check_fresh(case)
    check_shapes(case, results)
    if kernel.random:
        check_random(case)
    if kernel.elementwise:
        check_elementwise(case, results, rtol, atol)
    if kernel.computes:
        check_computes(case, rtol, atol)
    if kernel.portable:
        check_portable(case, rtol, atol)
    if kernel.thread_safe:
        check_thread_safe(case, rtol, atol)
    for index in gradients:
        check_gradient(
            case.definition, case.workspace, index, gradient_outputs, step, gradient_tolerance
        )
    return results


def _check_reference(
    case: Case, results: list[Any], expected: Any, rtol: float, atol: float
) -> None:
    expected = expected if isinstance(expected, tuple) else (expected,)
    require(
        len(expected) <= len(results),
        f"the reference gives {len(expected)} outputs of {len(results)}",
    )
    for index, wanted in enumerate(expected):
        if wanted is not None:
            compare(results[index], wanted, rtol, atol, f"{case.name}'s output {index}")


def _check_memory(case: Case, definition: OperatorDef, workspace: Workspace) -> None:
    before = case.workspace()
    for index, name in enumerate(definition.input):
        if name and name not in definition.output:
            what = f"{case.name}'s input {index}, which it must leave untouched,"
            compare(workspace.fetch_blob(name), before.fetch_blob(name), 0, 0, what)
    aliases = {o: definition.input[i] for i, o in (case.kernel.aliases or {}).items()}
    arrays = {n: b.value for n, b in workspace.blobs.items() if isinstance(b.value, np.ndarray)}
    for index, name in enumerate(definition.output):
        if name not in arrays or not arrays[name].size:
            continue
        what = f"{case.name}'s output {index}"
        shared = {n for n in arrays if n != name and np.shares_memory(arrays[n], arrays[name])}
        allowed = {aliases[index]} - {name} if index in aliases else set()
        require(
            shared == allowed,
            f"{what} shares memory with {shared or 'nothing'}, against its declaration",
        )
        require(
            arrays[name].flags.carray,
            f"{what} is declared fresh, but is not C-contiguous and writable",
        )


def _check_repeats(case: Case, results: list[Any]) -> None:
    """Run twice in one net, spoiling the first outputs, which a kept constant would show."""
    workspace = case.workspace()
    net = workspace.create_net(NetDef(op=[case.definition]))
    net.run()
    for name in case.definition.output:
        value = workspace.blobs[name].value
        if isinstance(value, np.ndarray) and value.dtype != object:
            value.fill(1 if value.dtype == bool else 77)
        del value
    case.feed(workspace)
    net.run()
    for index, again in enumerate(outputs_of(workspace, case.definition)):
        what = f"{case.name} is declared pure, but in a second run its output {index}"
        compare(again, results[index], 0, 0, what)


def _check_fresh(case: Case) -> None:
    """While the first outputs are held, a second run may not use their memory."""
    workspace = case.workspace()
    net = workspace.create_net(NetDef(op=[case.definition]))
    net.run()
    held = {n: workspace.blobs[n].value for n in case.definition.output if n not in case.inputs}
    net.run()
    for name, first in held.items():
        require(
            not isinstance(first, np.ndarray)
            or not np.shares_memory(first, workspace.blobs[name].value),
            f"{case.name} is declared fresh, but gives the same memory in two runs",
        )


def _check_in_place(case: Case, results: list[Any], rtol: float, atol: float) -> None:
    for i, name in enumerate(case.definition.input):
        for o, output in enumerate(case.definition.output):
            is_free = name and name not in case.definition.output and output not in case.inputs
            if is_free and has_pair(case.kernel.inplace, i, o):
                variant, workspace = OperatorDef(), case.workspace()
                variant.CopyFrom(case.definition)
                variant.output[o] = name
                in_place = case.run(variant, workspace)
                _check_memory(case, variant, workspace)
                for index, result in enumerate(results):
                    what = f"with input {i} as output {o}, {case.name}'s output {index}"
                    if result is not None:
                        compare(in_place[index], result, rtol, atol, what)


def _is_float32(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == np.float32
