"""What a kernel's Python signature says about its inputs, outputs and arguments."""

import functools
import inspect
import sys
import types
import typing
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

REQUIRED: Any = inspect.Parameter.empty
# Parameters with these names are filled in by the runtime.
_SERVICES = ("ctx", "out", "event")
_ITEM_TYPES = ("int", "float", "bool", "str", "bytes", "NetDef", "TensorProto")


class Count(NamedTuple):
    """How many inputs or outputs an operator may have; `most` is None for any number."""

    least: int
    most: int | None

    def admits(self, count: int) -> bool:
        return self.least <= count and (self.most is None or count <= self.most)

    def __str__(self) -> str:
        if self.most is None:
            return f"{self.least} or more"
        return str(self.least) if self.least == self.most else f"{self.least} to {self.most}"


class Parameter(NamedTuple):
    """One argument of an operator. `item` names the type of its values; None takes any."""

    keyword: str
    default: Any
    item: str | None = None
    container: Literal["list", "tuple", "array"] | None = None
    choices: tuple[Any, ...] = ()

    @property
    def name(self) -> str:
        return self.keyword.removesuffix("_")

    @property
    def type_text(self) -> str:
        item = "|".join(map(repr, self.choices)) or self.item or "any"
        if self.container == "array":
            return "array"
        return f"list[{item}]" if self.container else item

    def __str__(self) -> str:
        text = f"{self.name}: {self.type_text}"
        if self.default is REQUIRED:
            return text
        return f"{text} = {self.default!r}" if _has_stable_repr(self.default) else f"{text} = ..."


class Signature(NamedTuple):
    input_names: tuple[str, ...]
    inputs: Count
    outputs: Count
    parameters: dict[str, Parameter]
    takes_any_argument: bool
    init_services: frozenset[str]
    call_services: frozenset[str]
    context_comes_first: bool
    is_coroutine: bool
    # If so, even a tuple that it returns is one value.
    returns_one: bool
    # It is annotated `-> None`, so the runtime has no result to store.
    stores_nothing: bool

    @property
    def is_async(self) -> bool:
        return self.is_coroutine or "event" in self.call_services

    def __str__(self) -> str:
        parts = list(self.input_names)
        if self.parameters:
            parts += ["*"] if self.inputs.most is not None else []
            parts += map(str, self.parameters.values())
        parts += ["**arguments"] if self.takes_any_argument else []
        if self.outputs == Count(0, None):
            return f"({', '.join(parts)})"
        plural = "" if self.returns_one else "s"
        return f"({', '.join(parts)}) -> {self.outputs} output{plural}"


def read_signature(
    function: Callable[..., Any], outputs: int | tuple[int, int | None] | None
) -> Signature:
    """Raise TypeError for a signature that the runtime could not call."""
    is_class = inspect.isclass(function)
    if not is_class and inspect.isclass(without_partials(function)):
        raise TypeError("a partial of a class cannot be a kernel; write a subclass")
    call = _method(function, "__call__") if is_class else function
    if call is None:
        raise TypeError("a kernel class needs a __call__ method, which takes the inputs")
    init = _method(function, "__init__") if is_class else None
    written = inspect.signature(call)
    call_parameters = list(written.parameters.values())[is_class:]
    init_parameters = list(inspect.signature(init).parameters.values())[1:] if init else []
    positional = [p for p in call_parameters if p.kind <= p.VAR_POSITIONAL]
    context_comes_first = bool(positional) and positional[0].name == "ctx"
    inputs = _inputs(positional[context_comes_first:])
    keywords = [p for p in call_parameters if p.kind > p.VAR_POSITIONAL and p.name not in _SERVICES]
    if is_class and keywords:
        raise TypeError(f"argument {keywords[0].name!r} belongs in __init__, not in __call__")
    if any(p.name in ("out", "event") for p in init_parameters):
        raise TypeError("'out' and 'event' belong in __call__, not in __init__")
    keywords += [p for p in init_parameters if p.name != "ctx" and p.kind != p.VAR_POSITIONAL]
    parameters = [found for p in keywords for found in _parameters(p, init or call)]
    services = frozenset(p.name for p in call_parameters if p.name in _SERVICES)
    is_coroutine = inspect.iscoroutinefunction(_written_function(call))
    if is_coroutine + ("event" in services) + ("out" in services) > 1:
        raise TypeError("a kernel may use only one of `async def`, 'event' and 'out'")
    if is_class and hasattr(function, "__aenter__") and not is_coroutine:
        raise TypeError("a kernel with `__aenter__` needs an `async def __call__`")
    if any(p.name == "out" and p.default is not None for p in call_parameters):
        raise TypeError("write `out=None`, since there is not always a buffer to offer")
    if isinstance(outputs, int):
        outputs = (outputs, outputs)
    if outputs is None:
        outputs = (0, None) if "event" in services else _annotated_outputs(written, call)
    variadic = any(p.kind == p.VAR_POSITIONAL for p in inputs)
    required = sum(p.default is p.empty for p in inputs) - variadic
    return Signature(
        input_names=tuple(map(_input_text, inputs)),
        inputs=Count(required, None if variadic else len(inputs)),
        outputs=Count(*outputs),
        parameters={p.name: p for p in parameters if p is not None},
        takes_any_argument=None in parameters,
        init_services=frozenset(p.name for p in init_parameters if p.name == "ctx"),
        call_services=services,
        context_comes_first=context_comes_first,
        is_coroutine=is_coroutine,
        returns_one=tuple(outputs) == (1, 1),
        stores_nothing=written.return_annotation is None,
    )


