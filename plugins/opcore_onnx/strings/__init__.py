"""Operators on tensors of text."""

from opcore_onnx._common import OPCORE_REQUIRES
from opcore_onnx.strings._ngrams import TfIdfVectorizer
from opcore_onnx.strings._texts import RegexFullMatch, StringNormalizer, string_concat, string_split

__all__ = [
    "OPCORE_REQUIRES",
    "RegexFullMatch",
    "StringNormalizer",
    "TfIdfVectorizer",
    "string_concat",
    "string_split",
]
