"""Normalisation."""

from inspect import unwrap

from opcore.training import brew

softmax = unwrap(brew.softmax)
instance_norm = unwrap(brew.instance_norm)
layer_norm = unwrap(brew.layer_norm)
lrn = unwrap(brew.lrn)
spatial_bn = unwrap(brew.spatial_bn)
spatial_gn = unwrap(brew.spatial_gn)
