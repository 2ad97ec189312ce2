"""The operator that `Model.add_to` appends. Its engine tells the scheduler what to expect."""

from typing import Any

import opcore


@opcore.op(
    "Model",
    engine="COMPUTING",
    blocks=False,
    multithreaded=True,
    outputs=(1, None),
    thread_safe=True,
)
@opcore.op("Model", outputs=(1, None), thread_safe=True)
class Model:
    """Run a model that this process has loaded. `Model.add_to` makes this operator."""

    def __init__(self, ctx: opcore.Context, *, token: bytes) -> None:
        self._part: Any = opcore.python_function(ctx.definition)

    def __call__(self, *inputs: Any) -> Any:
        return self._part(*inputs)


@opcore.op("Model", engine="AWAITING", outputs=(1, None), thread_safe=True)
class AwaitedModel:
    """The same for a model that has asynchronous operators, or a queue of its own."""

    def __init__(self, ctx: opcore.Context, *, token: bytes) -> None:
        self._part: Any = opcore.python_function(ctx.definition)

    async def __call__(self, *inputs: Any) -> Any:
        return await self._part.call_async(*inputs)
