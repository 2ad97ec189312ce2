"""Wrong values get short errors of opcore's own, and what is taken here is taken there."""

import pickle
import warnings

import numpy as np
import pytest
from google.protobuf.message import DecodeError

import opcore
from opcore import proto, training
from opcore.pipeline import schema
from opcore.storage import Database
from opcore.testing import run_op

X = np.float32([-1, 2])
LONG = "q" * 100_000


def relu():
    net = opcore.Net("relu")
    net.Relu("x", "y")
    return net


def fed(value=X):
    workspace = opcore.Workspace()
    workspace.feed_blob("x", value)
    return workspace


def nested_list(depth):
    nested = [1]
    for _ in range(depth):
        nested = [nested]
    return nested


def nested_net(depth):
    top = net = proto.NetDef(name="deep")
    for _ in range(depth):
        net = net.op.add(type="If", input=["x"]).arg.add(name="then_net").n
    return top


def nested(wrap, innermost, depth):
    for _ in range(depth):
        innermost = wrap(innermost)
    return innermost


@pytest.mark.parametrize(
    ("call", "first_class", "words"),
    [
        (lambda: fed().run(relu(), timeout="1"), ValueError, "seconds from 0 up, not '1'"),
        (lambda: opcore.load(relu(), timeout=nested_list(5000)), ValueError, "seconds"),
        (lambda: opcore.Workspace("main"), AttributeError, "parent must be a Workspace"),
        (lambda: opcore.Workspace(allow_write=True), TypeError, "a list of folders"),
        (lambda: fed().feed_blob("x", X, "cuda"), AttributeError, "must be a DeviceOption"),
        (lambda: fed().blobs["y"], KeyError, "no blob 'y'"),
        (lambda: fed().has_blob(b"\xff"), UnicodeDecodeError, "a name is text"),
        (lambda: opcore.DeviceOption(0, "1"), TypeError, "device_id must be int, not '1'"),
        (
            lambda: opcore.CreateOperator("Relu", "y", "z", engine=5),
            TypeError,
            "engine must be a string",
        ),
        (lambda: opcore.execution_step("s", relu(), num_iter="3"), TypeError, "num_iter must"),
        (lambda: relu().Relu(b"\xff", "z"), UnicodeDecodeError, "a name is text"),
        (lambda: relu().AddGradientOperators(["y"], skip="1"), TypeError, "skip must be int"),
        (lambda: opcore.IsOperator(["Relu"]), TypeError, "name must be str"),
        (lambda: opcore.SetGlobalEnginePref(["FAST"]), AttributeError, "must be Mapping"),
        (lambda: run_op("Relu", None), TypeError, "inputs must be Sequence"),
        (lambda: Database("db", None), AttributeError, "db_type must be str"),
        (lambda: training.brew.conv(training.ModelHelper(), "x", "y", "3", 4, 2), TypeError, "int"),
        (lambda: proto.read_net(None), TypeError, "a path must be"),
        (lambda: proto.parse_message(proto.NetDef, "op {}"), TypeError, "must be bytes"),
        (lambda: proto.tensor_value(X), AttributeError, "must be TensorProto"),
        (lambda: schema.Struct()["a"], KeyError, "no field 'a'"),
        (lambda: opcore.load(b"\n\x01n"), opcore.NetError, "parse_message"),
        (lambda: fed().run(nested_net(50).op[0]), DecodeError, "at most 30 deep"),
        (lambda: opcore.load(nested_net(1500)), RecursionError, "at most 30 deep"),
        (lambda: nested(schema.List, schema.Scalar(), 500), opcore.NetError, "at most 100 deep"),
        (
            lambda: nested(lambda step: opcore.execution_step("s", step), relu(), 200),
            DecodeError,
            "steps 90",
        ),
    ],
)
def test_a_wrong_value_gets_an_error_that_is_still_of_its_first_class(call, first_class, words):
    with pytest.raises(opcore.OpcoreError, match=words) as caught:
        call()
    copy = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(caught.value, first_class)
    assert (type(copy), str(copy)) == (type(caught.value), str(caught.value))


