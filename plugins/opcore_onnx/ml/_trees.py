"""The operators for ensembles of trees, which list their nodes in two ways."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict, Unpack, get_args

import numpy as np
from numpy.typing import NDArray

import opcore
from opcore.proto import TensorProto, tensor_value
from opcore_numpy.kit import Array
from opcore_onnx._common import require_floats, widened
from opcore_onnx._lookup import Lookup, one_of
from opcore_onnx.ml._forest import LEAF, MEMBER, MODES, Aggregate, Forest, Members, Nodes, Votes
from opcore_onnx.ml._scores import Transform, for_both_classes, ml_kernel, samples, transformed

Integers = NDArray[np.int64]
Floats = NDArray[np.float32]
_NAMED_MODES = {f"BRANCH_{name}".encode(): mode for mode, name in enumerate(MODES[:MEMBER])}
_NAMED_MODES[b"LEAF"] = LEAF


class _Branches(TypedDict):
    nodes_featureids: Integers
    nodes_truenodeids: Integers
    nodes_falsenodeids: Integers
    nodes_missing_value_tracks_true: NotRequired[Integers]


class _NamedNodes(_Branches):
    """Each node, which may be a leaf, is named by the ids of its tree and of itself."""

    nodes_treeids: Integers
    nodes_nodeids: Integers
    nodes_modes: NDArray[Any]
    nodes_values: NotRequired[Floats]
    nodes_values_as_tensor: NotRequired[TensorProto]
    nodes_hitrates: NotRequired[Floats]
    nodes_hitrates_as_tensor: NotRequired[TensorProto]
    base_values: NotRequired[Floats]
    base_values_as_tensor: NotRequired[TensorProto]


def _floats(listed: Array | None, tensor: TensorProto | None) -> Array:
    """Of an attribute that has a twin for float64."""
    if tensor is not None and (values := tensor_value(tensor)).size:
        return values.reshape(-1)
    return np.empty(0, np.float32) if listed is None else listed


def _require_parallel(what: str, *vectors: Array) -> None:
    if len({each.shape for each in vectors}) > 1:
        lengths = [len(each) for each in vectors]
        raise opcore.NetError(f"the attributes of its {what} differ in length: {lengths}")


def _branches(given: Mapping[str, Any], modes: Array, thresholds: Array) -> Nodes:
    """With the children as the attributes name them."""
    missing = given.get("nodes_missing_value_tracks_true", ())
    nodes = Nodes(
        modes,
        given["nodes_featureids"].astype(np.int64),
        thresholds,
        given["nodes_truenodeids"].astype(np.int64),
        given["nodes_falsenodeids"].astype(np.int64),
        missing if len(missing) else np.zeros(len(modes), np.int64),
    )
    _require_parallel("nodes", *nodes)
    return nodes


def _named_forest(given: _NamedNodes, vote_trees: Array, votes: Votes, targets: int) -> Forest:
    """The votes name their nodes by id."""
    named = given["nodes_modes"].tolist()
    if unknown := set(named) - set(_NAMED_MODES):
        raise opcore.NetError(f"a node has the unknown mode {unknown.pop()!r}")
    modes = np.array([_NAMED_MODES[name] for name in named], np.int64)
    thresholds = _floats(given.get("nodes_values"), given.get("nodes_values_as_tensor"))
    nodes = _branches(given, modes, thresholds)
    trees, ids = given["nodes_treeids"], given["nodes_nodeids"]
    _require_parallel("nodes", modes, trees, ids)
    _require_parallel("leaves", vote_trees, *votes)
    tree_codes, id_codes = Lookup(trees), Lookup(ids)

    def keys(of_trees: Array, of_nodes: Array) -> Array:
        return tree_codes(of_trees) * (len(ids) + 1) + id_codes(of_nodes)

    find, is_branch = Lookup(keys(trees, ids)), modes != LEAF
    if (find(keys(trees, ids)) != np.arange(len(ids))).any():
        raise opcore.NetError("two nodes of one tree have the same id")
    if_true, if_false = find(keys(trees, nodes.if_true)), find(keys(trees, nodes.if_false))
    children = np.concatenate([if_true[is_branch], if_false[is_branch]])
    voters = find(keys(vote_trees, votes.nodes))
    if (children < 0).any() or (voters < 0).any():
        raise opcore.NetError("a branch or a weight names a node that its tree lacks")
    # A tree begins at the first of its nodes that is no child.
    orphans = np.setdiff1d(np.arange(len(ids)), children)
    roots = orphans[np.unique(trees[orphans], return_index=True)[1]]
    nodes = nodes._replace(if_true=if_true, if_false=if_false)
    return Forest(nodes, roots, votes._replace(nodes=voters), targets)


def _base_values(given: _NamedNodes, *allowed_counts: int) -> Array:
    values = _floats(given.get("base_values"), given.get("base_values_as_tensor"))
    if len(values) not in (0, *allowed_counts):
        raise opcore.NetError(f"it needs {allowed_counts[0]} base values, not {len(values)}")
    return values if len(values) else np.zeros(1)


@ml_kernel("TreeEnsembleRegressor")
class TreeEnsembleRegressor:
    """For each target, the weights of the leaves that a sample reaches, combined over the trees."""

    def __init__(
        self,
        *,
        n_targets: int = 1,
        target_treeids: Integers,
        target_nodeids: Integers,
        target_ids: Integers,
        target_weights: Floats | None = None,
        target_weights_as_tensor: TensorProto | None = None,
        aggregate_function: Aggregate = "SUM",
        post_transform: Transform = "NONE",
        **nodes: Unpack[_NamedNodes],
    ) -> None:
        votes = Votes(target_nodeids, target_ids, _floats(target_weights, target_weights_as_tensor))
        self._forest = _named_forest(nodes, target_treeids, votes, n_targets)
        self._base = _base_values(nodes, n_targets)
        self._aggregate, self._transform = aggregate_function, post_transform

    def __call__(self, x: Array) -> Array:
        return transformed(self._forest(samples(x), self._aggregate) + self._base, self._transform)


@ml_kernel("TreeEnsembleClassifier")
class TreeEnsembleClassifier:
    """The class that gets most weight from the leaves that a sample reaches, and all scores."""

    def __init__(
        self,
        *,
        class_treeids: Integers,
        class_nodeids: Integers,
        class_ids: Integers,
        class_weights: Floats | None = None,
        class_weights_as_tensor: TensorProto | None = None,
        classlabels_int64s: Integers | None = None,
        classlabels_strings: NDArray[Any] | None = None,
        post_transform: Transform = "NONE",
        **nodes: Unpack[_NamedNodes],
    ) -> None:
        self._labels = one_of(
            classlabels_int64s=classlabels_int64s, classlabels_strings=classlabels_strings
        )
        votes = Votes(class_nodeids, class_ids, _floats(class_weights, class_weights_as_tensor))
        classes, voted = len(self._labels), np.unique(class_ids)
        self._forest = _named_forest(nodes, class_treeids, votes, classes)
        # Converters give a binary model one score. It speaks for the second class, though they
        # list it under the first. ONNX Runtime takes it for a probability if no weight is negative.
        self._sole_score = int(voted[0]) if (classes, len(voted)) == (2, 1) else None
        self._is_probability = bool((votes.weights >= 0).all())
        self._base = _base_values(nodes, classes, 1 if self._sole_score == 0 else classes)
        self._transform = post_transform

    def __call__(self, x: Array) -> tuple[Array, Array]:
        # Rounding first lets votes that are tied stay tied, though weights such as 0.1 are inexact.
        scores = (self._forest(samples(x)) + self._base).astype(np.float32)
        if self._sole_score is None:
            return self._labels[scores.argmax(1)], transformed(scores, self._transform)
        labels = self._labels.take(scores[:, self._sole_score] > 0.5 * self._is_probability)
        if self._sole_score == 1:
            return labels, transformed(scores, self._transform)
        return labels, for_both_classes(scores[:, :1], self._transform, self._is_probability)


def _numbered(name: str, choices: Any, number: int) -> Any:
    if not 0 <= number < len(get_args(choices)):
        raise opcore.NetError(f"{name} cannot be {number}")
    return get_args(choices)[number]


def _members(modes: Array, listed: TensorProto | None) -> Members | None:
    """Each set ends with a NaN, which the last may lack."""
    testers, values = np.flatnonzero(modes == MEMBER), widened(_floats(None, listed))
    if not len(testers):
        return None
    is_end = np.isnan(values)
    if is_end[:-1].sum() + bool(len(values)) != len(testers):
        raise opcore.NetError(f"membership_values must hold {len(testers)} sets")
    return Members(testers[is_end.cumsum()[~is_end]], values[~is_end])


@ml_kernel("TreeEnsemble", 5)
class TreeEnsemble:
    """Like TreeEnsembleRegressor, with tests of membership, and in the dtype of the input."""

    def __init__(
        self,
        *,
        tree_roots: Integers,
        nodes_modes: TensorProto,
        nodes_splits: TensorProto,
        nodes_trueleafs: Integers,
        nodes_falseleafs: Integers,
        leaf_targetids: Integers,
        leaf_weights: TensorProto,
        n_targets: int = 1,
        membership_values: TensorProto | None = None,
        nodes_hitrates: TensorProto | None = None,
        aggregate_function: int = 1,
        post_transform: int = 0,
        **branches: Unpack[_Branches],
    ) -> None:
        self._aggregate = _numbered("aggregate_function", Aggregate, aggregate_function)
        self._transform = _numbered("post_transform", Transform, post_transform)
        modes = tensor_value(nodes_modes).reshape(-1).astype(np.int64)
        if ((modes < 0) | (modes > MEMBER)).any():
            raise opcore.NetError(f"the mode of a node must be from 0 to {MEMBER}")
        inner = _branches(branches, modes, widened(_floats(None, nodes_splits)))
        _require_parallel("nodes", modes, nodes_trueleafs, nodes_falseleafs)
        count, leaves = len(modes), len(leaf_targetids)

        def positions(ids: Array, is_leaf: Array) -> Array:
            """The leaves follow the branches."""
            if ((ids < 0) | (ids >= np.where(is_leaf, leaves, count))).any():
                raise opcore.NetError("a root or a branch names a node or leaf that it lacks")
            return ids.astype(np.int64) + np.where(is_leaf, count, 0)

        inner = inner._replace(
            if_true=positions(inner.if_true, nodes_trueleafs),
            if_false=positions(inner.if_false, nodes_falseleafs),
        )
        nodes = Nodes(*(np.pad(each, (0, leaves)) for each in inner))
        nodes.modes[count:] = LEAF
        votes = Votes(np.arange(leaves) + count, leaf_targetids, _floats(None, leaf_weights))
        _require_parallel("leaves", *votes)
        members = _members(modes, membership_values)
        self._forest = Forest(nodes, positions(tree_roots, False), votes, n_targets, members)

    def __call__(self, x: Array) -> Array:
        require_floats(x)
        scores = self._forest(widened(samples(x)), self._aggregate)
        return transformed(scores, self._transform, x.dtype)
