"""Models that scikit-learn trains and skl2onnx exports give what they do in ONNX Runtime."""

import numpy as np
import pytest
from skl2onnx import to_onnx
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from onnx_models import assert_agrees

# The exporter uses parts of scikit-learn and ONNX that these have deprecated.
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(160, 4)).astype(np.float32)
X[:, 3] = RNG.integers(0, 3, len(X))
Y = X[:, 0] * X[:, 1] + X[:, 2] + X[:, 3] - 1
GAPS = np.where((RNG.random(X.shape) < 0.1) & (np.arange(4) < 3), np.nan, X)
BINARY = np.where(Y > 0, 7, 3)
NAMES = np.array(["low", "médium", "high", "top"])[np.digitize(Y, [-1, 0, 1])]
FEW = {"n_estimators": 5, "random_state": 0}


def check(estimator, x, y, **options):
    model = to_onnx(estimator.fit(x[:100], y[:100]), x[:1], options=options or None)
    assert_agrees(model, {"X": x}, rtol=1e-4, atol=2e-5)


def name_of(value):
    return type(value).__name__


@pytest.mark.parametrize(("y", "zipmap"), [(BINARY, False), (NAMES, True)], ids=["two", "four"])
@pytest.mark.parametrize(
    "classifier",
    [
        linear_model.LogisticRegression(),
        svm.SVC(probability=True, random_state=0),
        tree.DecisionTreeClassifier(random_state=0),
        ensemble.RandomForestClassifier(**FEW),
        ensemble.GradientBoostingClassifier(**FEW),
        ensemble.HistGradientBoostingClassifier(max_iter=4),
    ],
    ids=name_of,
)
def test_classifiers(classifier, y, zipmap):
    check(classifier, X, y, zipmap=zipmap)


@pytest.mark.parametrize(
    ("estimator", "x", "y"),
    [
        (svm.SVC(kernel="poly"), X, NAMES),
        (svm.SVR(), X, Y),
        (linear_model.LinearRegression(), X, X[:, :2] + Y[:, None]),
        (ensemble.RandomForestRegressor(**FEW), X, X[:, :2] + Y[:, None]),
        (ensemble.GradientBoostingRegressor(**FEW), X, Y),
        (ensemble.HistGradientBoostingRegressor(max_iter=4), GAPS, Y),
    ],
    ids=name_of,
)
def test_regressors_and_raw_scores(estimator, x, y):
    check(estimator, x, y)


def test_a_pipeline_that_imputes_scales_and_encodes_its_columns():
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), preprocessing.StandardScaler()), [0, 1, 2]),
        (preprocessing.OneHotEncoder(), [3]),
    )
    check(make_pipeline(columns, linear_model.LogisticRegression()), GAPS, NAMES)