def test_an_error_in_the_users_own_code_is_left_as_it_is():
    def nets():
        yield relu()
        raise KeyError("mine")

    plan = opcore.Plan("plan")
    with pytest.raises(KeyError) as caught:
        plan.AddNets(nets())
    assert type(caught.value) is KeyError
    assert plan.Nets() == []


@pytest.mark.parametrize(
    ("value", "kind"),
    [("photo.jpg", "text"), ({}, "a dict"), ([[1], []], "a list"), (None, "None")],
)
def test_an_input_that_is_no_tensor_is_named(value, kind):
    with pytest.raises(opcore.OperatorError, match=f"input 'x' is {kind}, not a tensor"):
        fed(value).run(relu())


def test_a_fill_takes_text_only_with_its_dtype():
    workspace = opcore.Workspace()
    with pytest.raises(opcore.OperatorError, match="must be a number, not 'five'"):
        workspace.run(opcore.CreateOperator("ConstantFill", [], "y", value="five"))
    string = opcore.DataType.STRING
    workspace.run(opcore.CreateOperator("ConstantFill", [], "y", value="five", dtype=string))
    assert workspace.fetch_blob("y").item() == b"five"


def test_a_reset_while_a_kernel_is_made_ends_the_run_with_an_error_of_ours():
    @opcore.op("LosesItsBlob")
    class LosesItsBlob:
        def __init__(self, ctx):
            ctx.workspace.reset()
            self.output = ctx.workspace.blobs["y"]

        def __call__(self):
            return 1

    registry = opcore.Registry()
    registry.add(LosesItsBlob)
    with pytest.raises(opcore.MissingBlobError, match="no blob 'y'"):
        opcore.Workspace(registry=registry).run(opcore.CreateOperator("LosesItsBlob", [], "y"))


@pytest.mark.parametrize(
    "call",
    [
        lambda: fed().fetch_blob(LONG),
        lambda: fed().fetch_blob("a b " * 10_000),
        lambda: fed().run(LONG),
        lambda: fed().run(relu(), timeout=list(range(10_000))),
        lambda: opcore.load(LONG),
        lambda: opcore.load(relu(), device=LONG),
        lambda: opcore.load(relu())({LONG: X}),
        lambda: fed().run(opcore.CreateOperator("Reshape", "x", ["y", "s"], shape=[7] * 9999)),
    ],
)
def test_a_message_does_not_echo_a_long_input(call):
    with pytest.raises(opcore.OpcoreError) as caught:
        call()
    assert len(str(caught.value)) < 1000


def test_a_warning_does_not_echo_a_long_input():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fed().run(opcore.CreateOperator("Relu", "x", "y", **{LONG: 1}))
    (message,) = [str(each.message) for each in caught]
    assert len(message) < 400
    assert message.endswith("it is ignored.")


@pytest.mark.parametrize("value", [[[1], [1, 2]], [{"a": 1}], (1, "a"), [None], nested_list(99)])
def test_a_list_that_is_no_tensor_is_fed_as_it_is(value):
    assert fed(value).fetch_blob("x") is value


def test_lists_of_numbers_or_of_text_are_still_tensors():
    assert fed([[1, 2]]).fetch_blob("x").shape == (1, 2)
    assert fed([["a", b"b"]]).fetch_blob("x").tolist() == [[b"a", b"b"]]


def test_either_byte_order_names_a_type():
    for order in "<>":
        assert proto.to_data_type(f"{order}f4") == proto.TensorProto.FLOAT
        assert opcore.DeclaredType(np.dtype(f"{order}f4")).to_blob(X).tolist() == [-1, 2]


