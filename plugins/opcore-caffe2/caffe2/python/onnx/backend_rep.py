"""A model that is ready to run."""

from collections.abc import Mapping, Sequence
from typing import Any

from onnx.backend.base import BackendRep, namedtupledict

import opcore
from caffe2.python.onnx.workspace import Workspace
from opcore.proto import NetDef


class Caffe2Rep(BackendRep):
    """`uninitialized` are the inputs that a run takes, in order. The weights are in `workspace`."""

    def __init__(
        self,
        init_net: NetDef | None,
        predict_net: NetDef,
        workspace: Workspace,
        uninitialized: Sequence[str],
    ) -> None:
        self.init_net, self.predict_net = init_net, predict_net
        self.workspace, self.uninitialized = workspace, list(uninitialized)
        self._net: opcore.CompiledNet | None = None

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a dict, a list or one array. The results are found by position or by name."""
        if not isinstance(inputs, Mapping):
            values = inputs if isinstance(inputs, list | tuple) else [inputs]
            if len(values) != len(self.uninitialized):
                wanted = self.uninitialized
                raise opcore.InputError(f"the model takes {wanted}, and {len(values)} are given")
            inputs = dict(zip(self.uninitialized, values, strict=True))
        net, blobs = self.predict_net, self.workspace.inner
        if unknown := [name for name in map(str, inputs) if name not in net.external_input]:
            hint = f"It takes {self.uninitialized}."
            raise opcore.InputError(f"the model has no input {unknown[0]!r}", hint=hint)
        for name, value in inputs.items():
            blobs.feed_blob(name, value, net.device_option)
        if self._net is None:
            if self.init_net is not None:
                blobs.run(self.init_net)
            self._net = blobs.create_net(net, overwrite=True)
        self._net.run()
        outputs = list(net.external_output)
        return namedtupledict("Outputs", outputs)(*map(blobs.fetch_blob, outputs))
