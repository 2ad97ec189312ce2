"""How a net shows itself at a prompt and in a notebook."""

import base64
import contextlib
import html
from collections import Counter
from collections.abc import Sequence

from opcore._errors import OpcoreError
from opcore.dot import render
from opcore.frontend._drawing import picture
from opcore.proto import NetDef

# Of operators and their inputs together. Graphviz can take minutes over a larger picture.
_MOST_DRAWN = 500
_MOST_ROWS, _MOST_NAMES, _LONGEST_NAME = 40, 5, 60


def summary(net: NetDef) -> str:
    """One line: the name, the commonest operators, and the external inputs and outputs."""
    counts = Counter(operator.type for operator in net.op).most_common()
    text = f"{len(net.op)} operator{'s' * (len(net.op) != 1)}"
    if counts:
        text += f" ({_listed([f'{count} {_short(name)}' for name, count in counts])})"
    for title, names in (("inputs", net.external_input), ("outputs", net.external_output)):
        if names:
            text += f"; {title} {_listed(names)}"
    return f"<Net '{_short(net.name)}': {text}>"


def as_html(net: NetDef) -> str:
    """A picture, or a table of the first operators if the net is large or Graphviz is missing."""
    title = html.escape(summary(net))
    if 0 < len(net.op) + sum(len(operator.input) for operator in net.op) <= _MOST_DRAWN:
        with contextlib.suppress(OpcoreError):
            # As an image, the SVG can neither run a script nor restyle the page.
            image = base64.b64encode(render(picture(net), "svg")).decode()
            return f'<img alt="{title}" src="data:image/svg+xml;base64,{image}">'
    rows = [_row("th", "", "Operator", "Inputs", "Outputs")]
    for index, op in enumerate(net.op[:_MOST_ROWS]):
        rows.append(_row("td", str(index), _short(op.type), _listed(op.input), _listed(op.output)))
    if len(net.op) > _MOST_ROWS:
        rows.append(_row("td", "", f"and {len(net.op) - _MOST_ROWS} more", "", ""))
    # A notebook would read the text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{title}<table>{"".join(rows)}</table></div>'


def _row(tag: str, *cells: str) -> str:
    return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"


def _listed(names: Sequence[str]) -> str:
    hidden = len(names) - _MOST_NAMES
    return ", ".join(map(_short, names[:_MOST_NAMES])) + f" and {hidden} more" * (hidden > 0)


def _short(name: str) -> str:
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(name)[:_LONGEST_NAME])
    return shown + "…" * (len(name) > _LONGEST_NAME)
