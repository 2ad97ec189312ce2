"""Which operators must wait for which. Operators are their positions in the net."""

from collections.abc import Hashable, Iterable, Sequence

Parents = Sequence[Sequence[int]]

# How far back the reduction looks. Exact ancestor sets need memory quadratic in the net's size.
_WINDOW = 4096


def dependencies(
    reads: Iterable[Iterable[Hashable]], writes: Iterable[Iterable[Hashable]]
) -> list[list[int]]:
    """Each operator's parents, in order: read after write, write after read, write after write."""
    writer: dict[Hashable, int] = {}
    readers: dict[Hashable, list[int]] = {}
    all_parents = []
    for index, (read, written) in enumerate(zip(reads, writes, strict=True)):
        parents = set()
        for name in read:
            if name in writer:
                parents.add(writer[name])
            if name in readers:
                readers[name].append(index)
            else:
                readers[name] = [index]
        for name in written:
            if name in writer:
                parents.add(writer[name])
            if name in readers:
                parents.update(readers.pop(name))
            writer[name] = index
        parents.discard(index)
        all_parents.append(sorted(parents))
    return all_parents


def reduce_transitively(parents: Parents, window: int = _WINDOW) -> list[list[int]]:
    """Drop each edge that a longer path implies, if its ends are under `window` positions apart.

    An edge that stays needlessly costs only a longer chain, never a wrong order.
    """
    mask = (1 << window) - 1
    # Bit d of entry `index % window` is set if operator `index - d` is `index` or an ancestor.
    ancestry = [0] * window
    reduced = []
    for index, direct in enumerate(parents):
        reached, kept = 1, []
        for parent in reversed(direct):
            distance = index - parent
            if distance >= window:
                kept.append(parent)
            elif not reached >> distance & 1:
                kept.append(parent)
                reached |= ancestry[parent % window] << distance
        ancestry[index % window] = reached & mask
        reduced.append(kept[::-1])
    return reduced


def ancestry(parents: Parents, window: int = _WINDOW) -> list[int]:
    """Bit d of entry i is set if operator i - d is i itself or, within `window`, its ancestor."""
    mask = (1 << window) - 1
    found: list[int] = []
    for index, direct in enumerate(parents):
        reached = 1
        for parent in direct:
            if index - parent < window:
                reached |= found[parent] << index - parent
        found.append(reached & mask)
    return found


def children_of(parents: Parents) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in parents]
    for index, direct in enumerate(parents):
        for parent in direct:
            children[parent].append(index)
    return children
