"""Each fault is a clear error. A wait that ignored its timeout would run into the tests' own."""

import os
import signal

import numpy as np
import pytest

import opcore
import rank_programs
from harness import PATIENCE, net_of, operator, run_python
from ranks import free_port, in_all, in_threads, join, processes, with_store, worlds

pytestmark = pytest.mark.timeout(PATIENCE)
NEVER = 600
SUM = "Allreduce world x -> x"


@pytest.fixture
def pair(tmp_path):
    spaces = worlds(tmp_path, 2, timeout=NEVER)
    for ws in spaces:
        ws.feed_blob("x", np.float32([1, 2]))
    return spaces


@pytest.mark.parametrize("absent", [0, 2])
def test_a_peer_that_never_joins_is_named(tmp_path, absent):
    present = {rank: with_store(tmp_path) for rank in {0, 1, 2} - {absent}}
    for error in in_threads(lambda rank: join(present[rank], rank, 3, timeout=0.5), present):
        assert f"rank {absent} of 3 did not join within 0.5 s" in str(error)


def test_ranks_that_give_different_sizes_of_the_world_are_told(tmp_path):
    for error in in_threads(lambda rank: join(with_store(tmp_path), rank, 2 + rank), [0, 1]):
        assert "the ranks give different sizes: [2, 3]" in str(error)


@pytest.mark.timeout(3 * PATIENCE)
@pytest.mark.parametrize(
    ("signal_name", "timeout", "message"),
    [("SIGKILL", NEVER, "lost a peer"), ("SIGSTOP", 1, "got no answer from a peer within 1 s")],
)
def test_a_peer_that_dies_or_stalls_fails_the_run(tmp_path, signal_name, timeout, message):
    ws = with_store(tmp_path)
    ws.feed_blob("x", np.float32([1, 2]))
    with processes(rank_programs.join_and_signal_itself, [1], tmp_path, signal_name):
        ws.run(operator("StoreGet store -> started"))
        join(ws, 0, 2, timeout)
        ws.run(operator("StoreSet store x", blob_name="go"))
        with pytest.raises(opcore.OperatorError, match=f"rank 0 of the world 'world' {message}"):
            ws.run(operator(SUM))
    assert ws.fetch_blob("x").tolist() == [1, 2]


@pytest.mark.timeout(3 * PATIENCE)
def test_a_stalled_server_fails_all_who_use_its_store_and_lets_a_run_be_cancelled():
    def connect(timeout):
        create = operator("TCPStoreHandlerCreate -> store", port=port, timeout_ms=timeout * 1000)
        (ws := opcore.Workspace()).run(create)
        return ws

    get, port = operator("StoreGet store -> x"), free_port()
    with processes(rank_programs.serve_a_store, [0], port) as (server,):
        patient, joiner, hasty = connect(NEVER), connect(NEVER), connect(1)
        os.kill(server.pid, signal.SIGSTOP)
        with pytest.raises(opcore.RunTimeoutError):
            patient.run(get, timeout=0.2)
        uses = [lambda: hasty.run(get), lambda: join(joiner, 0, 2, 1), lambda: connect(1)]
        for error in in_threads(lambda use: use(), uses):
            assert "no answer within 1 s" in str(error)


def test_a_barrier_may_wait_for_less_or_more_time_than_its_world(tmp_path, pair):
    with pytest.raises(opcore.OperatorError, match=r"no answer from a peer within 0\.05 s"):
        pair[0].run(operator("Barrier world", timeout_ms=50))
    early, late = worlds(tmp_path, 2, timeout=0.7)
    waiting = early.run_async(operator("Barrier world", timeout_ms=NEVER * 1000))
    with pytest.raises(TimeoutError):
        waiting.wait(0.9)
    late.run(operator("Barrier world"))
    assert waiting.wait()


@pytest.mark.parametrize(
    ("first", "second", "x", "message"),
    [
        (SUM, SUM, np.float32([1, 2, 3]), "with 3 float32 values"),
        (SUM, SUM, np.int32([1, 2]), "with 2 int32 values"),
        (*["Broadcast world x -> x"] * 2, np.float32([1]), "with 1 float32 values"),
        (*["Allgather world x -> y"] * 2, np.float32([1]), "of shape [1]"),
        (SUM, "Broadcast world x -> x", np.float32([1, 2]), "rank 1 at Broadcast"),
        (SUM, "Barrier world", np.float32([1, 2]), "rank 1 at Barrier"),
    ],
)
def test_another_size_dtype_or_operator_fails_on_every_rank(pair, first, second, x, message):
    pair[1].feed_blob("x", x)
    for error in in_threads(lambda rank: pair[rank].run(operator([first, second][rank])), [0, 1]):
        assert "the ranks disagree" in str(error)
        assert message in str(error)
    np.testing.assert_array_equal(pair[1].fetch_blob("x"), x)


