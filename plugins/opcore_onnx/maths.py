"""Mathematical functions of one tensor."""

from opcore_numpy.kit import formulas
from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx._elementwise import FLOATS, NUMBERS, pointwise, unary

# The operator, its first opset and its summary. The array-API function has its name in lower case.
_ALSO_IN_CAFFE2 = [
    ("Acos", 7, "The inverse cosine."),
    ("Asin", 7, "The inverse sine."),
    ("Atan", 7, "The inverse tangent."),
    ("Ceil", 1, "Round up to a whole number."),
    ("Cos", 7, "The cosine."),
    ("Cosh", 9, "The hyperbolic cosine."),
    ("Exp", 1, "e to the power x."),
    ("Floor", 1, "Round down to a whole number."),
    ("Log", 1, "The natural logarithm."),
    ("Log1p", 29, "log(1 + x), accurate near 0."),
    ("Reciprocal", 1, "1 / x."),
    ("Sin", 7, "The sine."),
    ("Sinh", 9, "The hyperbolic sine."),
    ("Sqrt", 1, "The square root."),
    ("Tan", 7, "The tangent."),
]
_ONLY_IN_ONNX = [
    ("Acosh", 9, "The inverse hyperbolic cosine."),
    ("Asinh", 9, "The inverse hyperbolic sine."),
    ("Atanh", 9, "The inverse hyperbolic tangent."),
    ("Expm1", 29, "exp(x) - 1, accurate near 0."),
    ("Round", 11, "The nearest whole number, or the even one of two."),
]

KERNELS = [
    *(unary(name, n, name.lower(), computes=name, doc=doc) for name, n, doc in _ALSO_IN_CAFFE2),
    *(unary(name, n, name.lower(), doc=doc) for name, n, doc in _ONLY_IN_ONNX),
    unary("Sign", 9, "sign", NUMBERS, doc="1, 0 or -1, by the sign of x. NaN stays NaN."),
    *(
        pointwise("Erf", version, kinds, computes="Erf", doc="The error function.")(formulas.erf)
        for version, kinds in [(9, NUMBERS), (13, FLOATS)]
    ),
]
