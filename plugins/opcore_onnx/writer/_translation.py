"""Going through a net: each operator is run on the samples, and then handed to its rule.

Running tells the rules the ranks, sizes and dtypes, which a net's file does not hold.
"""

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

import opcore
from opcore.proto import NetDef, OperatorDef, argument_value
from opcore_onnx.writer._builder import Builder, Value
from opcore_onnx.writer.rules import RULES

_MOST_PLACES = 5


class Translation:
    def __init__(
        self, net: NetDef, weights: Mapping[str, Any], samples: Sequence[Mapping[str, Any]]
    ) -> None:
        self._net, self._weights = net, weights
        self._workspaces = [opcore.Workspace(allow_write=()) for _ in samples]
        for workspace, sample in zip(self._workspaces, samples, strict=True):
            for name, value in {**weights, **sample}.items():
                workspace.create_blob(name).value = value
        self._registry = self._workspaces[0].registry
        self._added_rules = set(self._registry.names("conversion"))
        written = [name for operator in net.op for name in operator.output]
        self.builder = Builder([*weights, *samples[0], *written])
        # What each blob holds at this point of the net.
        self.blobs = {name: self._observed(name) for name in samples[0]}
        for name, value in weights.items():
            if isinstance(value, np.ndarray):
                self.blobs[name] = self.builder.constant(value, name)
        # The blobs that a rule has left out, and the operators that should have given them.
        self._omitted: dict[str, int] = {}
        self._problems: dict[tuple[str, str], list[int]] = {}
        self._unknown: set[str] = set()

    def translate(self) -> list[str]:
        """Returns the outputs that hold a value. Raises one error for all that is in the way."""
        for index, operator in enumerate(self._net.op):
            try:
                self._step(index, operator)
            except opcore.OpcoreError as error:
                self._note(index, str(error))
        self._note_omitted(self._net.external_output)
        if self._problems:
            lines = "".join(f"\n  {_line(*key, at)}" for key, at in self._problems.items())
            raise opcore.NetError(f"these operators cannot be converted to ONNX:{lines}")
        # Dropout lists a mask, which it leaves empty in a test.
        return [name for name in self._net.external_output if name in self.blobs]

    def _step(self, index: int, operator: OperatorDef) -> None:
        self._note_omitted(operator.input)
        inputs = [self.blobs.get(name) for name in operator.input]
        kernel, rule = self._kernel(operator), self._rule(operator)
        if kernel and kernel.pure and all(each and each.constant is not None for each in inputs):
            rule = self._folded
        if obstacle := self._obstacle(operator) if rule else "there is no rule for it":
            self._note(index, obstacle)
        # Without a run the types are unknown, so what follows from it is only looked up.
        can_run = self._unknown.isdisjoint(operator.input)
        self._unknown.update(operator.output)
        if not can_run or (obstacle and not (kernel and kernel.pure)):
            return
        results = self._run(operator)
        if rule is None or obstacle:
            return
        if None in inputs:
            raise opcore.NetError("it reads a blob that holds no tensor")
        self.builder.begin(operator, inputs[0].dtype if inputs and inputs[0] else None, results)
        given = rule(self.builder, *inputs, **_keywords(rule, operator))
        made: list[Any] = [given] if isinstance(given, Value) else list(given)
        for result, value in zip(results, made + [None] * len(results), strict=False):
            if result.dtype is not None and value is None:
                self._omitted[result.name] = index
            elif result.dtype is not None:
                typed = dataclasses.replace(value, dtype=result.dtype, shape=result.shape)
                self.blobs[result.name] = typed

    def _obstacle(self, operator: OperatorDef) -> str:
        is_test = any(each.name == "is_test" and each.i for each in operator.arg)
        if operator.type in ("Dropout", "SpatialBN") and not is_test:
            return "it is set to train, and needs is_test=1"
        changed = [name for name in operator.output if name in self._weights]
        return f"it changes the weight {changed[0]!r}, and ONNX has no state" if changed else ""

    def _run(self, operator: OperatorDef) -> list[Value]:
        try:
            for workspace in self._workspaces:
                workspace.run(operator)
        except opcore.OpcoreError as error:
            raise opcore.NetError(f"it fails on inputs of the given types: {error}") from None
        self._unknown.difference_update(operator.output)
        results = [self._observed(name) for name in operator.output]
        for result in results:
            self._omitted.pop(result.name, None)
            self.blobs.pop(result.name, None)
        self.blobs.update((each.name, each) for each in results if each.dtype is not None)
        return results

    def _folded(self, g: Builder, *inputs: Value) -> list[Value | None]:
        """The rule of any operator that reads only weights: its results are weights too."""
        fetch = self._workspaces[0].fetch_blob
        return [None if each.dtype is None else g.constant(fetch(each.name)) for each in g.results]

    def _rule(self, operator: OperatorDef) -> Callable[..., Any] | None:
        name = f"{operator.domain}/{operator.type}".removeprefix("/")
        if f"onnx/{name}" in self._added_rules:
            added: Callable[..., Any] = self._registry.get("conversion", f"onnx/{name}")
            return added
        return RULES.get(name)

    def _kernel(self, operator: OperatorDef) -> "opcore.Kernel[..., Any] | None":
        try:
            domain, version = operator.domain, operator.op_version
            return self._registry.kernel(operator.type, domain=domain, version=version)
        except opcore.OpcoreError:
            return None

    def _observed(self, name: str) -> Value:
        blobs = [workspace.blobs[name] for workspace in self._workspaces]
        arrays: list[Any] = [None if blob.is_empty else blob.value for blob in blobs]
        if not isinstance(arrays[0], np.ndarray):
            return Value(name)
        sizes = zip(*(array.shape for array in arrays), strict=False)
        return Value(name, arrays[0].dtype, tuple(s[0] if len({*s}) == 1 else None for s in sizes))

    def _note_omitted(self, names: Sequence[str]) -> None:
        for name in self._omitted.keys() & names:
            self._note(self._omitted[name], f"its output {name!r} has no counterpart")

    def _note(self, index: int, reason: str) -> None:
        places = self._problems.setdefault((self._net.op[index].type, reason), [])
        places += [index] * (index not in places)


def _line(kind: str, reason: str, places: Sequence[int]) -> str:
    shown = ", ".join(map(str, places[:_MOST_PLACES])) + ", ..." * (len(places) > _MOST_PLACES)
    return f"{kind} (operator{'s' * (len(places) > 1)} {shown}): {reason}"


def _keywords(rule: Callable[..., Any], operator: OperatorDef) -> dict[str, Any]:
    """The arguments that the rule asks for. Nets are full of others, such as cuDNN's settings."""
    parameters = inspect.signature(rule).parameters.values()
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters)
    wanted = {each.name for each in parameters if each.kind is each.KEYWORD_ONLY}
    values = {a.name: argument_value(a) for a in operator.arg if takes_all or a.name in wanted}
    return {
        name: value.decode(errors="surrogateescape") if isinstance(value, bytes) else value
        for name, value in values.items()
    }
