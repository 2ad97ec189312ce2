import numpy as np
import pytest

import opcore
from harness import net_of, operator

NET = net_of("Mul data w -> scaled", "Add scaled w -> sum", "Sub scaled w -> difference")
INIT = net_of(operator("ConstantFill -> w", shape=[2], value=3.0))
DATA = np.array([1, 2], "float32")


def test_a_model_is_a_function_from_its_inputs_to_its_unread_blobs(tmp_path):
    (tmp_path / "net").write_text(str(NET))
    (tmp_path / "init").write_bytes(INIT.SerializeToString())
    model = opcore.load(tmp_path / "net", str(tmp_path / "init"))
    assert (model.inputs, model.net.type) == (("data",), "async_scheduling")
    first, _ = model(data=DATA), model({"data": -DATA})
    assert {name: y.tolist() for name, y in first.items()} == {"sum": [6, 9], "difference": [0, 3]}


def test_declared_outputs_win_and_a_prefilled_input_can_be_given():
    net = net_of(*NET.op, external_output=["scaled"])
    model = opcore.load(
        net, net_of(*INIT.op, operator("ConstantFill -> data", shape=[1])), type="dag"
    )
    assert (model.inputs, model.net.type) == (("data",), "dag")
    assert {name: y.tolist() for name, y in model(data=DATA).items()} == {"scaled": [3, 6]}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: opcore.load(NET, INIT)(), "no value is given for 'data'"),
        (lambda: opcore.load(NET)(), "'data', 'w'.*if 'w' is one, give its init net"),
        (lambda: opcore.load(NET, INIT)(date=DATA), "no input 'date'.*Did you mean 'data'"),
        (lambda: opcore.load(NET, INIT)(data=None), "'data' is None"),
        (lambda: opcore.load(NET, INIT)(DATA), "given by name; this model's are 'data'"),
        (lambda: opcore.load(net_of("Mull a b -> c")), "Did you mean 'Mul'"),
        (lambda: opcore.load(3), "not int"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises(opcore.OpcoreError, match=message):
        call()
