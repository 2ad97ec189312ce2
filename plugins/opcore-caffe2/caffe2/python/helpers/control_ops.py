"""Conditions and loops."""

from inspect import unwrap

from opcore.training import brew

cond = unwrap(brew.cond)
loop = unwrap(brew.loop)
