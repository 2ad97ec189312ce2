"""The operators that may go to torch's threads. Listing them imports no torch."""

# torch has each under its name in lower case.
ELEMENTWISE = ("Add", "Sub", "Mul", "Div", "Erf", "Exp", "Relu", "Sigmoid", "Tanh")
# These run their own portable kernels on tensors.
MULTIPLYING = ("MatMul", "Gemm", "Einsum", "Attention")
PORTABLE = (
    *("Clip", "HardSigmoid", "HardSwish", "LeakyRelu", "Resize", "Upsample"),
    *("GroupNormalization", "LayerNormalization"),
)
