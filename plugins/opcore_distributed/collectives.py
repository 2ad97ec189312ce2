"""Common worlds, and the operators in which all their ranks take part."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, ParamSpec, TypeVar, Unpack

import torch
import torch.distributed as dist

import opcore
from opcore_distributed import _opening
from opcore_distributed._common import DEFAULT_TIMEOUT_MS, DEVICES, require_network, seconds
from opcore_distributed._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_distributed._local import nccl_allreduce as nccl_allreduce
from opcore_distributed._meeting import meet
from opcore_distributed._operator import Arguments, OrderedOperator, WorldOperator
from opcore_distributed._store import as_store
from opcore_distributed._transport import transport_of
from opcore_distributed._world import World

P = ParamSpec("P")
R = TypeVar("R")
_SUMMABLE = ("float16", "float32", "float64", "int8", "uint8", "int32", "int64")


def _kernel(
    name: str, **options: Unpack[opcore.KernelOptions]
) -> Callable[[Callable[P, R]], opcore.Kernel[P, R]]:
    def declare(function: Callable[P, R]) -> opcore.Kernel[P, R]:
        kernel: Any = function
        for engine, devices in ("NCCL", ("cuda",)), ("GLOO", DEVICES), ("", DEVICES):
            key: opcore.KernelOptions = {"engine": engine, "devices": devices, "blocks": False}
            # One operator joins the tensors of several GPUs, and leaves each where it was.
            key["inputs_anywhere"] = True
            kernel = opcore.op(name, **(options | key))(kernel)
        return kernel  # type: ignore[no-any-return]

    return declare


def _follows_world(input_index: int, output_index: int) -> bool:
    return input_index == output_index + 1


def _dtype_name(x: Any) -> str:
    return str(x.dtype).removeprefix("torch.")


def _as_bytes(tensor: torch.Tensor) -> torch.Tensor:
    """Gloo knows only some of the dtypes."""
    flat = tensor.reshape(-1)
    return flat.view(torch.uint8) if flat.numel() else flat.new_empty(0, dtype=torch.uint8)


@_kernel("CreateCommonWorld", outputs=1)
class CreateCommonWorld(WorldOperator):
    """Connect all ranks, which meet in a store. What is not given comes from the launcher."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        size: int | None = None,
        rank: int | None = None,
        timeout_ms: int = DEFAULT_TIMEOUT_MS,
        interface: str = "",
        transport: Literal["tcp", ""] = "tcp",
        sync: bool = False,
        **arguments: Unpack[Arguments],
    ) -> None:
        require_network(ctx.workspace)
        self._size = _opening.launcher_number("WORLD_SIZE") if size is None else size
        self._rank = _opening.launcher_number("RANK") if rank is None else rank
        if not 0 <= self._rank < self._size:
            raise opcore.OperatorError(f"a world of size {self._size} has no rank {self._rank}")
        self._timeout, self._interface = seconds(timeout_ms), interface
        super().__init__(ctx, **arguments)

    def __call__(self, handler: object = None, *, event: opcore.Event) -> None:
        definition, token = self._ctx.definition, self._ctx.cancellation
        given = None if handler is None else as_store(handler, token)
        name = definition.name or definition.output[0]
        world = World(name, self._rank, self._size, self._timeout, self._interface)

        def join() -> World:
            store = (given or _opening.of_launcher(world.timeout, token)).under(f"world/{name}")
            world.connect(meet(store, world.rank, world.size, world.timeout, token))
            return world

        self._submit(world, join, event, self)


@_kernel("CloneCommonWorld", outputs=1)
class CloneCommonWorld(OrderedOperator):
    """Connect the same ranks anew, for collectives that have an order of their own."""

    def __init__(
        self, ctx: opcore.Context, *, sync: bool = False, **arguments: Unpack[Arguments]
    ) -> None:
        super().__init__(ctx, **arguments)
        self._label = ctx.definition.type

    def __call__(self, world: object, *, event: opcore.Event) -> None:
        self._in_turn(world, self._clone, event)

    def _clone(self, world: World) -> World:
        world.agree(self._label)
        world.clones += 1
        name = self._ctx.definition.output[0]
        clone = World(name, world.rank, world.size, world.timeout, world.interface)
        clone.connect(world.store.under(f"clone/{world.clones}"))
        return clone


