"""Programs from torch.export give what their modules give."""

import collections
import pickle

import numpy as np
import pytest
import torch

import opcore
from exported_programs import assert_same, floats, module, program, structures_arguments
from fake_cuda import simulated_gpus
from harness import NET_TYPES
from opcore.proto import NetDef, OperatorDef, make_argument
from opcore_torch.export_kernels._operators import arguments_of


def net_of(exported):
    contents = (
        opcore.default_registry().get("model format", "pt2").read(exported, opcore.Workspace())
    )
    return contents.net, contents.weights


def structures_feed(rows):
    x, pair, n, *_ = structures_arguments(rows)
    return {"x": x, "pair_parts_0": pair["parts"][0], "pair_parts_1": pair["parts"][1], "n": n}


@pytest.mark.parametrize("decomposed", [False, True])
@pytest.mark.parametrize("batch", [1, 5])
def test_a_dynamic_batch_may_have_any_size(decomposed, batch):
    model, x = opcore.load(program("residual", decomposed)), floats(batch, 3, 4, 4)
    assert_same(model(x=x.numpy()), module("residual")(x))
    axis, *rest = model.input_types["x"].shape
    assert (type(axis), rest) == (str, [3, 4, 4])
    assert str(model.output_types["output"]) == f"float32[{axis}, 3]"


def test_writes_that_nothing_sees_become_pure_operators():
    net, _ = net_of(program("residual"))
    assert {"aten.relu.default", "aten.add.Tensor"} <= {op.type for op in net.op}
    assert not any(op.engine or op.control_input for op in net.op)
    (norm,) = (op for op in net.op if op.type == "aten.batch_norm.default")
    arguments = arguments_of(norm, norm.input)
    assert (arguments["weight"], arguments["eps"]) == ("norm.weight", 1e-5)
    (conv,) = (op for op in net.op if op.type == "aten.conv2d.default")
    assert arguments_of(conv, conv.input)["groups"] == 1


def test_weights_are_arrays_of_their_own_and_tied_ones_are_one():
    exported = program("residual")
    blobs = opcore.load(exported).workspace.blobs
    assert "tied.weight" not in blobs
    for key in ("head.weight", "norm.running_var"):
        assert type(blobs[key].value) is np.ndarray
        assert not np.shares_memory(blobs[key].value, exported.state_dict[key].detach().numpy())


def test_views_stay_views_and_no_autograd_graph_is_built():
    model = opcore.load(program("structures"), optimize=False)
    model(structures_feed(4) | {"x": floats(4, 3).requires_grad_()})
    values = {name: blob.value for name, blob in model.workspace.blobs.items()}
    assert values["numpy_t"].data_ptr() == values["x"].ctypes.data
    assert values["numpy_t"].stride() == (1, 3)
    assert not any(getattr(each, "requires_grad", False) for each in values.values())


@pytest.mark.parametrize("decomposed", [False, True])
@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("net_type", NET_TYPES)
def test_writes_are_seen_as_in_torch_and_buffers_persist(net_type, optimize, decomposed):
    model = opcore.load(program("writes", decomposed), type=net_type, optimize=optimize)
    eager, x = module("writes"), floats(4, 3).numpy()
    for _ in range(3):
        assert_same(model(x=x), eager(floats(4, 3)))
    np.testing.assert_array_equal(x, floats(4, 3))
    for key, buffer in eager.named_buffers():
        np.testing.assert_allclose(model.workspace.fetch_blob(key), buffer, rtol=1e-5)
    assert not program("writes").state_dict["count"].any()


def test_a_net_survives_renaming_and_pickling():
    definition, weights = net_of(program("writes"))
    net = opcore.Net(NetDef.FromString(definition.SerializeToString()))
    names = {name for op in definition.op for name in (*op.input, *op.output) if name}
    renamed = net.Clone("renamed", {name: f"in/{name}" for name in names})
    ws, eager = opcore.Workspace(), module("writes")
    for name, value in {**weights, "x": floats(4, 3).numpy()}.items():
        ws.feed_blob(f"in/{name}", value)
    for _ in range(2):
        ws.run(pickle.loads(pickle.dumps(renamed.Proto())), type="dag")
        results = {name: ws.fetch_blob(f"in/{name}") for name in definition.external_output}
        assert_same(results, eager(floats(4, 3)))


def test_a_refused_call_leaves_the_state_as_it_was():
    definition, weights = net_of(program("writes"))
    model = opcore.load(definition, weights)
    with pytest.raises(opcore.InputError, match=r"x.shape\[0\] == 4"):
        model(x=floats(5, 3))
    assert not model.workspace.fetch_blob("count").any()


@pytest.mark.parametrize("rows", [3, 7])
def test_nested_and_constant_inputs_and_outputs(rows):
    model = opcore.load(program("structures"))
    expected = module("structures")(*structures_arguments(rows), mode="a")
    assert_same(model(structures_feed(rows)), expected)
    assert_same(model(structures_feed(rows), scale=2.5, nothing=None, mode="a"), expected)
    assert model.inputs == ("x", "pair_parts_0", "pair_parts_1", "n")
    assert (*model.outputs[:3], model.outputs[-1]) == ("x_1", "rest_0", "rest_1", "product")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pair_parts_0": floats(8)}, r"== 2 \* x.shape\[0\] \+ 1, but x.shape is \[4, 3\] and"),
        ({"pair_parts_1": floats(10)}, r"pair_parts_1.shape is \[10\]"),
        (structures_feed(2), r"x.shape\[0\] >= 3"),
        (structures_feed(21), r"x.shape\[0\] <= 20"),
        ({"x": floats(4, 3).double()}, r"must be float32\[s\d+, 3\], not float64\[4, 3\]"),
        ({"scale": 2.0}, "must be 2.5, as it was at export, not 2.0"),
        ({"mode": "b"}, "must be 'a'"),
    ],
)
def test_a_call_that_breaks_the_exports_assumptions_is_refused(change, message):
    with pytest.raises(opcore.InputError, match=message):
        opcore.load(program("structures"))(structures_feed(4) | change)