def test_a_status_blob_records_a_failure(pair):
    flagged = operator(SUM, status_blob="status")
    in_all(lambda ws: ws.run(flagged), pair)
    assert pair[0].fetch_blob("status") == 0
    pair[1].run(operator("DestroyCommonWorld world -> world"))
    assert pair[0].run(flagged, allow_fail=True) is False
    assert pair[0].fetch_blob("status") == 1


@pytest.mark.parametrize("net_type", ["simple", "dag", "async_polling", "async_scheduling"])
def test_a_cancelled_collective_leaves_its_blob_and_a_new_world_works(pair, net_type):
    ws, peer = pair
    with pytest.raises(opcore.RunTimeoutError):
        ws.run(net_of(SUM), type=net_type, timeout=0.2)
    with pytest.raises(opcore.OperatorError, match="a run was cancelled during a collective"):
        ws.run(operator(SUM))
    # The abandoned sum can now finish.
    peer.run(operator(SUM))
    assert ws.fetch_blob("x").tolist() == [1, 2]
    in_all(lambda rank: join(pair[rank], rank, 2).run(operator(SUM)), [0, 1])
    assert ws.fetch_blob("x").tolist() == [3, 6]


def test_a_failure_elsewhere_in_the_net_ends_a_collective_with_its_own_error(pair):
    def fail(inputs, outputs):
        raise ZeroDivisionError("elsewhere")

    net = net_of(SUM, opcore.CreatePythonOperator(fail, [], ["y"]))
    with pytest.raises(ZeroDivisionError, match="elsewhere"):
        pair[0].run(net, type="async_scheduling", num_workers=1)


def test_joining_is_cancelled_with_its_run(tmp_path):
    create = operator("CreateCommonWorld store -> w", rank=0, size=2, timeout_ms=NEVER * 1000)
    with pytest.raises(opcore.RunTimeoutError):
        with_store(tmp_path).run(create, timeout=0.05)


def test_a_rank_that_starts_a_failed_run_again_is_not_paired_with_the_rest_of_it(pair):
    def fail_once(inputs, outputs):
        if failures:
            raise failures.pop()

    failures = [ZeroDivisionError()]
    waiting = pair[1].run_async(net_of(SUM, SUM))
    net = pair[0].create_net(net_of(SUM, opcore.CreatePythonOperator(fail_once, "x", "x"), SUM))
    with pytest.raises(ZeroDivisionError):
        net.run()
    for go_on in net.run, waiting.wait:
        with pytest.raises(opcore.OperatorError, match="after failed runs skipped 1"):
            go_on()


def test_two_nets_cannot_use_a_world_at_once(pair):
    ws, peer = pair
    tell = operator("StoreAdd store -> count", blob_name="submitted")
    first = ws.run_async(net_of("Barrier world", tell), type="async_scheduling", num_workers=1)
    peer.run(operator("StoreGet store -> submitted"))
    with pytest.raises(opcore.OperatorError, match="two nets use the world 'world' at once"):
        ws.run(operator(SUM))
    first.cancel()


def lines_printed_after_giving_up_a_barrier(folder, then=""):
    script = f"""
        import opcore
        from harness import operator
        from ranks import worlds

        ws, peer = worlds({str(folder)!r}, 2, timeout={NEVER})
        try:
            ws.run(operator("Barrier world"), timeout=0.2)
        except opcore.RunTimeoutError:
            print("gave up", flush=True)
    """
    return run_python(script + then, cwd=rank_programs.FOLDER).splitlines()


@pytest.mark.timeout(3 * PATIENCE)
def test_a_process_ends_cleanly_while_a_collective_is_stuck(tmp_path):
    # Some versions of Gloo announce each connection on standard output.
    assert "gave up" in lines_printed_after_giving_up_a_barrier(tmp_path)


@pytest.mark.timeout(3 * PATIENCE)
def test_a_process_ends_cleanly_if_its_peer_goes_while_python_shuts_down(tmp_path):
    peer_goes_late = """
        import sys, time

        class LatePeer:
            connections = [peer.fetch_blob("world").gloo]

            def __del__(self, sleep=time.sleep):
                self.connections.clear()
                sleep(0.5)
                print("peer gone", flush=True)

        sys.modules["late_peer"] = LatePeer()
    """
    lines = lines_printed_after_giving_up_a_barrier(tmp_path, then=peer_goes_late)
    assert lines[-2:] == ["gave up", "peer gone"]


@pytest.mark.timeout(3 * PATIENCE)
def test_a_process_does_not_end_while_a_broken_world_closes_its_connections(tmp_path):
    ends_while_closing = """
        import threading, time

        closing = threading.Event()

        class SlowConnection:
            def __del__(self):
                closing.set()
                time.sleep(0.3)
                print("closed", flush=True)

        ws.fetch_blob("world")._groups["slow"] = SlowConnection()
        peer.fetch_blob("world").close()
        closing.wait()
    """
    lines = lines_printed_after_giving_up_a_barrier(tmp_path, then=ends_while_closing)
    assert lines[-2:] == ["gave up", "closed"]
