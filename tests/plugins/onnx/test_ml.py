"""The operators of ai.onnx.ml, one at a time."""

import numpy as np
import pytest
from onnx import numpy_helper

import opcore
from onnx_models import assert_agrees, assert_alike, assert_node_agrees, parsed, run_node
from opcore.testing import check_op

ML = {"domain": "ai.onnx.ml", "opset": 3}
X = np.float32([[0.2, -1], [-0.3, 2], [0, 0], [0.7, 0.5]])
GAPS = np.float32([[np.nan, 1], [0.5, np.nan], [np.inf, 0], [-np.inf, 2], [0.5, 1]])
TEXT = np.array([["é", "b"], ["", "c"]], object)
INTS = np.array([[2**60 + 1, 1], [2**60, -1]])
TRANSFORMS = ["NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO"]
SVM = {"support_vectors": [1.0, 0, -1, 2], "coefficients": [1.0, -0.5], "rho": [0.1]}
BINARY = {"classlabels_ints": [5, 7], "kernel_params": [0.5, 1, 3]}


def tree(prefix, ids, weights, mode="LEQ", **changes):
    """Two trees with scattered ids. The first has three leaves, and the second is one."""
    return {
        "nodes_treeids": [4, 4, 4, 4, 4, 2],
        "nodes_nodeids": [0, 2, 3, 4, 1, 0],
        "nodes_featureids": [0, 0, 1, 0, 0, 0],
        "nodes_values": [0.5, 0, 1, 0, 0, 0],
        "nodes_modes": [f"BRANCH_{mode}", "LEAF", "BRANCH_LT", "LEAF", "LEAF", "LEAF"],
        "nodes_truenodeids": [3, 0, 4, 0, 0, 0],
        "nodes_falsenodeids": [2, 0, 1, 0, 0, 0],
        f"{prefix}_treeids": [4, 4, 4, 2],
        f"{prefix}_nodeids": [2, 4, 1, 0],
        f"{prefix}_ids": ids,
        f"{prefix}_weights": weights,
    } | changes


def regressor(mode="LEQ", **changes):
    return tree("target", [0, 1, 0, 0], [1.0, -2, 4, 3], mode, **{"n_targets": 2, **changes})


