"""Activations."""

from inspect import unwrap

from opcore.training import brew

prelu = unwrap(brew.prelu)
relu = unwrap(brew.relu)
tanh = unwrap(brew.tanh)
