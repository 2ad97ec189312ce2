import numpy as np
import pytest

import opcore
from harness import increment, net_of, workspace_with
from opcore.compiler._memory import plan_memory
from opcore.compiler._program import resolve
from opcore.runtime.binding._frame import Frame
from opcore.runtime.binding._state import RunState
from opcore.runtime.executor._executor import Executor

DIAMOND = net_of("Inc x -> a", "Inc a -> b", "Inc a -> c", "Inc b c -> y")


def test_frames_of_one_program_keep_their_own_values():
    weights = workspace_with(increment, w=np.float32([10]))
    program = resolve(net_of("Inc mine w -> y"), weights.registry, opcore.ExecutorOptions())
    children = [opcore.Workspace(weights) for _ in range(2)]
    for number, child in enumerate(children):
        child.feed_blob("mine", np.float32([number]))
    for executor in [Executor(Frame(program, child, RunState())) for child in children]:
        executor.run(opcore.Cancellation())
    assert [child.fetch_blob("y").item() for child in children] == [11, 12]


@pytest.mark.parametrize(
    ("in_order", "frees"), [(True, {2: ["a"], 3: ["b", "c"]}), (False, {3: ["a", "b", "c"]})]
)
def test_a_blob_is_freed_only_where_all_its_readers_are_known_to_be_done(in_order, frees):
    options = opcore.ExecutorOptions(in_order=in_order)
    program = resolve(DIAMOND, workspace_with(increment).registry, options)
    assert plan_memory(program, keep=[]).frees == frees


def test_a_scheduled_net_can_free_its_blobs():
    ws = workspace_with(increment)
    ws.create_net(DIAMOND, type="dag", free_blobs=True, shuffle_seed=1).run(20)
    assert [name for name, blob in ws.blobs.items() if not blob.is_empty] == ["x", "y"]
    assert ws.fetch_blob("y").tolist() == [7] * 3
