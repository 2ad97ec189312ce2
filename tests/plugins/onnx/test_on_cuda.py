"""The conformance cases on simulated GPUs give what they give on the CPU."""

import re

import numpy as np
import pytest

import opcore
from fake_cuda import simulated_gpus
from onnx_models import assert_alike, conformance_cases, plain

# Random draws, an operator that is missing, and the limits of torch that docs/onnx.md states.
LEFT_OUT = r"bernoulli|_gradient_|uint(16|32|64)|bitwise_not_3d|mod_fmod_0_signed_zero"


@pytest.mark.filterwarnings("ignore:.*has no kernel for cuda")
@pytest.mark.timeout(300)
def test_each_operator_gives_the_same_on_a_gpu():
    cases = [case for case in conformance_cases() if "_expanded" not in case.name]
    faults, compared = {}, 0
    with simulated_gpus(1, max_delay=0), np.errstate(invalid="ignore"):
        for case in cases:
            if re.search(LEFT_OUT, case.name):
                continue
            on_cpu = opcore.load(case.model, optimize=False)
            feed = dict(zip(on_cpu.inputs, map(plain, case.data_sets[0][0]), strict=True))
            try:
                got = opcore.load(case.model, optimize=False, device="cuda")(feed)
                wanted = list(on_cpu(feed).values())
                is_narrow = any(isinstance(x, np.ndarray) and x.itemsize == 2 for x in wanted)
                assert_alike(list(got.values()), wanted, *[1e-2 if is_narrow else 1e-4] * 2)
                compared += 1
            except Exception as error:
                faults[case.name] = " ".join(f"{type(error).__name__}: {error}".split())[:150]
    assert faults == {}
    assert compared > 1000