def test_names_may_be_in_any_letter_case():
    assert opcore.DeviceOption("CPU") == opcore.DeviceOption("cpu")
    assert opcore.load(relu(), device="CPU", precision="Float32")(x=X)["y"].tolist() == [0, 2]
    workspace = fed(np.ones((1, 1, 2, 3), "float32"))
    workspace.run(opcore.CreateOperator("ResizeNearest", "x", "y", order="nchw", width_scale=2.0))
    assert workspace.fetch_blob("y").shape == (1, 1, 2, 6)
    model = training.ModelHelper()
    training.brew.conv(model, "x", "y", 3, 4, 2, order="nhwc")
    shapes = opcore.infer_shapes([model.param_init_net])
    assert shapes["y_w"].shape == (4, 2, 2, 3)


def test_a_path_may_start_at_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "net.pb").write_bytes(relu().Proto().SerializeToString())
    assert proto.read_net("~/net.pb").op[0].type == "Relu"
    assert opcore.load("~/net.pb").outputs == opcore.load("~").outputs == ("y",)
    assert Database("~/db").path == tmp_path / "db"
    workspace = opcore.Workspace(root_folder="~", allow_write=["~/out"])
    assert workspace.resolve_path("out/a", write=True) == tmp_path / "out/a"
    with pytest.raises(opcore.OpcoreError, match="may not write"):
        workspace.resolve_path("~/a", write=True)


def test_any_path_like_object_is_an_argument():
    class Place:
        def __fspath__(self):
            return "a/b"

    assert proto.make_argument("db", Place()).s == b"a/b"


def test_a_refused_record_feeds_no_column():
    class Unreadable:
        def __array__(self, *args, **kwargs):
            raise ValueError("no")

    workspace, columns = fed(), [(name, opcore.BlobReference(name)) for name in "xy"]
    with pytest.raises(opcore.OpcoreError, match="blob 'y'"):
        schema.FeedRecord(schema.Struct(*columns), [X + 1, Unreadable()], workspace)
    assert list(workspace.blobs) == ["x"]
    assert workspace.fetch_blob("x").tolist() == [-1, 2]


def test_a_refused_substep_changes_neither_step():
    first, namesake = relu(), opcore.Net()
    namesake.Proto().name = first.Name()
    outer = opcore.ExecutionStep("outer").AddSubstep(opcore.ExecutionStep("a", first))
    inner = opcore.ExecutionStep("b", [relu(), namesake])
    with pytest.raises(opcore.NetError, match="two different nets"):
        outer.AddSubstep(inner)
    assert outer.Nets() == [first]
    inner.SetIter(2)  # It is not frozen.


def test_a_refused_net_replaces_nothing():
    workspace, bad = fed(), proto.NetDef()
    kept = workspace.create_net(relu())
    bad.name = kept.name
    bad.op.extend([opcore.CreateOperator("Relu", *names) for names in ("xa", "bc")])
    with pytest.raises(opcore.MissingBlobError):
        workspace.create_net(bad, overwrite=True)
    assert (workspace.nets[kept.name], list(workspace.blobs)) == (kept, ["x", "y"])


def test_reprs_say_what_is_there_and_stay_short():
    workspace = fed()
    assert repr(workspace) == "<Workspace: 1 blob ['x']; 0 nets>"
    for number in range(1000):
        workspace.create_blob(f"{number}{LONG[:500]}")
    assert len(repr(workspace)) < 300

    wide = opcore.Net("wide")
    wide.Sum([f"x{n}" for n in range(100)], "y")
    with opcore.load(wide, optimize=False) as model:
        assert repr(model.stats()) == "<ModelStats: 0 succeeded>"
        model(dict.fromkeys(model.inputs, X))
        assert repr(model.stats()).startswith("<ModelStats: 1 succeeded; 1.0 rows a run; p50 ")
    assert repr(model).endswith(": ['x0', 'x1', 'x2', 'x3' and 96 more] -> ['y']>")


def test_a_long_list_of_lacking_operators_is_given_whole():
    names = [f"AbsentOperator{number}x" for number in range(100)]
    net = proto.NetDef(op=[opcore.CreateOperator(name, "x", "x") for name in names])
    with pytest.raises(opcore.UnknownOperatorError) as caught:
        opcore.load(net)
    assert [name for name in names if name not in str(caught.value)] == []
