"""Fourier transforms, windows and mel filters."""

import numpy as np
import pytest
from onnx import TensorProto

import opcore
from onnx_models import assert_alike, assert_node_agrees, run_node
from opcore.testing import check_op

COMPLEX = np.random.default_rng(0).normal(size=(2, 12, 2)).astype("f")
REAL = COMPLEX[..., :1].copy()


def numbers(*values):
    return [np.array(value, "f" if isinstance(value, float) else "int64") for value in values]


@pytest.mark.parametrize("length", [None, *numbers(5, 16)])
@pytest.mark.parametrize(
    ("x", "options"),
    [
        (REAL, {}),
        (REAL, {"onesided": 1}),
        (COMPLEX, {}),
        (COMPLEX, {"inverse": 1}),
        (REAL, {"inverse": 1}),
    ],
)
def test_dft_agrees_with_onnx_runtime(x, options, length):
    x = np.stack([x, -x, 2 * x], axis=2)
    assert_node_agrees("DFT", [x, length], opset=17, atol=1e-4, **options)
    assert_node_agrees("DFT", [x, length, np.array(-3)], opset=20, atol=1e-4, **options)


@pytest.mark.parametrize(
    ("dtype", "error"), [("float64", 1e-12), ("float16", 0.01), ("bfloat16", 0.05)]
)
def test_the_inverse_of_one_side_restores_the_signal(dtype, error):
    x = REAL[:, :11].astype(dtype)
    spectrum = run_node("DFT", [x], onesided=1)
    assert_alike(run_node("DFT", [*spectrum, np.array(11)], onesided=1, inverse=1), [x], 0, error)


@pytest.mark.parametrize("onesided", [0, 1])
@pytest.mark.parametrize("x", [REAL, REAL[..., 0]])
def test_stft_agrees_with_onnx_runtime(x, onesided):
    step, length = numbers(3, 5)
    for rest in [np.arange(5, dtype="f")], [None, length]:
        assert_node_agrees("STFT", [x, step, *rest], onesided=onesided, atol=1e-4)


def test_stft_takes_complex_signals():
    z, window = COMPLEX.view("complex64")[..., 0], np.arange(4, dtype="f")
    basis = np.exp(-2j * np.pi * np.outer(range(4), range(4)) / 4)
    wanted = (z.reshape(2, 3, 4) * window @ basis).astype("complex64")[..., None].view("f")
    assert_alike(run_node("STFT", [COMPLEX, np.array(4), window], onesided=0), [wanted], atol=1e-5)


@pytest.mark.parametrize("name", ["Hann", "Hamming", "Blackman"])
@pytest.mark.parametrize("periodic", [0, 1])
def test_windows_agree_with_onnx_runtime(name, periodic):
    for size in numbers(1, 2, 9):
        options = {"periodic": periodic, "output_datatype": TensorProto.DOUBLE}
        assert_node_agrees(f"{name}Window", [size], opset=17, **options)


def test_hamming_windows_have_the_usual_coefficients_from_opset_29():
    assert_alike(
        run_node("HammingWindow", numbers(9), opset=29, periodic=0), [np.hamming(9).astype("f")]
    )


@pytest.mark.parametrize(
    "inputs",
    [(80, 400, 16000, 0.0, 8000.0), (40, 512, 22050, 20.0, 7600.0), (5, 33, 8000, 300.0, 3000.0)],
)
def test_mel_filters_agree_with_onnx_runtime(inputs):
    assert_node_agrees("MelWeightMatrix", numbers(*inputs))


@pytest.mark.parametrize(
    ("kind", "version", "inputs"),
    [
        ("DFT", 17, [REAL, *numbers(4)]),
        ("DFT", 20, [COMPLEX, *numbers(4, 1)]),
        ("STFT", 17, [REAL, np.array(2), None, np.array(4)]),
        ("HannWindow", 17, numbers(4)),
        ("HammingWindow", 29, numbers(4)),
        ("MelWeightMatrix", 17, numbers(3, 16, 8000, 0.0, 3000.0)),
    ],
)
def test_traits_are_true(kind, version, inputs):
    check_op(kind, inputs, domain="ai.onnx", version=version)


@pytest.mark.parametrize(
    ("kind", "inputs", "message"),
    [
        ("DFT", [REAL[..., 0]], "a last axis of 1 or 2"),
        ("DFT", [REAL, None, np.array(-1)], "real and imaginary parts"),
        ("STFT", [REAL, np.array(0)], "the step must be at least 1"),
        ("STFT", [REAL, np.array(1), np.ones(13, "f")], "longer than the signal"),
        ("STFT", [REAL, np.array(1), np.ones(1, "f"), np.array(4)], r"must have shape \[4\]"),
        ("HannWindow", numbers(-1), "at least 0"),
        ("MelWeightMatrix", numbers(3, 16, 8000, 0.0, 8000.0), "half the sample rate"),
    ],
)
def test_bad_input_is_refused(kind, inputs, message):
    with pytest.raises(opcore.OperatorError, match=message):
        run_node(kind, inputs)
