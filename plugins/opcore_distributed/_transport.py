"""Carrying blobs' values to a process group as tensors, and its results back."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

import opcore
from opcore_distributed._world import World


class ThroughHost:
    """Gloo. A value on a device is copied to the host and back."""

    name = "Gloo"

    def __init__(self, ctx: opcore.Context) -> None:
        self._device = ctx.device
        self._backend: Any = None
        if ctx.device.type != "cpu":
            self._backend = ctx.workspace.registry.get("device", ctx.device.type)

    def activate(self) -> contextlib.AbstractContextManager[None]:
        """For all that the world's thread does in one collective."""
        return contextlib.nullcontext()

    def run(self, world: World, launch: Callable[[Any], Any]) -> None:
        """`launch` starts the collective on a process group."""
        world.wait(launch(world.gloo))

    def is_tensor(self, value: Any) -> bool:
        if isinstance(value, np.ndarray):
            return value.dtype.kind in "fiub"
        return bool(self._backend and self._backend.owns(value))

    def take(self, value: Any) -> torch.Tensor:
        """It may share the blob's memory."""
        is_array = isinstance(value, np.ndarray)
        return torch.from_numpy(value if is_array else self._backend.to_host(value))

    def give(self, result: torch.Tensor, like: Any) -> Any:
        """A blob's value that lies where `like` does."""
        if isinstance(like, np.ndarray):
            return result.numpy()
        return self._backend.to_device(result.numpy(), like.device.index or 0)


class OnDevice(ThroughHost):
    """NCCL, on the operator's GPU."""

    name = "NCCL"

    @functools.cached_property
    def _stream(self) -> torch.cuda.Stream:
        """Not the default stream, for which every chain waits.

        torch hands out a few streams in turn, but those of a high priority are never a chain's.
        """
        return torch.cuda.Stream(self._device.id, priority=-1)  # type: ignore[no-untyped-call]

    @contextlib.contextmanager
    def activate(self) -> Iterator[None]:
        with torch.cuda.device(self._device.id):
            # A blob may hold a tensor that the caller is still making.
            self._stream.wait_stream(torch.cuda.current_stream(self._device.id))
            with torch.cuda.stream(self._stream):
                yield

    def run(self, world: World, launch: Callable[[Any], Any]) -> None:
        world.run_on_nccl(self._device.id, launch)

    def take(self, value: Any) -> torch.Tensor:
        return torch.as_tensor(value).to(str(self._device))

    def give(self, result: torch.Tensor, like: Any) -> Any:
        if isinstance(like, np.ndarray):
            return result.numpy(force=True)
        copy = result.to(like.device, copy=True)
        # The operator's children may run on any stream, as soon as its event has ended.
        torch.cuda.current_stream(like.device).record_event().synchronize()
        return copy


def transport_of(ctx: opcore.Context) -> ThroughHost:
    wants_gloo = ctx.device.type == "cpu" or "GLOO" in ctx.definition.engine
    return ThroughHost(ctx) if wants_gloo else OnDevice(ctx)
