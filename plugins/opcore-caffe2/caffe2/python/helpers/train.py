"""Counting, accuracy and weight decay."""

from inspect import unwrap

from opcore.training import brew

accuracy = unwrap(brew.accuracy)
add_weight_decay = unwrap(brew.add_weight_decay)
iter = unwrap(brew.iter)
