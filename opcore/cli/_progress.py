"""Showing that a long command is at work. Only a terminal sees it, and it leaves no trace."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_SECONDS_PER_DRAWING = 0.1


@contextlib.contextmanager
def progress(activity: str, steps: int | None = None) -> Iterator[Callable[[], object]]:
    """Yields a function to call after each of the `steps`. Without a count, the bar only pulses."""
    # A pager that reads the output draws on the same terminal, so both streams must be it.
    if not (sys.stdout.isatty() and sys.stderr.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    count = TextColumn("" if steps is None else "{task.completed}/{task.total}")
    columns = TextColumn(activity), BarColumn(), count, TimeElapsedColumn()
    console = Console(stderr=True, soft_wrap=True, markup=False, highlight=False)
    # Drawing takes the GIL, so counted steps, which may be timed, are drawn only between them.
    with Progress(*columns, console=console, transient=True, auto_refresh=steps is None) as bar:
        task, drawn_at = bar.add_task(activity, total=steps), 0.0

        def advance() -> None:
            nonlocal drawn_at
            bar.advance(task)
            if time.monotonic() - drawn_at > _SECONDS_PER_DRAWING:
                bar.refresh()
                drawn_at = time.monotonic()

        yield advance
