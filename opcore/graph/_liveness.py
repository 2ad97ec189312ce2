"""When a net is done with each of its blobs."""

from collections.abc import Iterable

from opcore.graph._uses import Uses


def last_uses(operators: Iterable[Uses], keep: Iterable[str]) -> dict[int, list[str]]:
    """By operator, the intermediates that it is the last to read, if all run in their order."""
    found: dict[int, list[str]] = {}
    for name, readers in final_readers(operators, keep).items():
        found.setdefault(readers[-1], []).append(name)
    return found


def final_readers(operators: Iterable[Uses], keep: Iterable[str]) -> dict[str, list[int]]:
    """For each intermediate, the operators that read its last value.

    An intermediate is written before it is read, so the next run does not need it, and is last
    touched by a read, so it is no result.
    """
    kept = set(keep)
    written: set[str] = set()
    readers: dict[str, list[int]] = {}
    for index, (reads, may_read, writes, aliases) in enumerate(operators):
        for name in (*reads, *may_read):
            readers.setdefault(name, []).append(index)
            if name not in written:
                kept.add(name)
        for name in writes:
            written.add(name)
            readers.pop(name, None)
        kept.update(*aliases)
    return {name: positions for name, positions in readers.items() if name not in kept}
