"""`C.OpSchema`: what an operator's kernel declares, under Caffe2's names."""

import dataclasses
from typing import ClassVar

import opcore


@dataclasses.dataclass(frozen=True)
class OpSchema:
    """An operator's help, and how many inputs and outputs it takes."""

    inf: ClassVar[int] = 2**31 - 1

    doc: str
    min_input: int
    max_input: int
    min_output: int
    max_output: int
    _updates_each_input: bool = dataclasses.field(default=False, repr=False)

    @staticmethod
    def get(name: str) -> "OpSchema | None":
        """That of the CPU's default kernel, or of another if the operator has no such kernel."""
        if not opcore.IsOperator(name):
            return None
        registry = opcore.default_registry()
        offers = (provider.offer for provider in registry.kernel_providers(name))
        offer = min(offers, key=lambda each: (each.device != "cpu", each.engine))
        kernel = registry.kernel(name, offer.device, offer.engine)
        inputs, outputs = kernel.signature.inputs, kernel.signature.outputs
        return OpSchema(
            kernel.help,
            inputs.least,
            OpSchema.inf if inputs.most is None else inputs.most,
            outputs.least,
            OpSchema.inf if outputs.most is None else outputs.most,
            outputs.most is None and callable(kernel.updates) and bool(kernel.updates(0, 0)),
        )

    def num_inputs_allowed(self, count: int) -> bool:
        return self.min_input <= count <= self.max_input

    def num_outputs_allowed(self, count: int) -> bool:
        return self.min_output <= count <= self.max_output

    def num_inputs_outputs_allowed(self, inputs: int, outputs: int) -> bool:
        is_in_range = self.num_inputs_allowed(inputs) and self.num_outputs_allowed(outputs)
        return is_in_range and self.CalculateOutput(inputs) in (-1, outputs)

    def CalculateOutput(self, num_inputs: int) -> int:
        """The number of outputs that goes with so many inputs, or -1 if that does not decide it."""
        if self.min_output == self.max_output:
            return self.min_output
        return num_inputs if self._updates_each_input else -1
