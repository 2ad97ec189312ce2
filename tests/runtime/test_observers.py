import json
import logging

import numpy as np
import pytest

import opcore
from harness import NET_TYPES, increment, net_of, operator, workspace_with
from opcore.proto import make_argument
from opcore.testing import SimulatedDevice


@opcore.op("Later")
async def later(x):
    return x


@opcore.op("Check", engine="FAST")
def check(x):
    assert x[0] > 0


class Diary(opcore.Observer):
    def __init__(self):
        self.lines = []

    def run_started(self, net_name):
        self.lines.append(net_name)

    def operator_started(self, operator):
        self.lines.append(f"+{operator.position}")

    def operator_finished(self, operator):
        self.lines.append(f"-{operator.position}")

    def run_finished(self, net_name, error):
        self.lines.append(type(error).__name__)


def spans(path):
    return [entry for entry in json.loads(path.read_text()) if entry["ph"] == "B"]


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_an_observer_sees_each_operator_until_it_is_removed(net_type):
    ws = workspace_with(increment, later, check, x=[-5])
    net = ws.create_net(
        net_of("Inc x -> a", "Later a -> b", operator("Check b", engine="FAST")), type=net_type
    )
    net.add_observer(diary := Diary())
    with pytest.raises(AssertionError):
        net.run()
    net.remove_observer(diary)
    ws.feed_blob("x", [1])
    net.run()
    assert diary.lines == ["demo", "+0", "-0", "+1", "-1", "+2", "-2", "AssertionError"]


def test_prof_dag_leaves_out_the_first_run_and_failed_ones(caplog):
    ws = workspace_with(increment, check)
    net = ws.create_net(
        net_of("Inc x -> a", "Inc a -> b", operator("Check b", engine="FAST"), type="prof_dag")
    )
    net.run(4)
    ws.feed_blob("x", [-5])
    with pytest.raises(AssertionError):
        net.run()
    profiler = net.profiler
    by_type = {timing.name: timing for timing in profiler.by_type()}
    assert {name: (t.operators, t.runs) for name, t in by_type.items()} == {
        "Inc": (2, 3),
        "Check(FAST)": (1, 3),
    }
    assert by_type["Inc"].mean == pytest.approx(sum(t.mean for t in profiler.by_operator()[:2]))
    assert {each.name for each in profiler.GetOperatorStats().stats} == set(by_type)
    assert profiler.GetPerOperatorCost().stats[1].name == "demo___1___Inc"


def test_a_profiled_net_logs_its_statistics_when_dropped(caplog):
    ws = workspace_with(increment)
    ws.create_net(net_of("Inc x -> a", type="prof_dag")).run(3)
    with caplog.at_level(logging.INFO, "opcore"):
        ws.delete_net("demo")
    assert "1 operators, 2 measured runs" in caplog.text


def test_a_trace_has_a_track_for_each_thread_and_stream_and_keeps_names(tmp_path):
    name = 'odd"\\\n<shard:7>'
    with SimulatedDevice() as device:
        ws = workspace_with(increment, later, device.hook, device.kernel("Copy", lambda x: x))
        copies = [operator(f"Copy x -> c{i}", device_option=device.option(1)) for i in range(2)]
        net = net_of(
            opcore.CreateOperator("Inc", "x", name), "Later x -> b", *copies, type="parallel"
        )
        compiled = ws.create_net(net, streams_per_device=2)
        compiled.add_observer(tracer := opcore.Tracer())
        compiled.run()
    tracer.save(tmp_path / "trace.json")
    entries = json.loads((tmp_path / "trace.json").read_text())
    tracks = {e["tid"]: e["args"]["name"].split(" (")[0] for e in entries if e["ph"] == "M"}
    assert sorted(tracks.values()) == ["MainThread", "async", "sim:1 stream 0", "sim:1 stream 1"]
    (first,) = [each for each in spans(tmp_path / "trace.json") if each["args"]["op_id"] == 0]
    assert (first["name"], first["args"]["blobs"]) == ("Inc:7", f"I: x; O: {name}; ")
    for track in tracks:
        begin, end = (e for e in entries if e["tid"] == track and e["ph"] != "M")
        assert begin["ts"] < end["ts"]


