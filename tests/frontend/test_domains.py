"""Operators of other domains, omitted inputs and dropped outputs, as nets are built."""

import pytest

import opcore
from opcore import CreateOperator, GradientRegistry, Net
from opcore.training import operator_devices

ACME = "com.acme"


@opcore.op("Relu", domain=ACME, version=3, outputs=1, gradient="Leaky(x0, dy0) -> dx0")
def old_relu(x):
    return x


@opcore.op("Relu", domain=ACME, version=7, outputs=1, host_inputs=(1,))
def new_relu(x, slope):
    return x


@opcore.op("Tanh", domain=ACME, host_outputs=True)
def without_gradient(x):
    return x


@opcore.op("Mix", outputs=(1, 2), gradient="MixGradient(x*, dy0) -> dx*")
def mix(x, a=None, b=None, c=None):
    return x, x


@pytest.fixture(autouse=True)
def kernels(opcore_registry):
    opcore_registry.add(old_relu, new_relu, without_gradient, mix)


def test_the_type_carries_the_domain_and_a_keyword_of_that_name_is_an_argument():
    net = Net("n")
    net.add_operator((ACME, "Relu", 5), "x", "y", domain="d", op_version=1)
    made = CreateOperator((ACME, "Relu", 5), "x", "y", domain="d", op_version=1)
    assert net.Proto().op[:] == [made]
    assert (made.domain, made.type, made.op_version) == (ACME, "Relu", 5)
    assert [argument.name for argument in made.arg] == ["domain", "op_version"]
    assert CreateOperator(("", "Relu"), "x", "y") == CreateOperator("Relu", "x", "y")
    assert CreateOperator("a/b@1", "x", "y").type == "a/b@1"


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ((ACME, "Sigmoid"), "no operator 'Sigmoid' in the domain 'com.acme'.*operator 0"),
        ((ACME, "Relu", 2), "no version 2"),
        ((ACME, "Relu", "3"), "an operator's type is"),
        ((ACME,), "an operator's type is"),
    ],
)
def test_a_type_that_does_not_exist_is_refused(kind, message):
    net = Net("n")
    with pytest.raises(opcore.NetError, match=message):
        net.add_operator(kind, "x", "y")
    assert not net.Proto().op


def test_gradients_are_found_by_domain_and_counts_checked_by_version(monkeypatch):
    monkeypatch.setattr(GradientRegistry, "gradient_registry_", {"Relu": lambda *_: 1 / 0})

    def backward(kind):
        return GradientRegistry.GetBackwardPass([CreateOperator(kind, "x", "y")], {"y": "dy"})[0]

    (added,) = backward((ACME, "Relu", 4))
    assert (added.domain, added.type, added.op_version) == (ACME, "Leaky", 4)
    with pytest.raises(opcore.NetError, match="takes 2 inputs"):
        backward((ACME, "Relu", 7))
    with pytest.raises(opcore.NetError, match=r"Tanh of the domain 'com\.acme' has no gradient"):
        backward((ACME, "Tanh"))


def test_an_empty_name_is_no_blob():
    net = Net("n")
    with opcore.NameScope("s"):
        net.Mix(["x", "", b"", "c"], ["y", ""])
        net.Mix("y", "")
    first, second = net.Proto().op
    assert (first.input, first.output) == (["s/x", "", "", "s/c"], ["s/y", ""])
    assert second.output == [""]
    assert net.Proto().external_input == ["s/x", "s/c"]
    assert net.UsedBlobNames() == {"s/x", "s/c", "s/y"}
    assert not net.BlobIsDefined("")
    assert opcore.clone_and_bind_net(net, "copy", "p/")[0].Proto().op[0].output == ["p/s/y", ""]


def test_omitted_inputs_get_no_gradient():
    forward = [
        CreateOperator("Mix", ["x", "", "", "c"], ["h", ""]),
        CreateOperator("Mix", ["h", "", "b"], ["y"]),
    ]
    added, gradients = GradientRegistry.GetBackwardPass(forward, {"y": "dy"})
    assert [(op.input, op.output) for op in added] == [
        (["h", "", "b", "dy"], ["h_grad", "", "b_grad"]),
        (["x", "", "", "c", "h_grad"], ["x_grad", "", "", "c_grad"]),
    ]
    assert set(gradients) == {"x", "c", "h", "b", "y"}


def test_a_gradient_that_needs_a_dropped_output_is_refused():
    dropout = CreateOperator("Dropout", "x", ["y", ""], is_test=0)
    with pytest.raises(opcore.NetError, match='needs an output that is written ""'):
        GradientRegistry.GetBackwardPass([dropout], ["y"])


def test_the_kernel_says_which_blobs_of_another_domain_are_on_the_host():
    def types(kind, inputs):
        op = CreateOperator((ACME, kind), inputs, "y", device_option=opcore.DeviceOption(1))
        return [[each.device_type for each in side] for side in operator_devices(op)]

    assert types("Relu", ["x", "slope"]) == [[1, 0], [1]]
    assert types("Tanh", ["x"]) == [[1], [0]]
