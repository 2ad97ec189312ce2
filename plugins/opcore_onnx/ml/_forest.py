"""Decision trees as flat arrays, in which all samples descend all trees a level at a time."""

from typing import Literal, NamedTuple

import numpy as np

import opcore
from opcore_numpy.kit import Array
from opcore_onnx._lookup import Lookup

# Both are in the order of the numbers that TreeEnsemble uses for them.
Aggregate = Literal["AVERAGE", "SUM", "MIN", "MAX"]
MODES = ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ", "MEMBER")
MEMBER = MODES.index("MEMBER")
LEAF = len(MODES)

# How a feature compares with a threshold, and for each mode which of these outcomes are true.
_BELOW, _EQUAL, _ABOVE, _MISSING = _OUTCOMES = range(4)
_TRUE_OUTCOMES = [
    (_BELOW, _EQUAL),
    (_BELOW,),
    (_EQUAL, _ABOVE),
    (_ABOVE,),
    (_EQUAL,),
    (_BELOW, _ABOVE, _MISSING),
    (_EQUAL,),
    (),
]
_IS_TRUE = np.array([[each in true for each in _OUTCOMES] for true in _TRUE_OUTCOMES])
# The samples descend in groups, so that the arrays of a level stay in the cache.
_PATHS_AT_ONCE = 1 << 15


class Nodes(NamedTuple):
    """Vectors with a value for each node. Of a leaf only the mode counts."""

    modes: Array
    features: Array
    thresholds: Array
    if_true: Array
    if_false: Array
    missing_is_true: Array


class Votes(NamedTuple):
    """Vectors with a value for each weight that a leaf gives to a target."""

    nodes: Array
    targets: Array
    weights: Array


class Members(NamedTuple):
    """Vectors with a value for each member of each set that a node tests."""

    nodes: Array
    values: Array


class Forest:
    """Children are positions among the nodes, and the caller has checked their range."""

    def __init__(
        self, nodes: Nodes, roots: Array, votes: Votes, targets: int, members: Members | None = None
    ) -> None:
        is_leaf, count = nodes.modes == LEAF, len(nodes.modes)
        self._features = np.where(is_leaf, 0, nodes.features)
        if self._features.min(initial=0) < 0:
            raise opcore.NetError("a node tests a negative feature")
        self._needed = nodes.features[~is_leaf].max(initial=-1) + 1
        self._roots, self._thresholds, self._targets = roots, nodes.thresholds, targets
        children = np.stack([nodes.if_true, nodes.if_false], 1)
        self._depth = _depth(children, is_leaf)

        is_true = _IS_TRUE[nodes.modes]
        is_unordered = np.isnan(nodes.thresholds) & (nodes.modes != MEMBER)
        is_true[is_unordered] = is_true[is_unordered, _MISSING:]
        is_true[:, _MISSING] |= nodes.missing_is_true != 0
        # A path that has reached its leaf stays there while the longer ones go on.
        children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
        self._next = np.where(is_true, children[:, :1], children[:, 1:]).reshape(-1)

        self._is_set = nodes.modes == MEMBER if members else None
        if members:
            self._codes, self._code_count = Lookup(members.values), len(members.values) + 1
            self._members = Lookup(members.nodes * self._code_count + self._codes(members.values))
        self._voted, self._weights = _by_node(votes, count, targets)

    def __call__(self, x: Array, aggregate: Aggregate = "SUM") -> Array:
        """For each row of features, the votes for each target combined, as float64."""
        if x.shape[1] < self._needed:
            raise opcore.OperatorError(f"it takes {self._needed} features, not {x.shape[1]}")
        # `fmin` and `fmax` pass over NaN, which so stands for "no vote yet".
        combine = {"MIN": np.fmin, "MAX": np.fmax}.get(aggregate, np.add)
        totals = np.full((len(x), self._targets + 1), 0.0 if combine is np.add else np.nan)
        group = max(_PATHS_AT_ONCE // max(len(self._roots), 1), 1)
        for first in range(0, len(x), group):
            leaves = self._leaves(x[first : first + group])
            places = self._voted.take(leaves, 0)
            places += np.arange(first, first + len(leaves))[:, None, None] * totals.shape[1]
            combine.at(totals.reshape(-1), places.ravel(), self._weights.take(leaves, 0).ravel())
        if combine is not np.add:
            totals[np.isnan(totals)] = 0
        return totals[:, :-1] / len(self._roots) if aggregate == "AVERAGE" else totals[:, :-1]

    def _leaves(self, x: Array) -> Array:
        """The leaf that each sample reaches in each tree."""
        nodes = np.tile(self._roots, (len(x), 1))
        starts, flat = np.arange(len(x))[:, None] * x.shape[1], x.ravel()
        has_missing = np.isnan(flat).any()
        for _ in range(self._depth):
            values = flat.take(self._features.take(nodes) + starts)
            thresholds = self._thresholds.take(nodes)
            outcomes = (values >= thresholds).view(np.int8) + (values > thresholds).view(np.int8)
            if self._is_set is not None:
                tests = self._is_set.take(nodes)
                keys = nodes[tests] * self._code_count + self._codes(values[tests])
                outcomes[tests] = np.where(self._members(keys) >= 0, _EQUAL, _ABOVE)
            if has_missing:
                outcomes[np.isnan(values)] = _MISSING
            nodes *= len(_OUTCOMES)
            nodes += outcomes
            nodes = self._next.take(nodes)
        return nodes


def _depth(children: Array, is_leaf: Array) -> int:
    """The most branches on any path. Levels are peeled off from the top, and a cycle remains."""
    parents = np.bincount(children[~is_leaf].ravel(), minlength=len(children))
    level, depth = np.flatnonzero((parents == 0) & ~is_leaf), 0
    while len(level):
        reached, counts = np.unique(children[level], return_counts=True)
        parents[reached] -= counts
        level, depth = reached[(parents[reached] == 0) & ~is_leaf[reached]], depth + 1
    if parents.any():
        raise opcore.NetError("one of its trees has a cycle")
    return depth


def _by_node(votes: Votes, count: int, targets: int) -> tuple[Array, Array]:
    """The targets and the weights in a row for each node, padded with votes for a spare target."""
    if targets < 1 or ((votes.targets < 0) | (votes.targets >= targets)).any():
        raise opcore.NetError(f"a leaf votes for none of its {targets} targets or classes")
    order = votes.nodes.argsort(kind="stable")
    rows = votes.nodes[order]
    columns = np.arange(len(rows)) - rows.searchsorted(rows)
    shape = count, columns.max(initial=0) + 1
    voted, weights = np.full(shape, targets), np.zeros(shape)
    voted[rows, columns], weights[rows, columns] = votes.targets[order], votes.weights[order]
    return voted, weights
