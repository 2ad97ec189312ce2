"""When a net is done with each of its blobs."""

from collections.abc import Iterable

from opcore.graph._uses import Uses


def last_uses(operators: Iterable[Uses], keep: Iterable[str]) -> dict[int, list[str]]:
    """By operator, the blobs that can be emptied once it has run, if all run in their order.

    These are written before they are read, so the next run does not need them, and are last
    touched by a read, so they are not results.
    """
    kept = set(keep)
    written: set[str] = set()
    last_reader: dict[str, int] = {}
    for index, (reads, may_read, writes, aliases) in enumerate(operators):
        for name in (*reads, *may_read):
            last_reader[name] = index
            if name not in written:
                kept.add(name)
        for name in writes:
            written.add(name)
            last_reader.pop(name, None)
        kept.update(*aliases)
    found: dict[int, list[str]] = {}
    for name, index in last_reader.items():
        if name not in kept:
            found.setdefault(index, []).append(name)
    return found
