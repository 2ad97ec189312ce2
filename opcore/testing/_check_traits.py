"""Checking the traits that passes and shape inference rely on, by runs on other values."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opcore._errors import OpcoreWarning
from opcore.frontend._shapes import type_of, types_by_rule
from opcore.graph._uses import find_kernel, uses
from opcore.proto import OperatorDef
from opcore.registry._kernel import Kernel
from opcore.registry._registry import Registry, default_registry
from opcore.runtime._workspace import Workspace
from opcore.runtime.blobs._blob import describe
from opcore.testing._case import Case
from opcore.testing._comparing import compare, require

# In elements. Each input costs a few more runs, which large ones are spared.
_MOST_VARIED = 10_000


def check_reach(case: Case, touched: set[str]) -> None:
    """It touched only what its definition names, and its inner nets as `scope` maps them."""
    kernel, definition = case.kernel, case.definition
    reaches = kernel.reaches_workspace
    if reaches(definition) if callable(reaches) else reaches:
        return
    used = uses(
        definition, lambda op: kernel if op is definition else find_kernel(op, case.registry)
    )
    if strays := sorted(touched - {"", *used.reads, *used.may_read, *used.writes}):
        trait = "its scope hides" if kernel.scope else "it does not name, without reaches_workspace"
        _undeclared(kernel, f"{case.name} touches the blobs {strays}, which {trait}")


def check_shapes(case: Case, results: list[Any]) -> None:
    """The rule holds whatever the values are, and only those of `sized_by` change a shape."""
    kernel, arrays = case.kernel, _arrays(case)
    types = {name: type_of(x) for name, x in arrays.items()}
    ruled = types_by_rule(case.definition, kernel, types)

    def check_rule(outputs: list[Any], when: str = "") -> None:
        for index, (name, y) in enumerate(zip(case.definition.output, outputs, strict=True)):
            if name in ruled:
                require(
                    isinstance(y, np.ndarray) and type_of(y) == ruled[name],
                    f"{case.name}'s shape rule gives {describe(ruled[name])} for output {index}, "
                    f"which is {describe(y)}{when}",
                )

    check_rule(results)
    # Native code may trust its indices, so it is given other values only if it declares traits.
    is_safe = kernel.arrays == "numpy" or _declares_traits(kernel)
    if not (is_safe and (kernel.pure or kernel.random)):
        return
    for position, changed in _variations(arrays):
        is_declared = position in kernel.sized_by
        if is_declared and not ruled:
            continue
        outputs = _outputs_unless_refused(case, changed)
        if outputs is None:
            continue
        check_rule(outputs, f" for other values of input {position}")
        for index, (y, other) in enumerate(zip(results, outputs, strict=True)):
            if not is_declared and _is_array(y, other) and y.shape != other.shape:
                _undeclared(
                    kernel,
                    f"the shape of {case.name}'s output {index} depends on the values of input "
                    f"{position}, which sized_by does not list",
                )
                return


def check_random(case: Case) -> None:
    """If it changed anything that outlives the operator, a second operator would see that."""
    first, second = case.run(case.seeded()), case.run(case.seeded())
    for index, (y, again) in enumerate(zip(first, second, strict=True)):
        what = f"{case.name} is declared random, but with the same seed its output {index}"
        compare(again, y, 0, 0, what)


def check_elementwise(case: Case, results: list[Any], rtol: float, atol: float) -> None:
    """Elements that are drawn from the inputs give those drawn alike from the outputs."""
    claim = f"{case.name} is declared elementwise, but"
    outputs = {index: y for index, y in enumerate(results) if isinstance(y, np.ndarray)}
    shape = next((y.shape for y in outputs.values()), (0,))
    size, has_arguments = int(np.prod(shape)), bool(case.definition.arg)
    if not size:
        return
    require(all(y.shape == shape for y in outputs.values()), f"{claim} its outputs differ in shape")
    whole = {}
    for name, x in _arrays(case).items():
        problem = f"{claim} its input {describe(x)} is not broadcast to {list(shape)}"
        require(x.size <= size, problem)
        if np.squeeze(x).shape == tuple(n for n in shape if n != 1):
            whole[name] = x
        elif x.size > 1:
            if has_arguments:
                return  # They may say how it lines up with the others.
            require(_broadcasts(x.shape, shape), problem)
            whole[name] = np.broadcast_to(x, shape)
    if not case.kernel.pure or size == 1:
        return
    drawn = np.random.default_rng(0).integers(0, size, shape)
    # Without arguments it cannot care about axes, so it must take a vector too.
    for places in [drawn] if has_arguments else [drawn, drawn.ravel()[1:]]:
        again = _outputs_unless_refused(case, {n: x.ravel()[places] for n, x in whole.items()})
        if again is None:
            raise AssertionError(f"{claim} it refuses its own elements as {list(places.shape)}")
        for index, y in outputs.items():
            what = f"{claim} with its elements rearranged, its output {index}"
            compare(np.ravel(again[index]), y.ravel()[places].ravel(), rtol, atol, what)


def check_computes(case: Case, rtol: float, atol: float) -> None:
    """It gives and refuses what the named operator does, for other values too."""
    claim = f"{case.name} is declared to compute {case.kernel.computes}, but"
    registry, named = default_registry(), case.seeded()
    named.type = case.kernel.computes
    for field in ("domain", "op_version", "engine", "device_option"):
        named.ClearField(field)
    named.device_option.random_seed = case.definition.device_option.random_seed
    default = find_kernel(named, registry)
    require(default, f"{claim} there is no such operator")
    if default is case.kernel:
        return
    for changed in [{}, *(each for _, each in _variations(_arrays(case)))]:
        own = _outputs_unless_refused(case, changed)
        expected = _outputs_unless_refused(case, changed, named, registry)
        when = f"for {changed}" if changed else "for these inputs"
        if own is None or expected is None:
            require(own is expected, f"{claim} only one of the two fails {when}")
            continue
        for index, (y, wanted) in enumerate(zip(own, expected, strict=True)):
            what = f"{claim} {when} its output {index}"
            require(describe(y) == describe(wanted), f"{what} is {describe(y)}")
            compare(y, wanted, rtol, atol * _magnitude(wanted), what)


def _declares_traits(kernel: Kernel[..., Any]) -> bool:
    return any(
        (
            kernel.computes,
            kernel.shape,
            kernel.sized_by,
            kernel.elementwise,
            kernel.random,
            kernel.portable,
            kernel.thread_safe,
            kernel.scope,
            kernel.reaches_workspace,
        )
    )


def _undeclared(kernel: Kernel[..., Any], message: str) -> None:
    """A kernel that declares no trait at all may be older than they are, so it is only warned."""
    require(not _declares_traits(kernel), message)
    warnings.warn(message, OpcoreWarning, stacklevel=4)


def _arrays(case: Case) -> dict[str, NDArray[Any]]:
    """The inputs that are tensors, as their blobs hold them."""
    workspace = case.workspace()
    values = {name: workspace.fetch_blob(name) for name in case.inputs}
    return {name: x for name, x in values.items() if isinstance(x, np.ndarray)}


def _variations(arrays: Mapping[str, NDArray[Any]]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each input in turn, by its position, with other values of the same type."""
    if sum(x.size for x in arrays.values()) > _MOST_VARIED:
        return
    for name, x in arrays.items():
        seen = {x.tobytes()}
        for values in _other_values(x.ravel()) if x.size else ():
            other = np.asarray(values, x.dtype).reshape(x.shape)
            if other.tobytes() not in seen:
                seen.add(other.tobytes())
                yield int(name.removeprefix("x")), {name: other}


