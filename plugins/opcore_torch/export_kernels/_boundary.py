"""The first and the last operators of a program, between ordinary blobs and tensors."""

import re
from collections.abc import Sequence
from typing import Any

import opcore
from opcore_torch.export_kernels._expressions import parse
from opcore_torch.export_kernels._views import kernel


@kernel("opcore.inputs", blocks=False, thread_safe=True)
class Inputs:
    """Check a program's inputs against `conditions`, which call them by their `names`.

    The outputs are the inputs as tensors, or as Python's for those among the `numbers`. One more
    output holds nothing, and is there for other operators to wait for.
    """

    def __init__(
        self,
        *,
        names: Sequence[str] = (),
        numbers: Sequence[str] = (),
        conditions: Sequence[str] = (),
    ) -> None:
        self._names = names
        self._are_numbers = [name in numbers for name in names]
        self._conditions = [(text, parse(text)) for text in conditions]
        self._last_accepted: list[Any] | None = None

    def __call__(self, *inputs: Any) -> tuple[Any, ...]:
        pairs = zip(inputs, self._are_numbers, strict=True)
        values = [each.item() if is_number else each for each, is_number in pairs]
        sizes = [getattr(each, "shape", each) for each in values]
        if sizes != self._last_accepted:
            self._check(dict(zip(self._names, sizes, strict=True)))
            self._last_accepted = sizes
        return *values, None

    def _check(self, sizes: dict[str, Any]) -> None:
        for text, holds in self._conditions:
            if not holds(sizes):
                named = [name for name in sizes if name in re.findall(r"\w+", text)]
                found = " and ".join(_described(name, sizes[name]) for name in named)
                raise opcore.InputError(f"the program was exported for {text}, but {found}")


def _described(name: str, size: Any) -> str:
    return f"{name}.shape is {list(size)}" if isinstance(size, tuple) else f"{name} is {size}"


@kernel("opcore.output", arrays="torch", pure=True)
def output(x: Any) -> Any:
    """An ordinary array with the values of a tensor, a view or a number."""
    return x
