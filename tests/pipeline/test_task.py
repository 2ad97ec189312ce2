import signal
import threading

import pytest

import opcore
from opcore.pipeline.net_builder import ops
from opcore.pipeline.schema import Struct
from opcore.pipeline.session import LocalSession
from opcore.pipeline.task import Cluster, Node, SetupNets, Task, TaskGroup, final_output
from opcore.runtime.plans import _exits


def call(function, *arguments):
    ops.Python(lambda inputs, outputs: function(*arguments))([], [])


def fail(message="broken"):
    raise KeyError(message)


def wait_for_ever():
    ops.DequeueBlobs(ops.CreateBlobsQueue([]))


def run(runnable, **options):
    ws = opcore.Workspace()
    LocalSession(ws).run(runnable, timeout=20, **options)
    return ws


def write_blocks(log, *names):
    for name in names:
        with getattr(ops, name)():
            call(log.append, name)


def test_blocks_run_in_their_order_wherever_they_are_written():
    before = ["local_init", "task_init", "task_instance_init"]
    after = ["task_reporter", "task_instance_exit", "task_exit", "local_reporter", "local_exit"]
    log = []
    with TaskGroup() as group, Task():
        for name in reversed(before + after):
            with getattr(ops, name)(*([60_000] if "reporter" in name else [])):
                call(log.append, name)
        call(log.append, "body")
    run(group)
    run(group)
    assert log == [*before, "body", *after] * 2


def test_a_setup_object_is_used_once_even_through_an_inner_group():
    log = []
    init = opcore.Net("init")
    init.Python(lambda inputs, outputs: log.append("init"))([], [])
    setup = SetupNets([init])
    with Task() as task, ops.task_group(), Task():
        for _ in range(2):
            ops.net(name="part").add_attribute(Task.TASK_SETUP, setup)
        output = final_output(ops.Const(7))
    run(task)
    assert (log, output.fetch()) == (["init"], 7)


@pytest.mark.parametrize(("kind", "stays"), [(None, False), ("private", False), ("global", True)])
def test_only_outputs_outlive_a_private_group(kind, stays):
    with TaskGroup(kind) as group, Task():
        one = ops.Const(1)
        output = final_output(Struct(("two", ops.Add([one, one]))))
    with pytest.raises(opcore.OpcoreError, match="no value yet"):
        output.fetch()
    assert run(group).has_blob(one) == stays
    assert output.fetch().two() == 2


def test_tasks_are_named_and_grouped_by_node():
    with Cluster() as cluster, TaskGroup() as group:
        with Node("a", cores=2):
            names = [Task(name="t").name for _ in range(3)]
        Task(node="b")
    assert names == ["a/t", "a/t:1", "a/t:2"]
    assert cluster.node_kwargs() == {"a": {"cores": 2}}
    assert [task.node for task in group.tasks_by_node().tasks()] == ["a", "b"]
    with pytest.raises(opcore.NetError, match="cannot change"):
        Task(group=group)


def test_workspace_types_cannot_be_mixed():
    with pytest.raises(opcore.NetError, match="cannot mix"), TaskGroup("global"):
        Task(workspace_type="private")


def test_a_session_sees_edits_to_a_net_and_refuses_work_once_closed():
    ws, net = opcore.Workspace(), opcore.Net("edited")
    with LocalSession(ws) as session:
        session.run(TaskGroup())
        session.run(net)
        net.Const(3, "x")
        session.run(net)
    assert ws.fetch_blob("x") == 3
    with pytest.raises(opcore.NetError, match="closed"):
        session.run(net)


def interrupt():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


