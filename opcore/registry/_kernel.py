"""The `@op` decorator, and the `Kernel` objects that it makes."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Generic, ParamSpec, TypeAlias, TypedDict, TypeVar, Unpack

from opcore.registry._gradient import Gradient, GradientRule, gradient
from opcore.registry._signature import Signature, read_signature, without_partials

P = ParamSpec("P")
R = TypeVar("R")
# Pairs of an input's index and an output's: listed, all or none, or tested by a function.
Pairs: TypeAlias = Mapping[int, int] | bool | Callable[[int, int], bool]
# From the inputs' `TensorType`s and the parsed arguments to the outputs'. None is "not known".
ShapeRule: TypeAlias = Callable[[Sequence[Any], Mapping[str, Any]], Sequence[Any]]
# From an `OperatorDef` to the outer name of each name in its inner nets that has one.
ScopeRule: TypeAlias = Callable[[Any], Mapping[str, str]]


class KernelOptions(TypedDict, total=False):
    """The keywords of `op`, for helpers that pass them on."""

    pure: bool
    blocks: bool | None
    outputs: int | tuple[int, int | None] | None
    inplace: Pairs
    updates: Pairs
    aliases: Mapping[int, int] | None
    fresh: bool
    ufunc: Callable[..., Any] | None
    multithreaded: bool
    input_errors: tuple[type[Exception], ...]
    arrays: str
    devices: Sequence[str]
    engine: str
    overrides: bool
    gradient: GradientRule | None
    doc: str | None
    domain: str
    version: int
    computes: str
    shape: ShapeRule | None
    sized_by: Sequence[int]
    elementwise: bool
    random: bool
    portable: bool
    host_inputs: Sequence[int] | bool
    host_outputs: bool
    inputs_anywhere: Sequence[int] | bool
    thread_safe: bool
    scope: ScopeRule | None
    reaches_workspace: bool | Callable[[Any], bool]


@dataclass(frozen=True, eq=False, repr=False)
class Kernel(Generic[P, R]):
    """One implementation of an operator. Calling it calls the function or class that it wraps."""

    name: str
    function: Callable[P, R]
    pure: bool = False
    blocks: bool | None = None
    outputs: int | tuple[int, int | None] | None = None
    inplace: Pairs = False
    updates: Pairs = False
    aliases: Mapping[int, int] | None = None
    fresh: bool = False
    ufunc: Callable[..., Any] | None = None
    multithreaded: bool = False
    input_errors: tuple[type[Exception], ...] = ()
    arrays: str = "numpy"
    devices: Sequence[str] = ("cpu",)
    engine: str = ""
    overrides: bool = False
    gradient: GradientRule | None = None
    doc: str | None = None
    _stacked_on: "Kernel[P, R] | None" = None
    _: KW_ONLY
    domain: str = ""
    version: int = 0
    computes: str = ""
    shape: ShapeRule | None = None
    sized_by: Sequence[int] = ()
    elementwise: bool = False
    random: bool = False
    portable: bool = False
    host_inputs: Sequence[int] | bool = ()
    host_outputs: bool = False
    inputs_anywhere: Sequence[int] | bool = ()
    thread_safe: bool = False
    scope: ScopeRule | None = None
    reaches_workspace: bool | Callable[[Any], bool] = False

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<Kernel {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        from opcore.registry._pickling import reduced

        return reduced(self)

    @cached_property
    def signature(self) -> Signature:
        """Its inputs, outputs and arguments, as its Python signature gives them."""
        try:
            return read_signature(self.function, self.outputs)
        except (TypeError, ValueError) as error:
            raise TypeError(f"operator {self.name!r}: {error}") from None

    @cached_property
    def gradient_rule(self) -> Gradient | None:
        """Internal: one object, so that two libraries which hold this kernel are seen to agree."""
        if self.gradient is None:
            return None
        return gradient(self.name, overrides=self.overrides, domain=self.domain)(self.gradient)

    @property
    def stack(self) -> "list[Kernel[P, R]]":
        """Internal: this kernel, and those of the `@op` decorators beneath its own."""
        return [self, *(self._stacked_on.stack if self._stacked_on else ())]

    @property
    def may_block(self) -> bool:
        """Internal: whether a call may wait for something other than the processor."""
        if self.blocks is None:
            return not (self.pure or self.signature.is_coroutine)
        return self.blocks

    @property
    def help(self) -> str:
        """What listings say of it."""
        return inspect.cleandoc(self.doc or without_partials(self.function).__doc__ or "")


def _is_count(value: object) -> bool:
    return type(value) is int and value >= 0


def _are_positions(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str) and all(map(_is_count, value))


# Traits, what each must be, and the test of that. A wrong one would only show as a wrong result.
_TRAITS: list[tuple[str, str, Callable[[Any], bool]]] = [
    ("domain computes", "a string", lambda v: isinstance(v, str)),
    ("version", "an int of 0 or more", _is_count),
    ("shape scope", "a function or None", lambda v: v is None or callable(v)),
    ("sized_by", "positions of inputs, such as (1,)", _are_positions),
    (
        "host_inputs inputs_anywhere",
        "positions of inputs, or a bool",
        lambda v: type(v) is bool or _are_positions(v),
    ),
    ("elementwise random portable host_outputs thread_safe", "a bool", lambda v: type(v) is bool),
    ("reaches_workspace", "a bool or a function", lambda v: type(v) is bool or callable(v)),
]
_TRAIT_TESTS = {key: (what, test) for keys, what, test in _TRAITS for key in keys.split()}


def op(name: str, /, **options: Unpack[KernelOptions]) -> Callable[[Callable[P, R]], Kernel[P, R]]:
    """Declare a function or class to be a kernel of the operator `name`.

    Positional parameters are the input blobs and keyword-only ones are the arguments; a class
    takes the arguments in `__init__` and the inputs in `__call__`. Nothing is registered until the
    library that holds the kernel is loaded. docs/plugins.md describes each option.
    """
    if not isinstance(name, str) or not name:
        raise TypeError('op takes the name of the operator, as in @opcore.op("Twice")')
    if isinstance(options.get("devices"), str):
        raise TypeError(f'operator {name!r}: devices is a sequence of names, such as ("cpu",)')
    for key, value in options.items():
        if key in _TRAIT_TESTS and not _TRAIT_TESTS[key][1](value):
            raise TypeError(
                f"operator {name!r}: {key} must be {_TRAIT_TESTS[key][0]}, not {value!r:.200}"
            )
    if options.get("pure") and options.get("random"):
        raise TypeError(f"operator {name!r}: it cannot be both pure and random")
    if options.get("engine") == "DEFAULT":
        options["engine"] = ""

    def declare(function: Callable[P, R]) -> Kernel[P, R]:
        if isinstance(function, Kernel):
            return Kernel(name, function.function, _stacked_on=function, **options)
        return Kernel(name, function, **options)

    return declare


def has_pair(pairs: Pairs, input_index: int, output_index: int) -> bool:
    if isinstance(pairs, bool):
        return pairs
    if callable(pairs):
        return pairs(input_index, output_index)
    return pairs.get(input_index) == output_index
