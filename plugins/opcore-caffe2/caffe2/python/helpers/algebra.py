"""Arithmetic."""

from inspect import unwrap

from opcore.training import brew

arg_min = unwrap(brew.arg_min)
batch_mat_mul = unwrap(brew.batch_mat_mul)
mat_mul = unwrap(brew.mat_mul)
reduce_sum = unwrap(brew.reduce_sum)
sub = unwrap(brew.sub)
sum = unwrap(brew.sum)
transpose = unwrap(brew.transpose)
