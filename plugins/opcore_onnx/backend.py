"""opcore as an `onnx.backend.base.Backend`. The module itself has that interface too."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend import base

import opcore

__all__ = [
    "Backend",
    "BackendRep",
    "is_compatible",
    "prepare",
    "run_model",
    "run_node",
    "supports_device",
]


class BackendRep(base.BackendRep):
    """A prepared model. `model` is what `opcore.load` made of it."""

    def __init__(self, model: opcore.Model, outputs: Sequence[str]) -> None:
        self.model = model
        self._outputs = outputs
        self._results = base.namedtupledict("Outputs", outputs)

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """The inputs are a dict, a list in the graph's order, or one array."""
        if not isinstance(inputs, Mapping):
            values = inputs if isinstance(inputs, list | tuple) else [inputs]
            # Inputs that have defaults count only if a value is given for every one.
            names = list(self.model.input_types)
            names = names if len(values) == len(names) else list(self.model.inputs)
            if len(values) != len(names):
                raise opcore.InputError(f"the model takes {names}, and {len(values)} are given")
            inputs = dict(zip(names, values, strict=True))
        results = self.model(inputs)
        return self._results(*(results[name] for name in self._outputs))


class Backend(base.Backend):
    """A device is "CPU", "CUDA" or "CUDA:1". Other keywords are those of `opcore.load`."""

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        """Whether opcore can load the model on that device."""
        try:
            cls.prepare(model, device, optimize=False)
        except opcore.OpcoreError:
            return False
        return True

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        """Load the model, so that it can be run many times."""
        # ONNX's test runner passes on its own tolerances.
        options = {name: value for name, value in kwargs.items() if name not in ("rtol", "atol")}
        place = None if device.upper() == "CPU" else device.lower()
        loaded = opcore.load(model, device=place, **options)
        return BackendRep(loaded, [each.name for each in model.graph.output])

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """The keyword `opset_version` is that of the node's domain, by default the newest."""
        names = [name for name in node.input if name]
        given = inputs if isinstance(inputs, Mapping) else dict(zip(names, inputs, strict=True))
        graph = onnx.helper.make_graph(
            [node],
            node.op_type,
            [onnx.helper.make_value_info(name, _type_of(value)) for name, value in given.items()],
            [onnx.ValueInfoProto(name=name) for name in node.output if name],
        )
        known = onnx.defs.get_all_schemas()
        versions = [each.since_version for each in known if each.domain == node.domain]
        version = kwargs.pop("opset_version", None) or max(versions, default=1)
        opsets = [onnx.helper.make_opsetid(node.domain, version)]
        model = onnx.helper.make_model(graph, opset_imports=opsets)
        return cls.prepare(model, device, **kwargs).run(given)

    @classmethod
    def supports_device(cls, device: str) -> bool:
        """Whether this machine has that device, and opcore a backend for it."""
        name, _, number = device.lower().partition(":")
        try:
            registry = opcore.default_registry()
            return name == "cpu" or int(number or 0) < registry.get("device", name).device_count()
        except opcore.OpcoreError:
            return False


def _type_of(value: Any) -> onnx.TypeProto:
    if isinstance(value, list) and all(isinstance(each, np.ndarray) for each in value):
        return onnx.helper.make_sequence_type_proto(onnx.TypeProto())
    array = np.asarray(value)
    dtype = np.dtype(object) if array.dtype.kind in "SUT" else array.dtype
    element_type = onnx.helper.np_dtype_to_tensor_dtype(dtype)
    return onnx.helper.make_tensor_type_proto(element_type, array.shape)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