def without_partials(function: Callable[..., Any]) -> Callable[..., Any]:
    while isinstance(function, functools.partial):
        function = function.func
    return function


def _written_function(call: Callable[..., Any]) -> Callable[..., Any]:
    """The `def` that runs when a partial or a callable object is called."""
    call = without_partials(call)
    method = _method(type(call), "__call__")
    return method if inspect.isfunction(method) and not hasattr(call, "__wrapped__") else call


def _method(owner: Any, name: str) -> Callable[..., Any] | None:
    return next((vars(base)[name] for base in owner.__mro__[:-1] if name in vars(base)), None)


def _inputs(positional: list[inspect.Parameter]) -> list[inspect.Parameter]:
    inputs = [p for p in positional if p.name not in _SERVICES]
    if positional[: len(inputs)] != inputs:
        raise TypeError("'ctx', 'out' and 'event' go after the inputs ('ctx' may also go first)")
    return inputs


def _input_text(parameter: inspect.Parameter) -> str:
    if parameter.kind == parameter.VAR_POSITIONAL:
        return f"*{parameter.name}"
    return parameter.name if parameter.default is parameter.empty else f"[{parameter.name}]"


def _resolve(annotation: Any, function: Callable[..., Any]) -> Any:
    """Evaluate one annotation, so that the others may name types that exist only for checkers."""
    if type(annotation) is type or annotation is Any:
        return annotation
    function = inspect.unwrap(_written_function(inspect.unwrap(function)))
    module = sys.modules.get(getattr(function, "__module__", ""))
    namespace = getattr(function, "__globals__", vars(module) if module else {})
    holder = types.SimpleNamespace(__annotations__={"value": annotation})
    return typing.get_type_hints(holder, namespace)["value"]


def _parameters(
    declared: inspect.Parameter, function: Callable[..., Any]
) -> Iterator[Parameter | None]:
    """The arguments that one Python parameter stands for; None stands for 'any others'."""
    annotation = Any if declared.annotation is declared.empty else declared.annotation
    try:
        annotation = _resolve(annotation, function)
    except NameError as error:
        raise TypeError(f"the annotation of {declared.name!r} is unusable: {error}") from None
    if declared.kind != declared.VAR_KEYWORD:
        yield _parameter(declared.name, annotation, declared.default)
    elif typing.get_origin(annotation) is typing.Unpack:
        (group,) = typing.get_args(annotation)
        for name, member in typing.get_type_hints(group).items():
            yield _parameter(name, member, REQUIRED if name in group.__required_keys__ else ...)
    else:
        yield None


def _parameter(keyword: str, annotation: Any, default: Any) -> Parameter:
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        members = [member for member in typing.get_args(annotation) if member is not type(None)]
        annotation = members[0] if len(members) == 1 else Any
    origin = typing.get_origin(annotation) or annotation
    if getattr(origin, "__name__", None) in ("ndarray", "NDArray"):
        return Parameter(keyword, default, container="array")
    container: Literal["list", "tuple"] | None = None
    if origin in (list, tuple, Sequence):
        container = "list" if origin is list else "tuple"
        annotation = next(iter(typing.get_args(annotation)), Any)
    choices = typing.get_args(annotation) if typing.get_origin(annotation) is Literal else ()
    item = getattr(type(choices[0]) if choices else annotation, "__name__", None)
    if item not in (*_ITEM_TYPES, "Any", "object"):
        raise TypeError(
            f"argument {keyword!r} is annotated {annotation}, which a net cannot store; "
            f"use one of {', '.join(_ITEM_TYPES)}, a Literal, or a sequence of them"
        )
    return Parameter(keyword, default, item if item in _ITEM_TYPES else None, container, choices)


def _annotated_outputs(
    written: inspect.Signature, call: Callable[..., Any]
) -> tuple[int, int | None]:
    annotation = written.return_annotation
    try:
        annotation = Any if annotation is REQUIRED else _resolve(annotation, call)
    except (NameError, AttributeError, TypeError):  # It was written for a type checker alone.
        return 0, None
    if inspect.isclass(annotation) and issubclass(annotation, tuple):
        fields = getattr(annotation, "_fields", None)
        return (len(fields), len(fields)) if fields else (0, None)
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    members = typing.get_args(annotation) if is_union else (annotation,)
    sequences = [m for m in members if (typing.get_origin(m) or m) in (tuple, list, Sequence)]
    if annotation is type(None):
        return 0, 0
    if annotation is not Any and not sequences:
        return 1, 1
    items = typing.get_args(annotation)
    if typing.get_origin(annotation) is tuple and items and ... not in items:
        return len(items), len(items)
    return 0, None


def _has_stable_repr(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(_has_stable_repr, value))
    return value is None or type(value) in (bool, int, float, str, bytes)
