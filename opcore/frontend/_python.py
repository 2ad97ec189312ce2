"""Operators that call a Python function. A net holds only a key into this process's table.

A key that came from a file is looked up like any other, and is unpickled only on request.
"""

import copy
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from opcore._errors import NetError, summarize
from opcore.frontend._operators import CreateOperator
from opcore.graph._uses import all_operators
from opcore.proto import NetDef, OperatorDef

_Function: TypeAlias = Callable[..., object]
# A function, or (builder, args, kwargs), from which each created operator makes its own.
PythonSource: TypeAlias = _Function | tuple[Callable[..., _Function], Sequence[Any], dict[str, Any]]

_functions: dict[bytes, tuple[_Function, _Function | None]] = {}
_builders: dict[bytes, Any] = {}
# By the functions' ids, which stay theirs because `_functions` keeps them alive.
_tokens: dict[tuple[int, int], bytes] = {}


def CreatePythonOperator(
    f: PythonSource,
    inputs: Any,
    outputs: Any,
    grad_f: PythonSource | None = None,
    pass_workspace: bool = False,
    python_func_type: Callable[[Any], Any] | None = None,
    *args: Any,
    **kwargs: Any,
) -> OperatorDef:
    """An operator that calls `f(inputs, outputs)`. The rest is passed on to `CreateOperator`."""
    kwargs |= python_arguments(f, grad_f, python_func_type, pass_workspace)
    return CreateOperator("Python", inputs, outputs, *args, **kwargs)


def python_function(definition: OperatorDef) -> _Function:
    """The function that a Python or PythonGradient operator calls. A builder is called anew."""
    is_gradient = definition.type.endswith("Gradient")
    keys = {argument.name: argument.s for argument in definition.arg}
    function: _Function | None
    if pickled := keys.get("pickled_grad_builder" if is_gradient else "pickled_builder"):
        if pickled not in _builders:
            raise NetError(
                "its builder was pickled by another process, and unpickling could run any code",
                hint="Build the net in this process, or give it to opcore.unpickle_builders.",
            )
        builder, args, kwargs = _builders[pickled]
        function = builder(*copy.deepcopy(args), **copy.deepcopy(kwargs))
        if not callable(function):
            raise NetError(f"its builder must return a function, not {type(function).__name__}")
    elif (token := keys.get("token", b"")) in _functions:
        function = _functions[token][is_gradient]
    elif "pickled_builder" in keys and is_gradient:
        function = None
    else:
        raise NetError(
            f"this process has no function with the token {token.decode(errors='replace')!r}",
            hint="A function is not saved with its net: build the net in this process.",
        )
    if function is None:
        raise NetError("the Python operator has no gradient function", hint="Give it a grad_f.")
    return function


def unpickle_builders(net: NetDef) -> None:
    """Trust a net from another process with its `pickled_builder`s. This runs code from it."""
    import pickle

    for operator in all_operators(net.op):
        for argument in operator.arg:
            if argument.name in ("pickled_builder", "pickled_grad_builder") and argument.s:
                try:
                    builder, args, kwargs = pickle.loads(argument.s)
                except Exception as error:
                    raise NetError(f"a builder cannot be unpickled: {summarize(error)}") from error
                _builders[argument.s] = builder, args, kwargs


def functions_of(net: NetDef) -> dict[bytes, Any]:
    """The entries of this process's tables that a net needs, each as a pair."""
    keys = [argument.s for operator in all_operators(net.op) for argument in operator.arg]
    found: dict[bytes, Any] = {key: (None, _builders[key]) for key in keys if key in _builders}
    return found | {key: _functions[key] for key in keys if key in _functions}


def adopt_functions(entries: dict[bytes, Any]) -> None:
    """Take what `functions_of` gave, here or in another process."""
    for key, (function, other) in entries.items():
        if function is None:
            _builders.setdefault(key, other)
        else:
            _functions.setdefault(key, (function, other))


def python_arguments(
    f: Any, grad_f: Any, python_func_type: Any, pass_workspace: bool
) -> dict[str, Any]:
    """Register the functions, and give the arguments by which an operator finds them."""
    if python_func_type is not None:
        pair = python_func_type(f)
        f, grad_f = pair.forward, getattr(pair, "backward", grad_f)
    arguments: dict[str, Any] = {"pass_workspace": pass_workspace or None}
    if grad_f is not None and isinstance(f, tuple) != isinstance(grad_f, tuple):
        raise NetError("f and grad_f must both be functions, or both (builder, args, kwargs)")
    if isinstance(f, tuple):
        grad_key = grad_f and _register_builder(grad_f)
        return arguments | {
            "pickled_builder": _register_builder(f),
            "pickled_grad_builder": grad_key,
        }
    for function in (f,) if grad_f is None else (f, grad_f):
        if not callable(function):
            raise NetError(f"a Python operator calls a function, not {type(function).__name__}")
    # Random, so that a net from another process never calls a namesake of its function.
    fresh = f"{getattr(f, '__name__', type(f).__name__)}:{os.urandom(8).hex()}".encode()
    token = _tokens.setdefault((id(f), id(grad_f)), fresh)
    _functions[token] = f, grad_f
    return arguments | {"token": token}


def _register_builder(source: tuple[Any, ...]) -> bytes:
    import pickle  # Few nets need it, and start-up time counts.

    if len(source) != 3 or not callable(source[0]):
        raise NetError("a Python operator's builder is given as (builder, args, kwargs)")
    try:
        key = pickle.dumps(source)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise NetError(f"a builder and its arguments must be picklable: {error}") from error
    _builders[key] = source[0], *copy.deepcopy(source[1:])
    return key
