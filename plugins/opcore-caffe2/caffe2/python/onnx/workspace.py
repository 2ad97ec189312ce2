"""A workspace of one's own, with the functions of the module `workspace` as its methods."""

from collections.abc import Callable
from typing import Any

from caffe2.python import workspace
from caffe2.python._import_c_extension import named


class Workspace:
    def __init__(self) -> None:
        self.inner = workspace.Workspace()
        self.workspace_id = f"onnx-{id(self):x}"

    def __getattr__(self, name: str) -> Callable[..., Any]:
        function = getattr(workspace, name)

        def call(*arguments: Any, **keywords: Any) -> Any:
            # It has a name only meanwhile, so that its blobs are freed with it.
            named.all[self.workspace_id] = self.inner
            try:
                with workspace.WorkspaceGuard(self.workspace_id):
                    return function(*arguments, **keywords)
            finally:
                named.all.pop(self.workspace_id, None)

        return call