def _other_values(x: NDArray[Any]) -> list[NDArray[Any]]:
    is_first = np.arange(x.size) == 0
    with np.errstate(all="ignore"):
        if x.dtype.kind == "f":
            return [np.zeros_like(x), x * -2, np.where(is_first, np.nan, abs(x) + 1)]
        if x.dtype.kind in "iu":
            # Lengths keep their sum in the last two, and a shape its size in the last one.
            return [np.zeros_like(x), x + 1, np.where(is_first, x.sum(dtype=x.dtype), 0), x[::-1]]
    return [np.zeros_like(x), np.ones_like(x)] if x.dtype == bool else [x[:1].repeat(x.size)]


def _outputs_unless_refused(
    case: Case,
    changed: Mapping[str, Any],
    definition: OperatorDef | None = None,
    registry: Registry | None = None,
) -> list[Any] | None:
    """With another `definition` and `registry`, it runs on the CPU."""
    if registry is None:
        workspace = case.workspace(changed)
    else:
        workspace = Workspace(registry=registry)
        for name, value in {**case.inputs, **changed}.items():
            workspace.feed_blob(name, value)
    try:
        with warnings.catch_warnings(action="ignore"):
            return case.run(definition or case.seeded(), workspace)
    except Exception:
        return None


def _is_array(*values: Any) -> bool:
    return all(isinstance(each, np.ndarray) for each in values)


def _broadcasts(small: tuple[int, ...], large: tuple[int, ...]) -> bool:
    pairs = zip(reversed(small), reversed(large), strict=False)
    return len(small) <= len(large) and all(n in (1, m) for n, m in pairs)


def _magnitude(y: Any) -> float:
    """The rounding of a sum grows with its terms, even where they cancel."""
    if not (isinstance(y, np.ndarray) and y.dtype.kind == "f"):
        return 1
    return float(np.abs(y[np.isfinite(y)]).max(initial=1))