def traced(folder, **arguments):
    arguments |= {"enable_tracing": 1, "tracing_filepath": str(folder)}
    return net_of(
        "Inc x -> y", name="../a/b", arg=[make_argument(*each) for each in arguments.items()]
    )


def test_net_arguments_trace_every_nth_run_into_numbered_files(tmp_path):
    ws = workspace_with(increment)
    ws.create_net(traced(tmp_path, trace_every_nth_batch=2, dump_every_nth_batch=4)).run(7)
    ws.reset()
    runs = {
        path.name.split("_iter_")[1]: [each["args"]["iter_id"] for each in spans(path)]
        for path in tmp_path.glob(".._a_b_id_*")
    }
    assert runs == {"1.json": [1, 3], "final_batch.json": [5, 7]}


@pytest.mark.parametrize(("window", "files"), [(0, 0), (10**6, 1)])
def test_time_slices_trace_only_inside_their_window(tmp_path, window, files):
    workspace_with(increment).run(
        traced(tmp_path, tracing_mode="GLOBAL_TIMESLICE", trace_for_n_ms=window)
    )
    assert len(list(tmp_path.iterdir())) == files


def test_a_missing_trace_folder_fails_creation(tmp_path):
    with pytest.raises(opcore.NetError, match=r"absent.* does not exist"):
        workspace_with(increment).run(traced(tmp_path / "absent"))


@pytest.mark.parametrize(("value", "expected"), [(1, ValueError), (-1, AssertionError)])
def test_a_failing_observer_hides_neither_the_kernels_error_nor_the_other_observers(
    value, expected
):
    class Broken(opcore.Observer):
        def operator_finished(self, operator):
            raise ValueError

    picky = opcore.op("Check", input_errors=(ValueError,))(check.function)
    net = workspace_with(picky, x=[value]).create_net(net_of("Check x"))
    net.add_observer(Broken())
    net.add_observer(diary := Diary())
    with pytest.raises(expected):
        net.run()
    assert diary.lines == ["demo", "+0", "-0", expected.__name__]


def test_percentiles_are_within_one_percent_in_bounded_memory():
    times = np.random.default_rng(0).lognormal(0, 1, 20_000)
    timing = opcore.Profiler().total
    assert timing.percentile(50) == 0
    for each in times.tolist():
        timing.add(each)
    for percent in (0, 50, 90, 99, 99.9, 100):
        exact = np.percentile(times, percent, method="inverted_cdf")
        assert timing.percentile(percent) == pytest.approx(exact, rel=0.01)
    assert len(timing._buckets) < 500
    for wrong in (101, "50", float("nan")):
        with pytest.raises(opcore.OpcoreError, match="from 0 to 100"):
            timing.percentile(wrong)


def test_a_created_net_and_its_profile_describe_themselves():
    compiled = workspace_with(increment).create_net(net_of("Inc x -> a"), check_finite=True)
    compiled.add_observer(profiler := opcore.Profiler())
    assert (
        repr(compiled) == "<CompiledNet 'demo': 1 operator, simple, check_finite, with a Profiler>"
    )
    assert repr(profiler) == "<Profiler: no measured runs>"
    compiled.run(3)
    mean = profiler.total.mean
    assert repr(profiler) == f"<Profiler of 'demo': 2 runs of {mean:.3f} ms, most in Inc>"
    assert f"p99 {profiler.total.percentile(99):.3f}  a whole run" in str(profiler)


def test_a_trace_keeps_to_the_trace_event_format(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    net = net_of("Inc x -> a", "Later x -> b", "Later x -> c", "Inc a -> d", type="parallel")
    compiled = workspace_with(increment, later).create_net(net)
    compiled.add_observer(tracer := opcore.Tracer())
    compiled.run(5)
    tracer.save("~/trace.json")
    entries = json.loads((tmp_path / "trace.json").read_text())
    assert len(spans(tmp_path / "trace.json")) == 20
    assert all(each["pid"] > 0 and each["tid"] > 0 for each in entries)
    for track in {each["tid"] for each in entries}:
        name, *events = (each for each in entries if each["tid"] == track)
        assert (name["ph"], name["name"]) == ("M", "thread_name")
        assert [each["ph"] for each in events] == ["B", "E"] * (len(events) // 2)
        assert [each["ts"] for each in events] == sorted(each["ts"] for each in events)
