import gc

import numpy as np
import pytest

import opcore
from harness import net_of, operator, workspace_with

VERSIONS = [
    opcore.op("Which", pure=True, domain=domain, version=version)(lambda x, v=version: x * v)
    for domain, version in [("", 0), ("acme", 3), ("acme", 7)]
]


def result(ws, definition):
    ws.run(definition)
    return ws.fetch_blob("y").tolist()


@pytest.mark.parametrize(
    ("kind", "factor"),
    [
        ("Which", 0),
        (("acme", "Which"), 7),
        (("acme", "Which", 3), 3),
        (("acme", "Which", 6), 3),
        (("acme", "Which", 99), 7),
    ],
)
def test_the_domain_and_version_choose_the_kernel(kind, factor):
    assert result(workspace_with(*VERSIONS), opcore.CreateOperator(kind, "x", "y")) == [factor] * 3


@pytest.mark.parametrize(
    ("kind", "cause"),
    [(("other", "Which"), "domain 'other'"), (("acme", "Which", 2), "no version 2")],
)
def test_another_domain_or_an_older_version_never_stands_in(kind, cause):
    with pytest.raises(opcore.UnknownOperatorError, match=cause):
        workspace_with(*VERSIONS).run(opcore.CreateOperator(kind, "x", "y"))


@opcore.op("Bounded", pure=True, outputs=2)
def bounded(x, low=-5, high=None):
    return x.clip(low, high), np.array(low is None)


@opcore.op("BoundedLater", outputs=2)
async def bounded_later(x, low=-5, high=None):
    return bounded(x, low, high)


@pytest.mark.parametrize("kind", ["Bounded", "BoundedLater"])
def test_an_omitted_input_arrives_as_none_and_an_omitted_output_is_dropped(kind):
    ws = workspace_with(bounded, bounded_later, high=np.float32(0.5))
    assert result(ws, opcore.CreateOperator(kind, ["x", "", "high"], ["y", ""])) == [0.5] * 3
    assert result(ws, opcore.CreateOperator(kind, ["x", "", "high"], ["", "y"])) is True
    assert set(ws.blobs) == {"x", "high", "y"}


def test_a_required_input_cannot_be_omitted():
    with pytest.raises(opcore.NetError, match=r"input 0 \(x\) cannot be omitted"):
        workspace_with(bounded).run(opcore.CreateOperator("Bounded", ["", "x"], ["y", "z"]))


def test_creating_a_large_net_leaves_the_garbage_collector_alone():
    seen = []

    @opcore.op("Look", pure=True)
    class Look:
        def __init__(self):
            seen.append(gc.isenabled())

        def __call__(self):
            pass

    workspace_with(Look).create_net(net_of(*[operator("Look")] * 3000))
    assert set(seen) == {True}
