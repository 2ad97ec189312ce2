"""The cases that the onnx package generates, through `opcore_onnx.backend`."""

import re

import numpy as np
import onnx
import pytest
from onnx.backend.test.runner import Runner

import opcore
from onnx_models import conformance_cases, node_model, parsed, plain
from opcore_onnx import backend

# docs/onnx.md says why each of these is missing.
KNOWN_MISSES = (
    r"test_(gradient_|bernoulli|loop16_seq_none|attention_4d_causal_fp16_expanded"
    r"|averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
    r"|logsoftmax_small_log_probability_.*_expanded(_ver18)?$)"
)
PARTS = 4


def fault_of(case):
    try:
        prepared = backend.prepare(case.model)
        for inputs, outputs in case.data_sets:
            got = list(prepared.run([*map(plain, inputs)]))
            Runner.assert_similar_outputs([*map(plain, outputs)], got, case.rtol, case.atol)
    except Exception as error:
        return " ".join(f"{type(error).__name__}: {error}".split())[:150]
    return ""


@pytest.mark.timeout(300)
@pytest.mark.parametrize("part", range(PARTS))
def test_every_case_passes_but_the_known_misses(part):
    cases = conformance_cases()[part::PARTS]
    faults = {case.name: fault_of(case) for case in cases if not re.match(KNOWN_MISSES, case.name)}
    assert len(faults) > 400
    assert {name: fault for name, fault in faults.items() if fault} == {}


def test_every_operator_has_a_kernel_or_a_function_in_every_opset_from_7():
    registry, lacking = opcore.default_registry(), set()
    for domain, versions in {"": range(7, 30), "ai.onnx.ml": range(1, 6)}.items():
        for name in {each.name for each in onnx.defs.get_all_schemas() if each.domain == domain}:
            for version in (v for v in versions if onnx.defs.has(name, v, domain)):
                schema = onnx.defs.get_schema(name, version, domain)
                has_function = schema.has_function or schema.has_context_dependent_function
                is_expanded = has_function and not registry.is_operator(name, domain="ai.onnx")
                if not (
                    is_expanded or registry.kernel_providers(name, domain or "ai.onnx", version)
                ):
                    lacking.add((name, version))
    assert lacking == set()


def test_a_prepared_model_takes_a_list_a_dict_or_one_array():
    prepared = backend.prepare(parsed("g (float[2] x) => (float[2] y, float[2] y) { y = Neg(x) }"))
    x = np.float32([1, -2])
    for inputs in ([x], {"x": x}, x):
        results = prepared.run(inputs)
        assert [each.tolist() for each in (*results, results["y"])] == [[-1, 2]] * 3
    with pytest.raises(opcore.InputError, match=r"takes \['x'\], and 2 are given"):
        prepared.run([x, x])


def test_one_node_runs_in_the_opset_that_is_asked_for():
    node, x = onnx.helper.make_node("Softmax", ["x"], ["y"]), np.zeros((1, 2, 2), "float32")
    assert backend.run_node(node, [x])[0].max() == 0.5
    assert backend.run_node(node, [x], opset_version=11)[0].max() == 0.25


def test_the_backend_says_what_it_can_run():
    x = np.ones(1, "float32")
    assert backend.is_compatible(node_model("Relu", [x])[0])
    assert not backend.is_compatible(node_model("Warp", [x], domain="acme", opset=1)[0])
    assert backend.supports_device("CPU")
    assert not backend.supports_device("CUDA:99")
