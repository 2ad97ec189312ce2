"""Making small ONNX models, and holding opcore's results against those of other runtimes."""

import functools
import warnings

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx import helper

import opcore

# The newest that ONNX Runtime reads.
ORACLE_IR = 10
ORACLE_OPSET = 23


def parsed(text, opset=21, **other_opsets):
    """A model from the text of its graph, and of its functions, in ONNX's own syntax."""
    imports = ", ".join(f'"{domain}": {n}' for domain, n in {"": opset, **other_opsets}.items())
    return onnx.parser.parse_model(f"<ir_version: {ORACLE_IR}, opset_import: [{imports}]> {text}")


def node_model(kind, inputs, /, *, opset=ORACLE_OPSET, outputs=1, domain="", **attributes):
    """A model of one node, and its feed. An input that is None is omitted."""
    names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
    feed = {name: value for name, value in zip(names, inputs, strict=True) if name}
    results = [f"y{i}" for i in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(kind, names, results, domain=domain, **attributes)],
        kind,
        [helper.make_value_info(name, _type_of(value)) for name, value in feed.items()],
        [onnx.ValueInfoProto(name=name) for name in results],
    )
    opsets = [helper.make_opsetid(*each) for each in {"": ORACLE_OPSET, domain: opset}.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=ORACLE_IR), feed


def _type_of(value):
    if isinstance(value, list):
        return helper.make_sequence_type_proto(_type_of(value[0] if value else np.float32(0)))
    dtype = np.dtype(object) if value.dtype.kind in "SU" else value.dtype
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(dtype), None)


def run_node(kind, inputs, /, **options):
    """opcore's outputs for one node, as a list. The options are those of `node_model`."""
    model, feed = node_model(kind, inputs, **options)
    return list(opcore.load(model, optimize=False)(feed).values())


def by_onnx_runtime(model, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)


def assert_alike(got, wanted, rtol=1e-5, atol=1e-6):
    """Equal structure, dtypes and shapes, and close values."""
    if isinstance(wanted, list | tuple):
        assert len(got) == len(wanted)
        for mine, theirs in zip(got, wanted, strict=True):
            assert_alike(mine, theirs, rtol, atol)
    elif isinstance(wanted, dict):
        assert list(got) == list(wanted)
        np.testing.assert_allclose(list(got.values()), list(wanted.values()), rtol, atol)
    elif wanted is None:
        assert got is None
    else:
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if "float" in wanted.dtype.name:
            np.testing.assert_allclose(got.astype(float), wanted.astype(float), rtol, atol)
        else:
            assert got.tolist() == wanted.tolist()


def assert_agrees(model, feed, rtol=1e-5, atol=1e-6):
    """opcore gives what ONNX Runtime does, with its passes and without."""
    wanted = by_onnx_runtime(model, feed)
    for optimize in (False, True):
        results = opcore.load(model, optimize=optimize)(feed)
        assert_alike([results[each.name] for each in model.graph.output], wanted, rtol, atol)


def assert_node_agrees(kind, inputs, /, *, rtol=1e-5, atol=1e-6, **options):
    assert_agrees(*node_model(kind, inputs, **options), rtol, atol)


def plain(value):
    """An input or output of a conformance case, as a model takes it."""
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.generic) else value


@functools.cache
def conformance_cases():
    """The cases that the installed onnx package generates."""
    from onnx.backend.test.case import model, node

    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        found = [*node.collect_testcases(), *model.collect_testcases()]
    return [case for case in found if case.model is not None and case.data_sets]