@pytest.mark.parametrize("strict", [False, True])
def test_a_size_must_take_the_branch_that_was_traced(strict):
    shapes = ({0: torch.export.Dim.AUTO},)
    exported = torch.export.export(
        module("branching"), (floats(8),), dynamic_shapes=shapes, strict=strict
    )
    model = opcore.load(exported)
    assert_same(model(x=floats(6)), floats(6) + 1)
    for size in (5, 7):
        with pytest.raises(opcore.InputError, match=rf"x.shape is \[{size}\]"):
            model(x=floats(size))


def test_results_are_named_for_the_fields_of_a_class_that_torch_cannot_save():
    pair = collections.namedtuple("Pair", "low high")

    class Bounds(torch.nn.Module):
        def forward(self, x):
            return pair(x.min(), x.max())

    results = opcore.load(torch.export.export(Bounds(), (floats(2),)))(x=[1, 2])
    assert results == {"low": 1, "high": 2}


@pytest.mark.parametrize("net_type", ["simple_refcount", "dag"])
def test_random_programs_of_views_and_writes(net_type):
    model = opcore.load(program("random_writes"), type=net_type)
    for _ in range(2):
        assert_same(model(x=floats(3, 3)), module("random_writes")(floats(3, 3)))


def test_runtime_assertions_are_kept():
    with pytest.raises(opcore.OperatorError, match="Runtime assertion failed"):
        opcore.load(program("structures"))(structures_feed(4) | {"x": torch.zeros(4, 3)})


@pytest.mark.parametrize(("sign", "limit"), [(1, 0), (-1, 3)])
def test_branches_and_loops(sign, limit):
    x = sign * floats(5).abs()
    y = x.sin() if sign > 0 else x.cos() * 5
    assert_same(opcore.load(program("control"))(x=x, limit=limit), (limit, y * 0.5**limit))


def test_a_loop_obeys_the_timeout():
    model = opcore.load(program("control"), timeout=0.2)
    with pytest.raises(opcore.RunTimeoutError):
        model(x=floats(3), limit=2**62)


@pytest.mark.parametrize("net_type", ["simple", "dag"])
def test_random_operators_draw_in_the_programs_order(net_type):
    model = opcore.load(program("noise"), type=net_type)
    for seed in range(3):
        torch.manual_seed(seed)
        expected = module("noise")(floats(50))
        torch.manual_seed(seed)
        assert_same(model(x=floats(50)), expected)


def test_tensors_have_the_layout_that_the_views_were_traced_with():
    x, t = floats(2, 2, 3, 3), floats(3, 2).T
    assert_same(opcore.load(program("layouts"))(x=x, t=t), module("layouts")(x, t))


def test_the_callers_torch_state_changes_nothing():
    expected = module("residual")(floats(2, 3, 4, 4))
    x, exported = floats(2, 3, 4, 4).numpy(), program("residual")
    with torch.inference_mode(), torch.autocast("cpu"), torch.device("meta"):
        results = opcore.load(exported)(x=x)
    assert_same(results, expected)


def test_a_library_can_replace_one_operator(opcore_registry):
    @opcore.op("aten.add.Tensor", domain="torch", arrays="torch", pure=True)
    def add(x, **_):
        return x * 0

    opcore_registry.add(add)
    assert not opcore.load(program("branching"))(x=floats(8))["output"].any()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("aten.from_file.default", "touches files"),
        ("debugprims.load_tensor.default", "may not call"),
        ("aten._unsafe_index.Tensor", "outside its tensors"),
        ("aten.save.default", "touches files"),
        ("aten.add.int", "no operator"),
        ("python.exec", "no operator"),
        ("os.system", "no operator"),
        ("aten.relu_.default", "Give it the engine 'IMPURE'"),
    ],
)
def test_a_net_may_call_only_dispatcher_operators(name, message):
    places = make_argument("@inputs", ["self"])
    call = OperatorDef(type=name, domain="torch", input=["x"], output=["y"], arg=[places])
    with pytest.raises(opcore.NetError, match=message):
        opcore.load(NetDef(op=[call]))


@pytest.mark.parametrize("name", ["residual", "writes", "control"])
def test_a_program_runs_on_a_gpu(name):
    feed = {"x": floats(*{"residual": (2, 3, 4, 4), "writes": (4, 3), "control": (3,)}[name])}
    feed |= {"limit": torch.tensor(2)} if name == "control" else {}
    on_cpu = opcore.load(program(name))
    expected = [tuple(map(torch.from_numpy, on_cpu(feed).values())) for _ in range(2)]
    with simulated_gpus():
        model = opcore.load(program(name), device="cuda:1")
        for each in expected:
            assert_same(model(feed), each)
        assert model.workspace.blobs[model.outputs[0]].value.device == torch.device("cuda:1")
