"""Dropout."""

from inspect import unwrap

from opcore.training import brew

dropout = unwrap(brew.dropout)
