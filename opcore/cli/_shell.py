"""What the commands share: errors without tracebacks, closed pipes, and tables of plain text."""

import argparse
import contextlib
import io
import os
import sys
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import opcore
from opcore._errors import OpcoreError, summarize

_RESULTS = (".npz", ".json", ".dot", ".svg", ".png", ".pdf")


def make_parser(program: str, description: str, examples: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=program,
        description=description,
        epilog="examples:\n  " + examples.replace("\n", "\n  "),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"opcore {opcore.__version__}")
    return parser


def user_path(text: str) -> Path:
    """A shell leaves `~` alone in `--output=~/file`, and inside quotes."""
    return Path(os.path.expanduser(text))


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    add = partial(parser.add_argument, type=os.path.expanduser)
    add("net", metavar="NET", help="a model or a net in any format, or its folder")
    add(
        "weights",
        nargs="?",
        metavar="INIT",
        help="its weights: an init net, a checkpoint or arrays",
    )
    add("--init", metavar="FILE", help="the same as INIT")


def weights_of(arguments: argparse.Namespace) -> str | None:
    if arguments.init and arguments.weights:
        raise OpcoreError(f"both {arguments.weights!r} and {arguments.init!r} are given as INIT")
    found: str | None = arguments.init or arguments.weights
    return found


def load_libraries(sources: Sequence[str]) -> None:
    if sources:
        sys.path.append(os.getcwd())  # As for `opcore manifest`, a module may lie right here.
    for source in sources:
        opcore.InitOpsLibrary(source)


def refuse_to_replace(target: Path, sources: Iterable[str | Path | None]) -> None:
    """A source may be a model's folder, in which only an earlier result may be replaced."""
    for source in map(Path, filter(None, sources)) if target.exists() else ():
        files = [source]
        if source.is_dir():
            files = [each for each in source.iterdir() if each.suffix.lower() not in _RESULTS]
        if any(each.exists() and each.samefile(target) for each in files):
            raise OpcoreError(
                f"{str(target)!r} is among the files to be read, and would be replaced",
                hint="Give the result another name.",
            )


def run_command(program: str, command: Callable[[], int]) -> int:
    def complain(text: str) -> None:
        print(f"{program}:", "\n".join(map(printable, text.splitlines())), file=sys.stderr)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = 0
    try:
        with warnings.catch_warnings(), closed_pipe_ignored():
            warnings.showwarning = lambda message, *_, **__: complain(f"warning: {message}")
            status = command()
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if os.environ.get("OPCORE_TRACEBACK"):
            raise
        message = str(error) if isinstance(error, OpcoreError | OSError) else summarize(error)
        complain("\n  ".join([f"error: {message}", *getattr(error, "__notes__", ())]))
        return 1
    return status


@contextlib.contextmanager
def closed_pipe_ignored() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # Otherwise Python would meet the closed pipe again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def warn(text: str) -> None:
    """One line on standard error, whatever Python's warning filters say."""
    print("opcore: warning:", printable(text), file=sys.stderr)


def printable(text: object) -> str:
    """Names come from files, and must not reach the terminal as control codes."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], numeric: Collection[str] = ()
) -> None:
    """Only a terminal gets rich, which wraps to its width. A pipe gets whole lines, and sooner."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(headers, *cells, strict=True)]
    if not sys.stdout.isatty():
        layout = [
            f"{{:{'>' if h in numeric else '<'}{w}}}" for h, w in zip(headers, widths, strict=True)
        ]
        for row in (headers, *cells):
            print("  ".join(layout).format(*row).rstrip())
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(header, justify="right" if header in numeric else "left", overflow="fold")
    # rich by itself would keep the bold.
    console = Console(color_system=None if os.environ.get("NO_COLOR") else "auto")
    # A name that is folded cannot be searched for or copied.
    table.columns[0].no_wrap = widths[0] <= console.width // 2
    for row in cells:
        table.add_row(*map(Text, row))
    console.print(table)
