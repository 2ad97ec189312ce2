"""The traits that ONNX's element-wise operators, reductions and fills declare are true."""

import dataclasses

import numpy as np
import pytest
import torch

import opcore
from onnx_models import assert_alike
from opcore.testing import check_op
from opcore_onnx import activations, arithmetic, fills, logic, maths, reductions

# Of 1 KiB or more, so that the runtime offers buffers.
X, Y = np.random.default_rng(0).normal(0, 2, (2, 9, 32)).astype(np.float32)
M, N = (X * 3).astype(np.int64), (abs(Y) + 1).astype(np.int64)
HALF, ONE = np.array(0.5, np.float32), np.array([1])

# Each operator's sets of inputs and arguments. Those that are not listed take X.
CASES = {
    "Add Sub Mul Div Mod Pow PRelu Max Min Equal Less Greater LessOrEqual GreaterOrEqual": [
        ([X, Y[0]], {}),
        ([M, N], {}),
    ],
    "Pow": [([X, HALF], {}), ([X, ONE + 2], {}), ([N, -N], {}), ([N, HALF], {})],
    "Sum Mean": [([X, Y, X[0]], {})],
    "SwiGLU GeGLU": [([X, Y], {})],
    "BitwiseAnd BitwiseOr BitwiseXor": [([M, N], {})],
    "BitShift": [([M, N], {"direction": "LEFT"})],
    "BitwiseNot": [([M], {})],
    "Relu Abs Neg Sign Shrink ArgMax ArgMin": [([X], {}), ([M], {})],
    "And Or Xor": [([X > 0, Y > 0], {})],
    "Not": [([X > 0], {})],
    "Where": [([X > 0, Y, HALF], {})],
    "Clip/1": [([X], {"min": -1.0})],
    "Clip/11": [([X, None, HALF], {}), ([M, ONE], {})],
    "CumSum CumProd": [([X, ONE], {"exclusive": 1, "reverse": 1}), ([M, ONE - 1], {})],
    "ReduceSum/13 ReduceMean/18 ReduceMax/18 ReduceL2/18 ReduceLogSumExp/18 ReduceProd/18": [
        ([X, ONE], {"keepdims": 0}),
        ([N[:2], ONE - 1], {}),
        ([X], {"noop_with_empty_axes": 1}),
        ([X[:, :0], ONE], {}),
    ],
    "ArgMin": [([X], {"select_last_index": 1})],
    "TopK/1": [([X], {"k": 2})],
    "TopK/10": [([M, ONE + 2], {}), ([X, ONE], {"largest": 0, "axis": 0})],
    "Constant": [([], {"value_ints": [1, 2]})],
    "ConstantOfShape": [([ONE], {})],
    "Range": [([ONE, ONE + 5, ONE], {})],
    "RandomNormal RandomUniform": [([], {"shape": [3]})],
    "Dropout/12": [([X], {}), ([X, HALF, np.array(True)], {"seed": 1})],
}
KERNELS = [
    each
    for library in (activations, arithmetic, fills, logic, maths, reductions)
    for value in vars(library).values()
    for each in (value if isinstance(value, list) else [value])
    if isinstance(each, opcore.Kernel)
]


def cases_of(kernel):
    keys = {kernel.name, f"{kernel.name}/{kernel.version}"}
    found = [case for names, cases in CASES.items() if keys & set(names.split()) for case in cases]
    return found or [([X], {})]


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda each: f"{each.name}-{each.version}")
def test_traits_hold_and_torch_tensors_give_the_same(kernel):
    outputs = 2 if kernel.name in ("TopK", "Dropout") else 1
    for inputs, arguments in cases_of(kernel):
        options = {"outputs": outputs, "domain": "ai.onnx", "version": kernel.version}
        # Caffe2's operators of these names take only floats, of which alone `computes` speaks.
        takes_more = kernel.name in ("Relu", "Abs") and inputs[0] is M
        declared = dataclasses.replace(kernel, computes="") if takes_more else kernel
        wanted = check_op(declared, inputs, arguments, **options)
        if kernel.portable and kernel.name != "Dropout":
            on_host = kernel.host_inputs or ()
            given = [x if i in on_host else torch.tensor(x) for i, x in enumerate(inputs)]
            got = kernel.function(*given, **arguments)
            assert_alike([y.numpy() for y in (got if outputs > 1 else [got])], wanted, atol=1e-5)
