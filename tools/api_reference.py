"""The API reference: pages of MyST Markdown, made from the public names and their docstrings.

public_api.py decides which names are public. Sphinx's autodoc is not used because it reads
docstrings as reStructuredText, and ours are Markdown.
"""

import functools
import inspect
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from public_api import PACKAGES, public_members, public_modules
from sphinx.pycode import ModuleAnalyzer
from sphinx.util.typing import stringify_annotation

from opcore.registry._hooks import KINDS

HOOKS_PAGE = Path(__file__).parents[1] / "docs" / "plugins.md"
# Options and fields that are explained in the manual's tables. These entries link to them.
_TABLES = {
    "op": "plugins.md#kernels",
    "Kernel": "plugins.md#kernels",
    "KernelOptions": "plugins.md#kernels",
    "ExecutorOptions": "executors.md#options",
    "Context": "plugins.md#kernels",
    "Pass": "passes.md",
    "load": "models.md",
}


class _Verbatim(str):
    """Text that a signature prints without quotes."""

    def __repr__(self) -> str:
        return str(self)


def pages() -> dict[str, str]:
    """The text of each page, by the name of its package."""
    texts: dict[str, str] = {}
    for module in public_modules():
        if names := sorted(getattr(module, "__all__", ()), key=str.lower):
            page = next((p for p in PACKAGES if module.__name__.startswith(p)), module.__name__)
            level = "#" if module.__name__ == page else "##"
            title = "" if level == "#" or page in texts else f"# {page}\n\n"
            blocks = [f"{title}{level} {module.__name__}", _block("module", module.__name__)]
            blocks += [inspect.getdoc(module) or "", *(_export(module, name) for name in names)]
            texts[page] = texts.get(page, "") + "\n\n".join(blocks) + "\n\n"
    return {"opcore": texts.pop("opcore"), "hooks": "\n\n".join(_hooks()), **texts}


def _block(kind: str, head: str, *body: str, options: str = "") -> str:
    """One directive of Sphinx's Python domain. Its fence is longer than any inside it."""
    text = "\n\n".join(filter(None, body))
    fence = "`" * max([3, *(len(inner) + 1 for inner in re.findall("`+", text))])
    return f"{fence}{{py:{kind}}} {head}\n{options}\n\n{text}\n{fence}"


def _export(module: ModuleType, name: str) -> str:
    value = getattr(module, name)
    if inspect.ismodule(value):
        return ""  # It has a section of its own.
    if inspect.isroutine(value):
        return _function("function", name, value, _link_to_manual(name))
    if not inspect.isclass(value):
        return _block("data", name, _describe_object(module, name))
    home = _public_class_names()[f"{value.__module__}.{value.__qualname__}"]
    if home != f"{module.__name__}.{name}":
        return _block("class", name, f"Another name for {{py:class}}`{home}`.")
    if descriptor := getattr(value, "DESCRIPTOR", None):
        fields = ", ".join(f"`{field.name}`" for field in descriptor.fields)
        return _block("class", name, f"A protobuf message. Its fields are {fields}.")
    return _class(name, value)


def _link_to_manual(name: str) -> str:
    return f"The manual has [more about it](../{_TABLES[name]})." if name in _TABLES else ""


def _describe_object(module: ModuleType, name: str) -> str:
    """The comment on a constant, from whichever of our modules assigns it."""
    value = getattr(module, name)
    for key, source in list(sys.modules.items()):
        assigns_it = key.startswith("opcore") and vars(source).get(name, ...) is value
        if assigns_it and (comment := _comments(key).get(("", name))):
            return comment
    return f"`{value!r}`" if isinstance(value, int | float | str | tuple) else ""


def _class(name: str, cls: type) -> str:
    bases = [each for each in cls.__bases__ if each is not object and each.__name__[0] != "_"]
    links = [f"{{py:class}}`{_type(base)}`" for base in bases]
    members = dict(public_members(cls))
    constructor = members.pop("__init__", None)
    has_parameters = constructor or hasattr(cls, "_fields")
    # NamedTuple and dataclass invent a docstring that only repeats the signature.
    doc = inspect.cleandoc(cls.__doc__ or "")
    return _block(
        "exception" if issubclass(cls, BaseException) else "class",
        name + (_signature(cls) if has_parameters else ""),
        f"Bases: {', '.join(links)}" if links else "",
        "" if doc.startswith(f"{cls.__name__}(") else doc,
        _link_to_manual(name),
        inspect.cleandoc(constructor.__doc__ or "") if constructor else "",
        *(_member(cls, key, member) for key, member in members.items()),
    )


