"""A library that uses only what format 1 can say."""

import opcore

OPCORE_REQUIRES = {"numpy": "Run pip install numpy."}


@opcore.op("Warp", outputs=1, devices=("cpu", "fpga"), gradient=opcore.no_gradient)
def warp(x, *, by: float = 0.5):
    """Bend space."""
    return x * by


fast_warp = opcore.op("Warp", engine="FAST", arrays="torch", overrides=True)(lambda x: x)


@opcore.hookimpl
def opcore_net_types():
    return {"wide": {"num_workers": 64}}
