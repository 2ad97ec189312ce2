"""The ONNX nodes that stand for each of Caffe2's operators. docs/convert.md describes a rule."""

from opcore_onnx.writer.rules import (
    _elementwise,
    _images,
    _normalization,
    _products,
    _reductions,
    _shapes,
)

_FAMILIES = (_elementwise, _images, _normalization, _products, _reductions, _shapes)
RULES = {name: rule for family in _FAMILIES for name, rule in family.RULES.items()}
