"""The operators of ai.onnx.ml: classical models, and the preparation of their features."""

from opcore_onnx._common import OPCORE_REQUIRES
from opcore_onnx.ml._categories import CategoryMapper, ClassEncoder, LabelEncoder, OneHotEncoder
from opcore_onnx.ml._features import (
    array_feature_extractor,
    binarizer,
    feature_vectorizer,
    imputer,
    normalizer,
    scaler,
)
from opcore_onnx.ml._linear import LinearClassifier, LinearRegressor
from opcore_onnx.ml._maps import DictVectorizer, ZipMap, cast_map
from opcore_onnx.ml._svm import SVMClassifier, SVMRegressor
from opcore_onnx.ml._trees import TreeEnsemble, TreeEnsembleClassifier, TreeEnsembleRegressor

__all__ = [
    "OPCORE_REQUIRES",
    "CategoryMapper",
    "ClassEncoder",
    "DictVectorizer",
    "LabelEncoder",
    "LinearClassifier",
    "LinearRegressor",
    "OneHotEncoder",
    "SVMClassifier",
    "SVMRegressor",
    "TreeEnsemble",
    "TreeEnsembleClassifier",
    "TreeEnsembleRegressor",
    "ZipMap",
    "array_feature_extractor",
    "binarizer",
    "cast_map",
    "feature_vectorizer",
    "imputer",
    "normalizer",
    "scaler",
]
