"""Convolutions."""

from inspect import unwrap

from opcore.training import brew

conv = unwrap(brew.conv)
conv_nd = unwrap(brew.conv_nd)
conv_transpose = unwrap(brew.conv_transpose)
group_conv = unwrap(brew.group_conv)
