import pickle

import ml_dtypes
import numpy as np
import pytest

import opcore
from harness import NET_TYPES, increment, net_of, operator, workspace_with
from opcore.testing import SimulatedDevice


@opcore.op("Spoil", pure=True, inplace=True)
def spoil(x):
    return np.where(np.arange(x.size) == 1, np.nan, x).astype(x.dtype)


@opcore.op("SpoilLater")
async def spoil_later(x):
    return x * np.float32("inf")


@opcore.op("Pass", outputs=1)
def pass_on(x):
    return x


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_the_first_operator_to_write_a_nan_is_named_and_stops_the_run(net_type):
    ws = workspace_with(increment, spoil)
    net = net_of("Inc x -> a", "Spoil a -> b", "Inc b -> c", type=net_type)
    with pytest.raises(opcore.OperatorError) as caught:
        ws.run(net, check_finite=True)
    text = str(pickle.loads(pickle.dumps(caught.value)))
    assert "output 'b' holds NaN at [1], with 1 of 3 values not finite" in text
    assert "net 'demo', operator 1, Spoil" in text
    assert "Before" not in text
    assert ws.blobs["c"].is_empty
    assert ws.run(net)


@pytest.mark.parametrize("net_type", NET_TYPES)
def test_an_output_that_nothing_reads_is_checked(net_type):
    net = net_of("Spoil x -> unread", "Inc x -> y", type=net_type, external_output=["y"])
    with pytest.raises(FloatingPointError, match="'unread' holds NaN"):
        workspace_with(increment, spoil).run(net, check_finite=True)


@pytest.mark.parametrize("net_type", ["simple", "async_scheduling"])
def test_an_asynchronous_operator_is_checked_when_it_ends(net_type):
    ws = workspace_with(increment, spoil_later)
    compiled = ws.create_net(
        net_of("SpoilLater x -> a", "Inc a -> b"), type=net_type, check_finite=1
    )
    for run in (compiled.run, lambda: compiled.run_async().wait()):
        with pytest.raises(FloatingPointError, match=r"'a' holds inf at \[0\].*0, SpoilLater"):
            run()


def test_a_bad_input_is_blamed_also_in_place_and_the_net_then_runs_again():
    ws = workspace_with(increment, x=np.float32([[1, -np.inf]]))
    compiled = ws.create_net(net_of("Inc x -> x"), check_finite=True)
    compiled.add_observer(profiler := opcore.Profiler(warm_up=0))
    with pytest.raises(FloatingPointError, match=r"ran: input 'x' holds -inf at \[0, 1\]"):
        compiled.run()
    ws.feed_blob("x", np.float32([np.finfo("float32").max] * 2))
    assert compiled.run()
    assert profiler.total.runs == 1


@pytest.mark.parametrize("dtype", ["float16", "float64", "complex64", ml_dtypes.bfloat16])
@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: [x], lambda x: x[0]])
def test_every_kind_of_float_is_checked(dtype, wrap):
    ws = workspace_with(pass_on)
    ws.blobs["x"].value = wrap(np.array([np.nan], dtype))
    with pytest.raises(FloatingPointError, match="NaN"):
        ws.run(net_of("Pass x -> y"), check_finite=True)


@pytest.mark.parametrize("value", [[1, 2], ["nan"], b"nan", np.zeros((0, 2)), {"a": 1}, [True]])
def test_other_values_pass(value):
    assert workspace_with(pass_on, x=value).run(net_of("Pass x -> y"), check_finite=True)


def test_a_value_on_a_device_is_checked():
    with SimulatedDevice() as device:
        ws = workspace_with(device.hook, device.kernel("Spoil", spoil.function))
        net = net_of(operator("Spoil x -> y", device_option=device.option(0)), type="parallel")
        with pytest.raises(FloatingPointError, match=r"'y' holds NaN at \[1\]"):
            ws.run(net, check_finite=True)


def test_a_hot_net_is_still_checked_at_each_operator():
    ws = opcore.Workspace()
    ws.feed_blob("x", np.ones(3, "float32"))
    net = net_of("Add x x -> a", "Mul a a -> b", "Tanh b -> c")
    compiled = ws.create_net(net, late_passes_after=0, check_finite=True)
    compiled.run(4)
    ws.feed_blob("x", np.float32([1, 1, np.inf]))
    with pytest.raises(FloatingPointError, match="operator 0, Add"):
        compiled.run()


def test_a_plan_checks_the_nets_that_ask_for_it():
    ws, net = opcore.Workspace(), opcore.Net("planned")
    net.AddArgument("check_finite", True)
    net.Tanh(net.Const([1.0, np.inf], "big"), "y")
    with pytest.raises(FloatingPointError, match="'big' holds inf"):
        ws.run(opcore.execution_step("step", net, num_iter=3))