@_kernel("DestroyCommonWorld", outputs=(0, 1), updates={0: 0})
class DestroyCommonWorld(OrderedOperator):
    """Close this rank's connections."""

    def __call__(self, world: object, *, event: opcore.Event) -> None:
        if isinstance(world, World) and world.is_broken:
            event.succeed()
        else:
            self._in_turn(world, World.close, event)


@_kernel("Barrier", outputs=0)
class Barrier(OrderedOperator):
    """Wait until every rank has come this far; by default, for as long as the world's timeout."""

    def __init__(
        self, ctx: opcore.Context, *, timeout_ms: int = -1, **arguments: Unpack[Arguments]
    ) -> None:
        super().__init__(ctx, **arguments)
        self._timeout = timeout_ms / 1000 if timeout_ms > 0 else None

    def __call__(self, world: object, *, event: opcore.Event) -> None:
        self._in_turn(world, self._meet, event)

    def _meet(self, world: World) -> None:
        world.agree(self._label, timeout=self._timeout)


class _Collective(OrderedOperator):
    """It works on copies, since one that is cancelled may still write into them."""

    _dtypes: Sequence[str] = ()

    def __init__(self, ctx: opcore.Context, **arguments: Unpack[Arguments]) -> None:
        super().__init__(ctx, **arguments)
        self._transport = transport_of(ctx)
        self._label += f" on {self._transport.name}"

    def _in_turn(self, handle: object, work: Callable[[World], Any], event: opcore.Event) -> None:
        def activated(world: World) -> Any:
            with self._transport.activate():
                return work(world)

        super()._in_turn(handle, activated, event)

    def _checked(self, xs: list[Any]) -> list[Any]:
        if not all(map(self._transport.is_tensor, xs)):
            raise opcore.OperatorError("it takes a world, and then tensors of numbers")
        if len({(_dtype_name(x), math.prod(x.shape)) for x in xs}) > 1:
            raise opcore.OperatorError("its tensors must have one dtype and one size")
        if self._dtypes and _dtype_name(xs[0]) not in self._dtypes:
            raise opcore.OperatorError(f"the dtype must be one of {', '.join(self._dtypes)}")
        return xs

    def _agree(self, world: World, x: Any, detail: str = "") -> None:
        world.agree(f"{self._label} with {math.prod(x.shape)} {_dtype_name(x)} values{detail}")

    def _sum(self, world: World, xs: list[Any]) -> torch.Tensor:
        total = self._transport.take(xs[0]).reshape(-1).clone()
        for x in xs[1:]:
            total += self._transport.take(x).reshape(-1)
        self._transport.run(world, lambda group: group.allreduce([total]))
        return total

    def _to_each(self, result: torch.Tensor, xs: list[Any]) -> tuple[Any, ...]:
        return tuple(self._transport.give(result.reshape(tuple(x.shape)), x) for x in xs)


@_kernel("Allreduce", outputs=(1, None), updates=_follows_world)
class Allreduce(_Collective):
    """Give every tensor the sum of all the tensors of all ranks."""

    _dtypes = _SUMMABLE

    def __call__(self, world: object, x: Any, *more: Any, event: opcore.Event) -> None:
        xs = self._checked([x, *more])
        self._in_turn(world, lambda world: self._exchange(world, xs), event)

    def _exchange(self, world: World, xs: list[Any]) -> tuple[Any, ...]:
        self._agree(world, xs[0])
        return self._to_each(self._sum(world, xs), xs)


