"""The operator that reaches torch's own."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import opcore
from opcore_torch._autograd import autograd
from opcore_torch._common import kernel
from opcore_torch.bridge import _dispatcher
from opcore_torch.bridge._call import Call, TorchOperator
from opcore_torch.bridge._refusals import refusal


@lru_cache(maxsize=1024)
def _overloads(name: str) -> list[TorchOperator]:
    """In order of preference: with no `out`, with a generator, with few parameters."""
    if reason := refusal("aten", name):
        raise opcore.NetError(f"a net may not call aten::{name}, which {reason}")
    is_name = name.isascii() and name.isidentifier()
    names = _dispatcher.overload_names(f"aten::{name}") if is_name else []
    if not names:
        raise opcore.NetError(f"torch has no tensor operator aten::{name}")
    return sorted(
        map(TorchOperator, names),
        key=lambda operator: (
            any(each.is_mutated and each.is_keyword for each in operator.tensors),
            all(each.kind != "GeneratorType" for each in operator.parameters),
            len(operator.parameters),
        ),
    )


def _with_dtype(operator: TorchOperator, arguments: dict[str, Any]) -> dict[str, Any]:
    """A factory such as `ones` makes float32, and not the process's default dtype."""
    dtype = operator.arguments.get("dtype")
    if operator.tensors or dtype is None or dtype.is_required or dtype.default is not None:
        return arguments
    follows_its_numbers = operator.schema.name in ("aten::arange", "aten::full")
    if follows_its_numbers and not any(isinstance(each, float) for each in arguments.values()):
        return arguments
    return {"dtype": "float32", **arguments}


@kernel("ATen", pure=False, inplace=True, gradient=autograd)
class ATen:
    """Call the torch operator `aten::<operator>`, with the other arguments by its schema.

    The overload is the one that the inputs and arguments fit, unless `overload_name` says which.
    """

    def __init__(
        self,
        /,
        *,
        ctx: opcore.Context,
        operator: str,
        overload_name: str = "",
        input_counts: Sequence[int] = (),
        type: str = "",  # Old exports name the element type, which the inputs tell anyway.
        **arguments: Any,
    ) -> None:
        overloads = {each.schema.overload_name or "default": each for each in _overloads(operator)}
        if overload_name and overload_name not in overloads:
            raise opcore.NetError(
                f"aten::{operator} has no overload {overload_name!r}",
                hint=f"It has {', '.join(overloads)}.",
            )
        misfits = []
        for overload in [overloads[overload_name]] if overload_name else overloads.values():
            try:
                self._call = Call(overload, ctx, _with_dtype(overload, arguments), input_counts)
            except opcore.NetError as misfit:
                misfits.append(f"\n  {overload.schema}: {misfit}")
            else:
                return
        raise opcore.NetError(
            f"the inputs and arguments do not fit aten::{operator}{''.join(misfits)}"
        )

    def __call__(self, *inputs: Any) -> Any:
        result = self._call(inputs)
        # Caffe2 gives the answer of a test such as `equal` as int64.
        return int(result) if isinstance(result, bool) else result
