"""One contestant on one pretrained model: `model_worker CONTESTANT FOLDER WARM_UP FILE CALLERS`."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from benchmarking.contestants import CORES
from benchmarking.worker import answer_turns

Feed: TypeAlias = dict[str, Any]
_WARM_UP_RUNS = 5


def _all_at_once(
    ask: Callable[[Feed], Awaitable[Any]], feed: Feed, callers: int
) -> Callable[[], Any]:
    rows = [{name: value[i : i + 1] for name, value in feed.items()} for i in range(callers)]
    loop = asyncio.new_event_loop()

    async def gather() -> Any:
        return (await asyncio.gather(*map(ask, rows)))[0]

    return lambda: loop.run_until_complete(gather())


def _opcore(file: str, feed: Feed, callers: int) -> Callable[[], Any]:
    import opcore

    model = opcore.load(file, max_batch=callers)

    async def ask(row: Feed) -> Any:
        return (await model.call_async(row))[model.outputs[0]]

    if callers > 1:
        return _all_at_once(ask, feed, callers)
    return lambda: model(feed)[model.outputs[0]]


def _onnx_runtime(file: str, feed: Feed, callers: int) -> Callable[[], Any]:
    """It has no batching, so callers get a core each."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1 if callers > 1 else CORES
    session, pool = onnxruntime.InferenceSession(file, options), ThreadPoolExecutor(CORES)

    def run(row: Feed = feed) -> Any:
        return session.run(None, row)[0]

    if callers > 1:
        return _all_at_once(lambda row: asyncio.wrap_future(pool.submit(run, row)), feed, callers)
    return run


def _torch(file: str, feed: Feed, callers: int) -> Callable[[], Any]:
    import torch

    module = torch.inference_mode()(torch.export.load(file).module())
    return lambda: module(**{name: torch.from_numpy(x) for name, x in feed.items()})[0].numpy()


def main(name: str, folder: str, warm_up: str, file: str, callers: str) -> None:
    prepare = {"opcore": _opcore, "ONNX Runtime": _onnx_runtime, "torch": _torch}[name]
    feed = dict(np.load(Path(folder) / "feed.npz"))
    answer_turns(prepare(file, feed, int(callers)), float(warm_up), _WARM_UP_RUNS)


if __name__ == "__main__":
    main(*sys.argv[1:])
