"""A library that uses each field that format 2 adds."""

import opcore

old_warp = opcore.op("Warp", domain="acme", version=6, gradient=opcore.no_gradient)(lambda x: x)
new_warp = opcore.op("Warp", domain="acme", version=13)(lambda x, by: x * by)


@opcore.hookimpl
def opcore_passes():
    return {"squash": opcore.Pass(lambda graph: graph, "fuse", operators=["Relu", "Conv"])}
