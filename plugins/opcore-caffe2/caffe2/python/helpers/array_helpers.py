"""Concatenation."""

from inspect import unwrap

from opcore.training import brew

concat = unwrap(brew.concat)
depth_concat = unwrap(brew.depth_concat)
