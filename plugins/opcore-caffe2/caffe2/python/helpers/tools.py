"""Input from a DB of images."""

from inspect import unwrap

from opcore.training import brew

image_input = unwrap(brew.image_input)
