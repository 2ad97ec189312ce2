"""The text of `Model.explain`."""

from collections import Counter

from opcore.compiler._program import Program
from opcore.frontend._python import functions_of
from opcore.models._optimization import Optimizer
from opcore.models._parts import ModelPart
from opcore.runtime.executor._net import CompiledNet


def explanation(net: CompiledNet, program: Program, optimizer: Optimizer | None) -> str:
    written = len((optimizer.as_written if optimizer else program).instructions)
    operators = f"{written} operator{'s' * (written != 1)}"
    lines = [f"{net.label}: {operators} as written, {len(program.instructions)} as it runs"]
    lines += map(str, net.reports)
    lines += map(str, optimizer.reports) if optimizer else ["optimize=False: no other pass has run"]
    # Each chain is a graph of its own to the hot passes, and most give the same report.
    lines += dict.fromkeys(map(str, net.hot_reports))
    if not net.hot_reports:
        lines.append(f"hot passes: {_why_not_hot(net)}")
    counts = Counter(each.definition.type for each in program.instructions)
    lines.append(f"it runs {', '.join(f'{n} {name}' for name, n in counts.items()) or 'nothing'}")
    for function, _ in functions_of(program.net).values():
        if isinstance(function, ModelPart):
            lines += ["with the model of " + function.model.explain().replace("\n", "\n  ")]
    return "\n".join(lines)


def _why_not_hot(net: CompiledNet) -> str:
    if net.runs_until_hot > 0:
        return f"they wait for {net.runs_until_hot} more runs; see the option late_passes_after"
    if net.executor.observers or net.options.free_blobs:
        return "they leave a net that is observed or has the option free_blobs"
    return "they are off" if net.options.late_passes_after < 0 else "they have nothing to fuse"
