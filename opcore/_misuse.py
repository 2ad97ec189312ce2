"""Telling a caller that an argument is of the wrong kind, whatever stumbled over it."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from types import TracebackType, UnionType
from typing import Any, ParamSpec, TypeVar, get_args, get_origin

from opcore._errors import NetError, OpcoreError, also, shown
from opcore._limits import NET_DEPTH, SCHEMA_DEPTH, STEP_DEPTH

_P = ParamSpec("_P")
_R = TypeVar("_R")
_STUMBLES = (TypeError, AttributeError, ValueError, LookupError, OverflowError, RecursionError)
# An error that has passed through any other code is the user's own, and is left as it is.
_OUR_PACKAGES = sys.stdlib_module_names | {"opcore", "numpy", "google"}
_TOO_DEEP = (
    f"nested too deeply: nets may lie at most {NET_DEPTH} deep within each other, "
    f"steps {STEP_DEPTH} and the fields of a schema {SCHEMA_DEPTH}"
)


def require(value: object, kind: Any, subject: str, wanted: str) -> None:
    """Refuse a value that would otherwise be kept, and fail far from its cause."""
    if not isinstance(value, kind):
        error = NetError(f"{subject} must be {wanted}, not {shown(value)}")
        raise also(error, TypeError, AttributeError)


def as_name(name: object) -> str:
    try:
        return name.decode() if isinstance(name, bytes) else str(name)
    except (UnicodeError, RecursionError) as error:
        raise also(NetError(f"a name is text, not {shown(name)}"), type(error)) from None


def as_path(path: Any) -> str:
    """What a user means by a path, which may start with `~`."""
    require(path, str | bytes | os.PathLike, "a path", "text or an os.PathLike")
    text = os.fsdecode(path)
    if "\0" in text:
        raise also(OpcoreError(f"{text!r} cannot be the path of a file"), ValueError)
    return os.path.expanduser(text)


def explains_misuse(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Turns the raw errors of a public function into NetErrors that name the argument at fault.

    Each keeps its first class too. Nothing is checked until the call has failed, so whatever works
    in spite of the annotations goes on working.
    """

    @functools.wraps(function)
    def explained(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if not _is_our_stumble(error):
                raise
            cause = None if _is_too_deep(error) else error
            raise also(_diagnosis(error, function, args, kwargs), type(error)) from cause

    return explained


@contextlib.contextmanager
def explaining_depth() -> Iterator[None]:
    """What lies far past a limit on nesting stops protobuf or Python before opcore can count."""
    try:
        yield
    except Exception as error:
        if _is_explained(error) or not _is_too_deep(error):
            raise
        raise also(NetError(f"what was given is {_TOO_DEEP}"), type(error)) from None


def _is_too_deep(error: Exception) -> bool:
    is_protobufs_limit = _is_protobufs(error) and "depth" in str(error).lower()
    return is_protobufs_limit or isinstance(error, RecursionError)


def _is_explained(error: Exception) -> bool:
    """One with a note of its operator is a kernel's own."""
    return isinstance(error, OpcoreError) or hasattr(error, "__notes__")


def _is_our_stumble(error: Exception) -> bool:
    is_raw = isinstance(error, _STUMBLES) or _is_protobufs(error)
    packages = set(_packages(error.__traceback__))
    return is_raw and not _is_explained(error) and packages <= _OUR_PACKAGES


def _is_protobufs(error: Exception) -> bool:
    return type(error).__module__.startswith("google.protobuf")


def _packages(traceback: TracebackType | None) -> Iterator[str]:
    while traceback:
        yield traceback.tb_frame.f_globals.get("__name__", "").partition(".")[0]
        traceback = traceback.tb_next


def _diagnosis(
    error: Exception, function: Callable[..., Any], args: Any, kwargs: Mapping[str, Any]
) -> NetError:
    import inspect  # Only errors need it, and start-up time counts.

    name = function.__qualname__.removesuffix(".__init__").removesuffix(".__post_init__")
    signature = inspect.signature(function)
    try:
        given = signature.bind(*args, **kwargs).arguments
    except TypeError:
        return NetError(str(error))
    given.pop("self", None)
    for key, value in given.items():
        annotation = signature.parameters[key].annotation
        classes = _classes(annotation)
        is_single = signature.parameters[key].kind.name[:3] != "VAR"
        if is_single and classes and not isinstance(value, classes):
            wanted = " or ".join(each.__name__.removesuffix("Type") for each in classes)
            return NetError(f"{name}: {key} must be {wanted}, not {shown(value)}")
    if _is_too_deep(error):
        return NetError(f"{name}: what was given is {_TOO_DEEP}")
    cause = str(error)
    if isinstance(error, AttributeError) and error.name:
        cause = f"{shown(error.obj)} is the wrong kind of object"
    values = ", ".join(f"{key}={shown(value)}" for key, value in given.items())
    return NetError(f"{name} cannot take ({values}): {cause}")


def _classes(annotation: Any) -> tuple[type, ...]:
    """The classes that an annotation allows, or none if it does not simply list some."""
    members = get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
    classes = tuple(get_origin(each) or each for each in members)
    is_plain = all(
        isinstance(each, type)
        and each.__module__ not in ("typing", "inspect")
        and not getattr(each, "_is_protocol", False)
        for each in classes
    )
    return (*classes, *[int] * (float in classes)) if is_plain else ()