@_kernel("Broadcast", outputs=(1, None), updates=_follows_world)
class Broadcast(_Collective):
    """Give every tensor the values of the first tensor of rank `root`."""

    def __init__(
        self, ctx: opcore.Context, *, root: int = 0, **arguments: Unpack[Arguments]
    ) -> None:
        super().__init__(ctx, **arguments)
        self._root = root

    def __call__(self, world: object, x: Any, *more: Any, event: opcore.Event) -> None:
        if isinstance(world, World) and not 0 <= self._root < world.size:
            raise opcore.OperatorError(f"a world of size {world.size} has no root {self._root}")
        xs = self._checked([x, *more])
        self._in_turn(world, lambda world: self._exchange(world, xs), event)

    def _exchange(self, world: World, xs: list[Any]) -> tuple[Any, ...]:
        self._agree(world, xs[0], f" from root {self._root}")
        values, options = self._transport.take(xs[0]).clone(), dist.BroadcastOptions()
        options.rootRank = self._root
        self._transport.run(world, lambda group: group.broadcast([_as_bytes(values)], options))
        return self._to_each(values, xs)


@_kernel("Allgather", outputs=1)
class Allgather(_Collective):
    """Join the tensors into one flat tensor: by rank, and then by input.

    With `ragged` they are joined along their first axis, whose length may differ between ranks.
    """

    def __init__(
        self, ctx: opcore.Context, *, ragged: bool = False, **arguments: Unpack[Arguments]
    ) -> None:
        super().__init__(ctx, **arguments)
        self._is_ragged = ragged

    def __call__(self, world: object, x: Any, *more: Any, event: opcore.Event) -> None:
        xs = self._checked([x, *more])
        if self._is_ragged and len({tuple(x.shape[1:]) for x in xs}) > 1:
            raise opcore.OperatorError("its tensors must have one shape")
        self._in_turn(world, lambda world: self._exchange(world, xs), event)

    def _exchange(self, world: World, xs: list[Any]) -> Any:
        as_rows = torch.atleast_1d if self._is_ragged else torch.flatten
        own = torch.cat([as_rows(self._transport.take(x)) for x in xs])
        rows, *row_shape = own.shape
        shape = ["any" if self._is_ragged else rows, *row_shape]
        counts = world.agree(f"{self._label} with {_dtype_name(own)} of shape {shape}", rows)
        # Gloo and NCCL take parts of one size.
        parts = own.new_zeros((world.size + 1, max(counts), *row_shape))
        parts[-1, :rows] = own
        *received, sent = map(_as_bytes, parts)
        self._transport.run(world, lambda group: group.allgather([received], [sent]))
        joined = torch.cat([parts[rank, :count] for rank, count in enumerate(counts)])
        return self._transport.give(joined, xs[0])


@_kernel("ReduceScatter", outputs=(1, None), updates=_follows_world)
class ReduceScatter(_Collective):
    """Sum as Allreduce does, and put this rank's share of the sum at the start of each tensor.

    The last input holds the size of each rank's share. The rest of a tensor becomes zero.
    """

    _dtypes = _SUMMABLE

    def __call__(self, world: object, x: Any, y: Any, *more: Any, event: opcore.Event) -> None:
        *xs, last = x, y, *more
        self._checked(xs)
        if not self._transport.is_tensor(last) or "int" not in _dtype_name(last):
            raise opcore.OperatorError("its last input must hold the ranks' shares, as integers")
        shares, size = self._transport.take(last).reshape(-1).tolist(), math.prod(x.shape)
        if isinstance(world, World) and len(shares) != world.size:
            raise opcore.OperatorError(f"it has {len(shares)} shares for {world.size} ranks")
        if min(shares, default=0) < 0 or sum(shares) > size:
            raise opcore.OperatorError(f"{size} values cannot be cut into the shares {shares}")
        self._in_turn(world, lambda world: self._scatter(world, xs, shares), event)

    def _scatter(self, world: World, xs: list[Any], shares: list[int]) -> tuple[Any, ...]:
        self._agree(world, xs[0], f" in shares {shares}")
        total, start, count = self._sum(world, xs), sum(shares[: world.rank]), shares[world.rank]
        result = torch.zeros_like(total)
        result[:count] = total[start : start + count]
        return (*self._to_each(result, xs), None)
