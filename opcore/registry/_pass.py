"""How a library declares a pass: a function that improves a graph."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

Stage: TypeAlias = Literal["source", "simplify", "fuse", "clean", "hot"]
# In the order in which they run.
STAGES: tuple[Stage, ...] = get_args(Stage)


class Pass(NamedTuple):
    """An optimisation, which the hook `opcore_passes` provides.

    `function` edits a `Graph` or returns another. Passes run by `stage`, and within a stage by
    rising `order`. `exact` promises that every value keeps its bits. If `operators` names any, the
    pass's library is imported only for a graph that has one of them.
    """

    function: Callable[[Any], Any]
    stage: Stage = "simplify"
    # Within a stage, lower numbers run first.
    order: int = 0
    # Whether every value that it leaves has the same bits as before.
    exact: bool = False
    # If any are named, its library is imported only for a graph that has one of them. One of
    # another domain than the default is written "domain/Type".
    operators: Sequence[str] = ()
