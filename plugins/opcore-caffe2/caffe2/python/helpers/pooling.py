"""Pools."""

from inspect import unwrap

from opcore.training import brew

average_pool = unwrap(brew.average_pool)
max_pool = unwrap(brew.max_pool)
