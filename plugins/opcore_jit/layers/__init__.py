"""Generated code for the layers of transformers and convolution nets, on float32 arrays of NumPy.

It serves the torch plugin's fused operators, and runs on the threads that they lend it. A call sets
nothing up, so it is quick on few rows, and no shape needs code of its own.
"""

from opcore_jit.layers._attention import Attention
from opcore_jit.layers._convolution import Convolution, DepthwiseConvolution
from opcore_jit.layers._jobs import Team
from opcore_jit.layers._norm import Norm
from opcore_jit.layers._product import Product
from opcore_jit.layers._quantized import QuantizedProduct

__all__ = [
    "Attention",
    "Convolution",
    "DepthwiseConvolution",
    "Norm",
    "Product",
    "QuantizedProduct",
    "Team",
]
