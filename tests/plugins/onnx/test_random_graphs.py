"""Random graphs agree with ONNX Runtime, and have the same bits under every net type."""

import pytest

import opcore
from harness import NET_TYPES
from onnx_models import assert_agrees
from random_onnx import RandomGraph


def check(seed):
    graph = RandomGraph(seed)
    model, bits = graph.model(), set()
    assert_agrees(model, graph.feed, rtol=1e-3, atol=1e-3)
    for index, net_type in enumerate(NET_TYPES):
        options = {"type": net_type, "shuffle_seed": index % 2, "enable_profiling": False}
        loaded = opcore.load(model, **options)
        for _ in range(3):
            bits.add(tuple(each.tobytes() for each in loaded(graph.feed).values()))
    assert len(bits) == 1


@pytest.mark.parametrize("seed", range(25))
def test_a_random_graph(seed):
    check(seed)