def _member(cls: type, name: str, member: Any) -> str:
    if inspect.isfunction(member) or inspect.ismethod(member):
        return _function("method", name, member)
    annotation, doc = None, ""
    if getter := getattr(member, "fget", None) or getattr(member, "func", None):
        annotation = getattr(getter, "__annotations__", {}).get("return")
        doc = inspect.getdoc(member) or ""
    for owner in cls.__mro__:
        if owner.__module__.startswith("opcore"):
            annotation = annotation or inspect.get_annotations(owner).get(name)
            doc = doc or _comments(owner.__module__).get((owner.__qualname__, name), "")
    options = f":type: {_type(annotation)}" if annotation else ""
    if isinstance(member, int | float) or (isinstance(member, str) and member):
        options += f"\n:value: {json.dumps(repr(member))}"
    return _block("attribute", name, doc, options=options.strip())


def _function(kind: str, name: str, function: Any, note: str = "") -> str:
    options = ":async:" if inspect.iscoroutinefunction(function) else ""
    if inspect.ismethod(function) and kind == "method":
        options += "\n:classmethod:"
    doc = inspect.getdoc(function) or ""
    return _block(kind, name + _signature(function), doc, note, options=options.strip())


def _signature(function: Any) -> str:
    found = inspect.signature(function)
    parameters = [
        each.replace(annotation=_annotation(each.annotation), default=_default(each.default))
        for each in found.parameters.values()
        if each.name != "self"
    ]
    result = found.empty if inspect.isclass(function) else _annotation(found.return_annotation)
    return str(inspect.Signature(parameters, return_annotation=result))


def _default(value: object) -> object:
    is_plain = isinstance(value, int | float | str | bytes | tuple | None)
    return value if is_plain or value is inspect.Parameter.empty else _Verbatim("...")


def _annotation(annotation: Any) -> Any:
    return annotation if annotation is inspect.Parameter.empty else _Verbatim(_type(annotation))


def _type(annotation: Any) -> str:
    """A type, for Sphinx, which shows `~opcore.Net` as a link with the text `Net`."""

    def shorten(dotted: re.Match[str]) -> str:
        return "~" + _public_class_names().get(dotted[0], dotted[0])

    # Sphinx would take a bare `type` for one of our attributes of that name.
    text = re.sub(r"(?<![\w.])type\b", "builtins.type", stringify_annotation(annotation))
    return re.sub(r"\w+(\.\w+)+", shorten, text)


@functools.cache
def _public_class_names() -> dict[str, str]:
    """The first public name of each class, by the name under which it is defined."""
    names: dict[str, str] = {}
    for module in public_modules():
        for key in sorted(getattr(module, "__all__", ())):
            if inspect.isclass(value := getattr(module, key)):
                defined = f"{value.__module__}.{value.__qualname__}"
                names.setdefault(defined, f"{module.__name__}.{key}")
    return names


@functools.cache
def _comments(module: str) -> dict[tuple[str, str], str]:
    """The comment above, or the string below, each field and constant, by its class and name."""
    source = inspect.getsource(sys.modules[module])
    # Sphinx reads only the comments that begin with "#:".
    marked = re.sub(r"(^ *|  )# (?!noqa|type:)", r"\1#: ", source, flags=re.MULTILINE)
    found = ModuleAnalyzer.for_string(marked, module).find_attr_docs()
    return {key: "\n".join(lines).strip() for key, lines in found.items()}


def _hooks() -> Iterator[str]:
    """Hooks have no docstrings, so their text comes from the table on the page about plugins."""
    yield "# Hooks"
    yield (
        "A hook is a function in a library that has one of these names and the decorator "
        "`@opcore.hookimpl`. opcore calls it once, when the library loads. It returns a mapping "
        "from names to the things that it provides. See [the example](../plugins.md#hooks)."
    )
    text = HOOKS_PAGE.read_text().replace("](#", "](plugins.md#")
    text = re.sub(r"\]\((?!https?:)", "](../", text)
    for hook in KINDS:
        row = re.search(rf"^\|[^|]*`{hook}`[^|]*\| (.*) \| (.*) \|$", text, re.MULTILINE)
        if not row:
            raise LookupError(f"the table of hooks in {HOOKS_PAGE} has no row for {hook}")
        yield _block("function", f"{hook}()", f"**Gives:** {row[1]}", f"**Used by:** {row[2]}")