@pytest.mark.parametrize("is_first", [False, True])
@pytest.mark.parametrize(("fault", "error"), [(fail, KeyError), (interrupt, KeyboardInterrupt)])
def test_every_exit_block_runs_once_after_a_failure(fault, error, is_first):
    log, started = [], threading.Barrier(5)

    def failing():
        with Task():
            call(started.wait, 10)
            call(fault)
            wait_for_ever()

    with TaskGroup() as group:
        if is_first:
            failing()
        with Task(num_instances=4):
            with ops.task_instance_init():
                own = ops.Const(5)
            with ops.task_instance_exit():
                ops.Python(lambda inputs, outputs: log.append(inputs[0].data.item()))(own, [])
            write_blocks(log, "task_exit", "local_exit")
            call(started.wait, 10)
            wait_for_ever()
        if not is_first:
            failing()
    with pytest.raises(error):
        run(group)
    assert log == [5, 5, 5, 5, "task_exit", "local_exit"]


def test_a_task_that_starts_after_the_failure_still_enters_and_exits():
    log = []
    with TaskGroup() as group:
        with Task():
            call(fail)
        with Task(num_instances=16):
            write_blocks(log, "task_instance_init", "task_instance_exit")
    with pytest.raises(KeyError):
        run(group)
    assert log.count("task_instance_init") == log.count("task_instance_exit") == 16


def test_exit_blocks_that_fail_or_block_hide_neither_the_error_nor_the_other_exits(monkeypatch):
    monkeypatch.setattr(_exits, "EXIT_SECONDS", 3600)
    log = []
    with Task() as task:
        with ops.task_exit():
            call(fail, "second")
        with ops.task_exit():
            wait_for_ever()
        write_blocks(log, "task_exit")
        call(fail, "first")
    with pytest.raises(KeyError) as caught:
        run(task)
    notes = " ".join(caught.value.__notes__)
    assert caught.value.args == ("first",)
    assert log == ["task_exit"]
    assert "second" in notes
    assert "waited in vain" in notes


def test_an_exit_block_that_works_on_for_ever_is_stopped(monkeypatch):
    monkeypatch.setattr(_exits, "EXIT_SECONDS", 0.05)
    with Task() as task:
        with ops.task_exit(), ops.loop():
            ops.stop_if(ops.Const(False))
        call(fail)
    with pytest.raises(KeyError, match="was stopped after"):
        run(task)


def test_without_a_failure_an_exit_block_may_wait(monkeypatch):
    monkeypatch.setattr(_exits, "_WAIT_SECONDS", 0)
    with Task() as task, ops.task_exit():
        ops.DequeueBlobs(ops.CreateBlobsQueue([]), timeout_secs=0.25)
    with pytest.raises(opcore.OperatorFailedError):
        run(task)


def test_a_failed_init_block_skips_the_body_and_not_the_exit():
    log = []
    with Task() as task:
        with ops.task_init():
            call(fail)
        write_blocks(log, "task_init", "task_exit")
        call(log.append, "body")
    with pytest.raises(KeyError):
        run(task)
    assert log == ["task_exit"]


def test_an_exit_block_can_run_nets_of_its_own_after_a_timeout():
    other = opcore.Workspace()
    with Task() as task:
        with ops.task_exit():
            call(other.run, opcore.CreateOperator("ConstantFill", [], "done"))
        wait_for_ever()
    with pytest.raises(opcore.RunTimeoutError):
        LocalSession(opcore.Workspace()).run(task, timeout=0.3)
    assert other.fetch_blob("done") == 0


def test_instances_that_share_a_workspace_never_run_one_net_at_once():
    inside, overlaps, passes = threading.Lock(), [], []

    def work(inputs, outputs):
        if inside.acquire(blocking=False):
            threading.Event().wait(0.001)
            inside.release()
        else:
            overlaps.append(1)
        passes.append(1)
        outputs[0].feed(len(passes) >= 30)

    net = opcore.Net("work")
    net.Python(work)([], "stop")
    loop = opcore.execution_step("loop", net, should_stop_blob="stop")
    shared = opcore.execution_step("shared", loop, num_concurrent_instances=3)
    run(opcore.execution_step("child", shared, create_workspace=True))
    assert len(passes) >= 30
    assert not overlaps
