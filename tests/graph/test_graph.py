import random

import pytest

from opcore.graph._chains import chains, inference_groups, parents_between
from opcore.graph._dependencies import dependencies, reduce_transitively


def uses(*operators):
    """Each operator is "reads>writes", with one letter a blob."""
    return zip(*(operator.split(">") for operator in operators), strict=True)


def parents_of(edges):
    pairs = [(int(edge[0]), int(edge[1])) for edge in edges.split()]
    return [
        sorted(a for a, b in pairs if b == node) for node in range(max(max(pairs, key=max)) + 1)
    ]


def ancestors(parents):
    found = []
    for direct in parents:
        found.append(set(direct).union(*(found[parent] for parent in direct)))
    return found


def random_graph(rng, size):
    return [sorted(rng.sample(range(node), min(node, rng.randint(0, 4)))) for node in range(size)]


@pytest.mark.parametrize(
    ("operators", "expected"),
    [
        (["x>a", "a>b"], [[], [0]]),
        (["x>a", "y>a"], [[], [0]]),
        (["a>b", "a>c", "x>a", "y>a"], [[], [], [0, 1], [2]]),
        (["a>a", "aa>a"], [[], [0]]),
        (["a>b", "a>c"], [[], []]),
    ],
    ids=["read after write", "write after write", "write after read", "in place", "two reads"],
)
def test_hazards_make_edges(operators, expected):
    assert dependencies(*uses(*operators)) == expected


@pytest.mark.parametrize("seed", range(20))
def test_reduction_keeps_the_order_and_no_needless_edge(seed):
    parents = random_graph(random.Random(seed), 40)
    reduced, before = reduce_transitively(parents), ancestors(parents)
    assert ancestors(reduced) == before
    assert not any(a in before[b] for direct in reduced for a in direct for b in direct)


@pytest.mark.parametrize("seed", range(20))
def test_a_narrow_window_still_keeps_the_order(seed):
    parents = random_graph(random.Random(seed), 60)
    assert ancestors(reduce_transitively(parents, window=7)) == ancestors(parents)


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ("01 12", [[0, 1, 2]]),
        ("01 12 02", [[0, 1, 2]]),
        ("01 12 13", [[0, 1], [2], [3]]),
        ("02 12 23", [[0], [1], [2, 3]]),
        ("01 02 13 23 34", [[0], [1], [2], [3, 4]]),
        ("02 12 23 34 35", [[0], [1], [2, 3], [4], [5]]),
    ],
)
def test_chains_are_cut_at_forks_and_joins(edges, expected):
    assert chains(reduce_transitively(parents_of(edges)), lambda a, b: True) == expected


def test_a_chain_is_cut_where_an_operator_cannot_follow():
    assert chains(parents_of("01 12 23"), lambda a, b: b != 2) == [[0, 1], [2, 3]]


def test_inference_groups_alternate_between_synchronous_and_asynchronous_work():
    # 0 - 1* - 2* - 4      (* is asynchronous)
    #   \ 3 ------/
    parents = parents_of("01 12 03 24 34")
    groups = inference_groups(parents, [False, True, True, False, False], lambda a, b: b == 2)
    assert groups == [[0, 3], [1, 2], [4]]
    assert parents_between(groups, parents) == [[], [0], [0, 1]]
