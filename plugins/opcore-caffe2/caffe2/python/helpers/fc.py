"""The fully connected layer."""

from inspect import unwrap

from opcore.training import brew

fc = unwrap(brew.fc)
