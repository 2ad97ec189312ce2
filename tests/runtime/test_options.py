import numpy as np
import pytest

import opcore
from harness import NET_TYPES, increment, net_of, workspace_with
from opcore.compiler import _options
from opcore.proto import make_argument


@pytest.fixture(autouse=True)
def no_flags(monkeypatch):
    monkeypatch.setattr(_options, "_flags", {})


def created(net=None, **keywords):
    return workspace_with(increment).create_net(net or net_of(), **keywords)


@pytest.mark.parametrize("net_type", ["", "rnn", "async_simple", *NET_TYPES])
def test_a_net_without_operators_runs(net_type):
    assert created(type=net_type).run()


def test_flags_yield_to_the_type_then_the_net_then_keywords():
    opcore.GlobalInit(["program", "--caffe2_streams_per_gpu=4", "--caffe2_log_level", "-1"])
    argument = [make_argument("streams_per_device", 2)]
    nets = [
        created(type="async_scheduling"),
        created(type="dag"),
        created(net_of(type="dag", arg=argument)),
        created(net_of(type="dag", arg=argument), streams_per_device=3),
    ]
    assert [net.options.streams_per_device for net in nets] == [4, 1, 2, 3]


def test_caffe2s_spellings_are_understood():
    flags = ["--caffe2_override_executor=simple,dag", "--caffe2_net_async_inference_mode"]
    opcore.GlobalInit(["program", *flags, "--caffe2_net_async_thread_pool_size=5"])
    net = created(net_of(arg=[make_argument("deferrable_mode", 1), make_argument("other", "x")]))
    options = net.options
    assert (net.type, options.inference_mode, options.depth_first) == ("dag", True, True)
    assert (options.num_workers, created(net_of(num_workers=2)).options.num_workers) == (5, 2)


def test_the_profiling_flag_beats_the_nets_argument():
    off = net_of(type="prof_dag", arg=[make_argument("enable_profiling", 0)])
    assert created(off).profiler is None
    opcore.GlobalInit(["program", "--caffe2_net_async_profile_operators=true"])
    assert created(off).profiler is not None


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--caffe2_streams_per_gup=2", "Did you mean 'caffe2_streams_per_gpu'"),
        ("--caffe2_streams_per_gpu=two", "must be an integer"),
        ("--caffe2_override_executor=dag", "pairs"),
    ],
)
def test_a_bad_flag_is_refused_and_sets_nothing(flag, message):
    with pytest.raises(opcore.OpcoreError, match=message):
        opcore.GlobalInit(["program", "--caffe2_net_async_max_gpus=3", flag])
    assert created().options.max_devices == 16


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"type": "async_schedulng"}, r"\(net 'demo'\). Did you mean 'async_scheduling'"),
        ({"num_worker": 2}, "Did you mean 'num_workers'"),
        ({"streams_per_device": 0}, "at least 1"),
        ({"enable_profiling": 0.5}, "true or false"),
        ({"passes": ["absent"]}, "no library provides the graph pass 'absent'"),
    ],
)
def test_a_bad_option_fails_creation(keywords, message):
    with pytest.raises(opcore.NetError, match=message):
        created(**keywords)


def test_names_have_any_letter_case_and_paths_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    ws, net = workspace_with(increment), net_of("Inc x -> y", type="DAG")
    options = {"tracing_filepath": "~", "tracing_mode": "every_k_iterations"}
    compiled = ws.create_net(net, enable_tracing=np.True_, dump_every_nth_batch=1, **options)
    compiled.run(2)
    assert (compiled.type, compiled.options.tracing_mode) == ("dag", "EVERY_K_ITERATIONS")
    assert list(tmp_path.glob("demo_*.json"))


@pytest.mark.parametrize(
    "options",
    [{"type": ["dag"]}, {"type": "x" * 9999}, {"num_workers": np.ones(2)}, {"passes": [0] * 9999}],
)
def test_a_wrongly_typed_option_gets_a_short_error(options):
    with pytest.raises(opcore.NetError) as caught:
        workspace_with(increment).run(net_of("Inc x -> y"), **options)
    assert len(str(caught.value)) < 500


def test_wrongly_typed_counts_observers_and_flags_are_refused():
    compiled = workspace_with(increment).create_net(net_of("Inc x -> y"))
    with pytest.raises(ValueError, match="whole number"):
        compiled.run(1.0)
    with pytest.raises(opcore.NetError, match="instance of opcore"):
        compiled.add_observer(opcore.Profiler)
    with pytest.raises(opcore.OpcoreError, match="list of strings"):
        opcore.GlobalInit("--opcore_in_order")
