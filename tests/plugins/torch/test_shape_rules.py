import numpy as np
import pytest

import opcore


@pytest.mark.parametrize(
    ("name", "shapes", "arguments", "expected"),
    [
        ("Conv", [(2, 4, 9, 7), (6, 2, 3, 3), (6,)], {"stride": 2, "group": 2}, (2, 6, 4, 3)),
        ("Conv1D", [(2, 9, 4), (6, 3, 4)], {"pad": 1, "order": "NHWC"}, (2, 9, 6)),
        ("ConvTranspose", [(2, 4, 5, 5), (4, 6, 3, 3)], {"stride": 2, "adj": 1}, (2, 6, 12, 12)),
        ("MaxPool", [(2, 4, 9, 7)], {"stride": 2}, (2, 4, 4, 3)),
        ("AveragePool2D", [(2, 9, 7, 4)], {"order": "NHWC"}, (2, 7, 5, 4)),
    ],
)
def test_a_rule_gives_the_type_without_a_run(name, shapes, arguments, expected):
    dtype, rule = np.dtype("float16"), opcore.default_registry().kernel(name).shape
    inputs = [opcore.TensorType(shape, dtype) for shape in shapes]
    assert rule(inputs, {"kernel": 3, **arguments}) == [(expected, dtype)]
