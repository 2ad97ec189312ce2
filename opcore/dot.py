"""Writing Graphviz's DOT language, and turning it into pictures. Names stay text in it."""

import shutil
import textwrap
from collections.abc import Iterable, Mapping

from opcore._errors import OpcoreError

__all__ = ["edge", "graph", "node", "render"]

# Longer lines lose their middle: they are unreadable, and dot refuses very long strings.
_LONGEST_LINE = 120
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def node(name: str, attributes: Mapping[str, object]) -> str:
    """A value that is a tuple is shown as several lines."""
    return f"{_quote(name)} {_attribute_list(attributes)};"


def edge(source: str, target: str, attributes: Mapping[str, object]) -> str:
    return f"{_quote(source)} -> {_quote(target)} {_attribute_list(attributes)};"


def graph(
    name: str, parts: Iterable[str], attributes: Mapping[str, object], kind: str = "digraph"
) -> str:
    """The parts are nodes, edges, and graphs of the kind "subgraph"."""
    body = "\n".join([f"graph {_attribute_list(attributes)};", *parts])
    return f"{kind} {_quote(name)} {{\n{textwrap.indent(body, '  ')}\n}}"


def render(text: str, format: str, program: str = "dot") -> bytes:
    """A graph as the content of a file: "svg", "png" or "pdf", or without Graphviz "dot"."""
    import subprocess

    if format in ("dot", "raw"):
        return text.encode()
    if format not in ("svg", "png", "pdf"):
        hint = "Name the file .svg, .png, .pdf or .dot."
        raise OpcoreError(f"cannot draw in the format {format!r}", hint=hint)
    executable = shutil.which(program)
    if executable is None:
        raise OpcoreError(
            f"drawing as {format} needs Graphviz's program {program!r}, which is not on the PATH",
            hint="Install Graphviz (apt install graphviz), or write a .dot file.",
        )
    command = [executable, f"-T{format}"]
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
    if done.returncode or not done.stdout:
        complaint = done.stderr.decode(errors="replace").strip()[:300]
        raise OpcoreError(f"Graphviz's {program} failed with status {done.returncode}: {complaint}")
    return done.stdout


def _quote(text: object) -> str:
    """A DOT string that is shown as the text itself. A tuple is several lines."""
    lines = []
    for line in text if isinstance(text, tuple) else (text,):
        # Protobuf gives bytes for a name that is not UTF-8.
        raw = line.decode(errors="backslashreplace") if isinstance(line, bytes) else str(line)
        if len(raw) > _LONGEST_LINE:
            raw = f"{raw[: _LONGEST_LINE // 2]}…{raw[-_LONGEST_LINE // 2 :]}"
        shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in raw)
        lines.append(shown.translate(_ESCAPES))
    return '"' + "\\n".join(lines) + '"'


def _attribute_list(attributes: Mapping[str, object]) -> str:
    return f"[{', '.join(f'{key}={_quote(value)}' for key, value in attributes.items())}]"
