"""ONNX's sequences and optionals."""

import numpy as np
import pytest

import opcore
from onnx_models import assert_agrees, assert_alike, assert_node_agrees, parsed, run_node

X = np.arange(10, dtype=np.float32).reshape(2, 5)
ITEMS = [X, X + 1, X[:1]]


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes"),
    [
        ("Identity", [ITEMS], {}),
        ("SequenceEmpty", [], {"dtype": 7}),
        ("SequenceConstruct", [X[0, 0, ...], X], {}),
        ("SequenceLength", [ITEMS], {}),
        ("SequenceAt", [ITEMS, np.array(-3, np.int32)], {}),
        *(("SequenceInsert", [ITEMS, -X, np.array(n)], {}) for n in (-3, -1, 3)),
        ("SequenceInsert", [ITEMS, -X], {}),
        ("SequenceErase", [ITEMS], {}),
        *(("SequenceErase", [ITEMS, np.array(n)], {}) for n in (-1, 0)),
        ("SplitToSequence", [X], {"axis": -1}),
        ("SplitToSequence", [X[0]], {"keepdims": 0}),
        ("SplitToSequence", [X, np.array(1)], {"keepdims": 0}),
        ("SplitToSequence", [X, np.array(2)], {"axis": 1}),
        ("SplitToSequence", [X, np.array([1, 1])], {"keepdims": 0}),
        ("ConcatFromSequence", [ITEMS], {"axis": -2}),
        ("ConcatFromSequence", [ITEMS[:2]], {"axis": -1, "new_axis": 1}),
        ("OptionalHasElement", [X], {}),
        ("OptionalHasElement", [], {}),
        ("OptionalGetElement", [ITEMS], {}),
    ],
)
def test_it_agrees_with_onnx_runtime(kind, inputs, attributes):
    assert_node_agrees(kind, inputs, **attributes)


def test_a_sequence_outlives_the_ones_made_from_it_and_later_runs():
    model = parsed("""g (float[N] x) => (seq(float[N]) first, seq(float[N]) more, float[N] y) {
        doubled = Add(x, x)
        first = SequenceConstruct(doubled)
        y = Mul(doubled, doubled)
        more = SequenceInsert(first, y)
    }""")
    x = np.arange(1000, dtype=np.float32)
    assert_agrees(model, {"x": x})
    loaded = opcore.load(model)
    results = [loaded(x=x + n) for n in range(3)]
    for n, result in enumerate(results):
        assert_alike(result["more"], [2 * (x + n), 4 * (x + n) ** 2])


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "message"),
    [
        ("SequenceAt", [ITEMS, np.array(3)], {}, "out of range"),
        ("SequenceAt", [X, np.array(0)], {}, "takes a sequence"),
        ("SequenceErase", [[]], {}, "out of range"),
        ("SequenceInsert", [ITEMS, X, np.array(-4)], {}, "out of range"),
        ("SequenceInsert", [ITEMS, np.array(1)], {}, "cannot mix"),
        ("SplitToSequence", [X, np.array(0)], {}, "positive"),
        ("ConcatFromSequence", [[]], {"axis": 0}, "empty"),
    ],
)
def test_bad_input_is_refused_with_its_cause(kind, inputs, attributes, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_node(kind, inputs, **attributes)


def test_an_empty_optional_has_no_element_to_get():
    model = parsed("""g () => (float y) {
        empty = Optional<type = float>()
        y = OptionalGetElement(empty)
    }""")
    with pytest.raises(opcore.OperatorError, match="holds nothing"):
        opcore.load(model)()
