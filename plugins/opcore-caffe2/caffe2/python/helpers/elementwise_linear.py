"""The element-wise linear layer."""

from inspect import unwrap

from opcore.training import brew

elementwise_linear = unwrap(brew.elementwise_linear)
