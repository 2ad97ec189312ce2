"""Write docs/operators.md from the manifests of opcore's own libraries; --check only compares."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parent.parent / "docs" / "operators.md"
HEAD = """# Operator reference

`tools/operator_reference.py` writes this page. `opcore-list NAME` shows an operator's full help.
In a signature, inputs come first: `[b]` is optional and `*xs` is any number. Arguments follow, and
`= ...` marks an optional one whose default depends on others. ∇ marks an operator with a gradient.
"""


def entry(op: dict[str, Any]) -> str:
    domain = f"domain `{op['domain']}`" if op.get("domain") else ""
    versions = ", ".join(map(str, op.get("versions", ())))
    key = "; ".join(filter(None, [domain, versions and f"versions {versions}"]))
    marks = (f" ({key})" if key else "") + (" ∇" if op["gradient"] else "")
    arguments = op["signature"].removeprefix(op["name"])
    return f"- **{op['name']}**{marks}: {op['summary']} `{arguments}`"


def page() -> str:
    script = "from opcore.cli._list import main; main(['--json', '--library', 'opcore'])"
    listing = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    lines = [HEAD]
    for library in listing["libraries"]:
        operators = [op for op in listing["operators"] if op["libraries"][0] == library["name"]]
        if operators:
            lines += [f"## {library['name']}", "", *map(entry, operators), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        PAGE.write_text(page(), encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != page():
        sys.exit("docs/operators.md is stale; run tools/operator_reference.py")