CASES = [
    *(
        each
        for t in [{"post_transform": name} for name in TRANSFORMS]
        for each in [
            ("LinearRegressor", [X], {"coefficients": [1.0, 0, 2, 1, 0, 1], "targets": 3, **t})
            if t["post_transform"] != "SOFTMAX_ZERO"
            else ("LinearRegressor", [X[:2]], {"coefficients": [1.0, 0, 0, 0], "targets": 2, **t}),
            (
                "LinearClassifier",
                [X],
                {"coefficients": [1.0, 2], "intercepts": [0.0], "classlabels_ints": [5, 7], **t},
            ),
            ("SVMClassifier", [X], {"vectors_per_class": [1, 1], **SVM, **BINARY, **t}),
            *(
                (
                    "TreeEnsembleClassifier",
                    [X],
                    tree("class", [n] * 4, [0.6, low, 0.3, 0.1], classlabels_int64s=[5, 7], **t),
                )
                for n, low in [(0, 0.1), (0, -0.4), (1, -0.4)]
            ),
        ]
    ),
    *(
        ("SVMRegressor", [X], {"n_supports": 2, "kernel_params": [0.5, 1, 3], **SVM, **more})
        for more in [*({"kernel_type": k} for k in ("POLY", "RBF", "SIGMOID")), {"one_class": 1}]
    ),
    ("SVMRegressor", [X[0]], {"coefficients": [1.0, 2], "rho": [0.5], "kernel_params": [0.0] * 3}),
    *(
        ("TreeEnsembleRegressor", [GAPS], regressor(mode, nodes_missing_value_tracks_true=missing))
        for mode in ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ")
        for missing in ([0] * 6, [1] * 6)
    ),
    *(
        ("TreeEnsembleRegressor", [X], regressor(aggregate_function=name, base_values=[1.0, 0]))
        for name in ("AVERAGE", "MIN", "MAX")
    ),
    ("TreeEnsembleRegressor", [X], regressor(nodes_values=[np.nan] * 6)),
    ("Scaler", [INTS // 2**50], {"offset": [1.0, 2], "scale": [0.5, 3]}),
    ("Scaler", [np.array([1e9 + 1])], {"offset": [1e9], "scale": [2.0]}),
    *(("Normalizer", [X], {"norm": norm}) for norm in ("MAX", "L1", "L2")),
    ("Normalizer", [np.array([-1, -2])], {}),
    ("Imputer", [GAPS], {"imputed_value_floats": [7.0, 8], "replaced_value_float": np.nan}),
    ("Imputer", [INTS], {"imputed_value_int64s": [7], "replaced_value_int64": 2**60}),
    ("Binarizer", [X], {"threshold": 0.5}),
    ("OneHotEncoder", [X], {"cats_int64s": [2, 0]}),
    ("OneHotEncoder", [TEXT], {"cats_strings": ["c", "é"]}),
    ("CategoryMapper", [TEXT], {"cats_strings": ["c", "é"], "cats_int64s": [3, 4]}),
    ("CategoryMapper", [INTS], {"cats_strings": ["c", "é"], "cats_int64s": [2**60, 1]}),
    ("LabelEncoder", [INTS], {"classes_strings": ["a", "b"], "opset": 1}),
    ("LabelEncoder", [TEXT], {"classes_strings": ["a", "b"], "default_int64": 9, "opset": 1}),
    (
        "LabelEncoder",
        [GAPS],
        {"keys_floats": [np.nan, 1], "values_strings": ["a", "b"], "opset": 4},
    ),
    ("LabelEncoder", [TEXT[0, 0, ...]], {"keys_strings": ["é"], "values_floats": [1.5]}),
    ("FeatureVectorizer", [X, X], {"inputdimensions": [1, 3]}),
    ("ArrayFeatureExtractor", [TEXT[0], np.array([[1], [1]])], {}),
    ("ArrayFeatureExtractor", [X[None], np.array(1)], {}),
    ("ZipMap", [X], {"classlabels_strings": ["é", "a"]}),
    ("ZipMap", [X[0]], {"classlabels_int64s": [4, 2]}),
]


@pytest.mark.parametrize(("kind", "inputs", "attributes"), CASES, ids=[each[0] for each in CASES])
def test_it_agrees_with_onnx_runtime_and_keeps_its_traits(kind, inputs, attributes):
    options = {"outputs": 2 if "Classifier" in kind else 1, **ML, **attributes}
    assert_node_agrees(kind, inputs, **options)
    options["version"] = options.pop("opset")
    how = {name: options.pop(name) for name in ("outputs", "domain", "version")}
    check_op(kind, inputs, options, **how)
    if "Regressor" in kind or "Classifier" in kind:
        assert len(run_node(kind, [X[:0]], outputs=how["outputs"], **ML, **attributes)[0]) == 0


def test_probit_inverts_the_normal_distribution():
    x = np.float32([[0], [0.025], [0.5], [1], [2]])
    got = run_node("LinearRegressor", [x], coefficients=[1.0], post_transform="PROBIT", **ML)
    assert_alike(got, [np.float32([[-np.inf], [-1.959964], [0], [np.inf], [np.nan]])])


def test_a_binary_tree_with_scores_for_both_classes_picks_the_larger():
    attributes = tree("class", [1, 0, 0, 1], [0.5, 0.5, 0.1, 0.2], classlabels_int64s=[5, 7])
    labels, _ = run_node("TreeEnsembleClassifier", [X], outputs=2, **ML, **attributes)
    assert labels.tolist() == [5, 7, 5, 7]


def test_a_target_without_votes_still_gets_its_base_value():
    (y,) = run_node("TreeEnsembleRegressor", [X[3]], **ML, **regressor(base_values=[1.0, 2]))
    assert y.tolist() == [[5, 2]]


def test_thresholds_of_float64_keep_their_precision():
    attributes = regressor(nodes_values_as_tensor=numpy_helper.from_array(np.full(6, 1 + 1e-12)))
    del attributes["nodes_values"]
    x = np.array([[1 + 1e-12, 5], [1 + 2e-12, 5]])
    assert run_node("TreeEnsembleRegressor", [x], **ML, **attributes)[0].tolist() == [
        [7, 0],
        [4, 0],
    ]


def ensemble(dtype=np.float32, **changes):
    """Two tests of membership with a comparison between them. Two trees share the last node."""
    members = np.array([0.5, np.inf, np.nan, 2, 0, np.nan], dtype)
    return {
        "domain": "ai.onnx.ml",
        "opset": 5,
        "n_targets": 2,
        "tree_roots": [0, 2],
        "nodes_modes": numpy_helper.from_array(np.uint8([6, 2, 6])),
        "nodes_featureids": [0, 1, 1],
        "nodes_splits": numpy_helper.from_array(np.ones(3, dtype)),
        "nodes_truenodeids": [1, 0, 1],
        "nodes_trueleafs": [0, 1, 1],
        "nodes_falsenodeids": [2, 3, 2],
        "nodes_falseleafs": [0, 1, 1],
        "nodes_missing_value_tracks_true": [1, 0, 0],
        "membership_values": numpy_helper.from_array(members),
        "leaf_targetids": [0, 1, 0, 1],
        "leaf_weights": numpy_helper.from_array(np.array([1, 2, 4, 8], dtype)),
    } | changes


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_tree_ensemble_tests_sets_in_the_dtype_of_its_input(dtype):
    wanted = np.array([[5, 0], [4, 8], [0, 10], [0, 4], [5, 0]], dtype)
    assert_alike(run_node("TreeEnsemble", [GAPS.astype(dtype)], **ensemble(dtype)), [wanted])


def test_a_large_batch_gives_what_its_rows_do():
    (few,), (many,) = (
        run_node("TreeEnsemble", [np.tile(GAPS, (n, 1))], **ensemble()) for n in (1, 8000)
    )
    assert_alike(many, np.tile(few, (8000, 1)))


@pytest.mark.parametrize(
    ("kind", "attributes", "message"),
    [
        ("TreeEnsembleRegressor", regressor(nodes_truenodeids=[3, 0, 0, 0, 0, 0]), "cycle"),
        ("TreeEnsembleRegressor", regressor(nodes_truenodeids=[3, 0, 3, 0, 0, 0]), "cycle"),
        ("TreeEnsembleRegressor", regressor(nodes_truenodeids=[8, 0, 4, 0, 0, 0]), "lacks"),
        ("TreeEnsembleRegressor", regressor(nodes_nodeids=[0, 2, 3, 4, 4, 0]), "same id"),
        ("TreeEnsembleRegressor", regressor(nodes_featureids=[0]), "differ in length"),
        ("TreeEnsembleRegressor", regressor(nodes_featureids=[-1] * 6), "negative feature"),
        ("TreeEnsembleRegressor", regressor(nodes_featureids=[2] * 6), "takes 3 features"),
        ("TreeEnsembleRegressor", regressor(n_targets=1), "none of its 1 targets"),
        ("TreeEnsembleRegressor", regressor("NEAR"), "unknown mode"),
        ("TreeEnsemble", ensemble(nodes_trueleafs=[0, 0, 1]), "cycle"),
        ("TreeEnsemble", ensemble(tree_roots=[3]), "lacks"),
        ("TreeEnsemble", ensemble(membership_values=None), "2 sets"),
        ("TreeEnsemble", ensemble(post_transform=5), "cannot be 5"),
        ("LinearRegressor", {"coefficients": [1.0]}, "takes 1 features"),
        ("LinearClassifier", {"coefficients": [1.0], "outputs": 2}, "exactly one of"),
        ("SVMClassifier", {"vectors_per_class": [2], "outputs": 2, **SVM, **BINARY}, "a count"),
        ("Scaler", {"offset": [1.0] * 3}, "do not fit"),
        ("Imputer", {"imputed_value_int64s": [1]}, "do not suit"),
        ("OneHotEncoder", {"cats_int64s": [0, 2], "zeros": 0}, "-1.0 is none"),
        ("LabelEncoder", {"keys_int64s": [1], "values_int64s": [1]}, "cannot be compared"),
        ("ZipMap", {"classlabels_int64s": [1]}, "takes 1 features"),
    ],
)
@pytest.mark.timeout(20)
def test_damaged_or_unsuitable_models_are_refused(kind, attributes, message):
    with pytest.raises(opcore.OpcoreError, match=message):
        run_node(kind, [X], **(ML | attributes))


def map_model(types, node):
    return parsed(f"g (map({types}) x) => (y) {{ y = ai.onnx.ml.{node}(x) }}", **{"ai.onnx.ml": 3})


@pytest.mark.parametrize(
    ("types", "node", "x"),
    [
        ("int64, float", 'CastMap<cast_to = "TO_STRING">', {3: 1.5, 1: -2.7}),
        ("int64, float", 'CastMap<cast_to="TO_INT64", map_form="SPARSE", max_map=3>', {1: -2.7}),
        ("string, float", 'DictVectorizer<string_vocabulary = ["a", "b"]>', {"b": 1.5, "z": 2.0}),
        ("int64, float", "DictVectorizer<int64_vocabulary = [7, 3, 7]>", {7: 1.5}),
    ],
)
def test_maps_become_rows_as_in_onnx_runtime(types, node, x):
    assert_agrees(map_model(types, node), {"x": x})


@pytest.mark.parametrize(
    ("node", "wanted"),
    [("CastMap", [[-1, 2.5]]), ("DictVectorizer<int64_vocabulary = [3, 2]>", [["2.5", ""]])],
)
def test_maps_may_hold_text(node, wanted):
    model = opcore.load(map_model("int64, string", node))
    assert model(x={3: "2.5", 1: "-1"})["y"].tolist() == wanted
