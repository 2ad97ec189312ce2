"""Attention, and the operators that language models use beside it."""

from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx.attention._dot_product import attention as attention
from opcore_onnx.attention._dot_product import attention_23 as attention_23
from opcore_onnx.attention._rotary import rotary_embedding as rotary_embedding
from opcore_onnx.attention._stateful import causal_conv_with_state as causal_conv_with_state
from opcore_onnx.attention._stateful import linear_attention as linear_attention
