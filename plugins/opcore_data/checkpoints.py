"""Saving blobs and loading them."""

import re
from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

import numpy as np
from google.protobuf.message import DecodeError

import opcore
from opcore.proto import DeviceOption, OperatorDef, caffe2_pb2
from opcore.storage import Database, load_blobs, save_blobs
from opcore_data._db_reader import DBReader
from opcore_data._handles import expect
from opcore_data._paths import from_working_folder
from opcore_data._placing import DEVICES, on_device


class _SaveArguments(TypedDict, total=False):
    absolute_path: bool
    strip_prefix: str
    blob_name_overrides: Sequence[str]
    chunk_size: int
    options: bytes


def _database(ctx: opcore.Context, path: str, db_type: str, absolute_path: bool) -> Database:
    return Database(from_working_folder(path) if absolute_path else path, db_type, ctx.workspace)


def _stripped(name: str, prefix: str) -> str:
    """What follows the prefix, wherever in the name that first stands."""
    return name.partition(prefix)[2] if prefix and prefix in name else name


def _require_distinct(names: Sequence[str], what: str) -> None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise opcore.OperatorError(f"{name!r} stands twice among {what}")
        seen.add(name)


class _Saver:
    def __init__(self, ctx: opcore.Context, db_type: str, arguments: _SaveArguments) -> None:
        self._ctx, self._db_type = ctx, db_type
        self._is_absolute = arguments.get("absolute_path", False)
        prefix, overrides = arguments.get("strip_prefix", ""), arguments.get("blob_name_overrides")
        if overrides and (prefix or len(overrides) != ctx.num_inputs):
            raise opcore.OperatorError(
                "blob_name_overrides needs one name for each input, and excludes strip_prefix"
            )
        self._names = overrides or [_stripped(name, prefix) for name in ctx.definition.input]
        _require_distinct(self._names, "the names to save")
        self._chunk_sizes = dict.fromkeys(self._names, arguments.get("chunk_size", 0))
        try:
            rules = caffe2_pb2.SerializationOptions.FromString(arguments.get("options", b""))
            for rule in reversed(rules.options):
                chosen = filter(re.compile(rule.blob_name_regex or ".*").fullmatch, self._names)
                self._chunk_sizes |= dict.fromkeys(chosen, rule.chunk_size)
        except (DecodeError, re.error) as error:
            raise opcore.OperatorError(f"its options cannot be read: {error}") from None

    def save(self, path: str, values: Sequence[Any]) -> None:
        # The values come from wherever they lie, since the file records that. Whatever device is
        # still writing one, this stream has been told to wait for it.
        if stream := self._ctx.stream:
            stream.record().synchronize()
        save_blobs(
            _database(self._ctx, path, self._db_type, self._is_absolute),
            dict(zip(self._names, values, strict=True)),
            chunk_sizes=self._chunk_sizes,
            cancellation=self._ctx.cancellation,
        )


@opcore.op("Save", devices=DEVICES, inputs_anywhere=True)
class Save:
    """Replace the database `db` with the inputs. If that fails, the old one stays whole."""

    def __init__(
        self, ctx: opcore.Context, *, db: str, db_type: str, **arguments: Unpack[_SaveArguments]
    ) -> None:
        self._path, self._saver = db, _Saver(ctx, db_type, arguments)

    def __call__(self, first: object, *others: object) -> None:
        self._saver.save(self._path, [first, *others])


@opcore.op("Checkpoint", devices=DEVICES, host_inputs=(0,), inputs_anywhere=True)
class Checkpoint:
    """Save the inputs when the first is a multiple of `every`, to a `db` such as "run_%06d"."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        db: str,
        db_type: str,
        every: int = 1,
        **arguments: Unpack[_SaveArguments],
    ) -> None:
        if every < 1:
            raise opcore.OperatorError(f"'every' must be 1 or more, not {every}")
        self._pattern, self._every, self._saver = db, every, _Saver(ctx, db_type, arguments)

    def __call__(self, iteration: object, *others: object) -> None:
        if not isinstance(iteration, np.ndarray) or iteration.dtype != np.int64:
            raise opcore.OperatorError("the first input must be an int64 iteration")
        if not iteration.size:
            raise opcore.OperatorError("the iteration is empty")
        number = int(iteration.flat[0])
        if number % self._every == 0:
            path = re.sub(
                r"%%|(%0?\d{0,2})l{0,2}[diu]",
                lambda field: f"{field[1]}d" % number if field[1] else "%",
                self._pattern,
            )
            self._saver.save(path, [iteration, *others])


def _loads_all(definition: OperatorDef) -> bool:
    return any(each.name == "load_all" and each.i for each in definition.arg)


@opcore.op(
    "Load",
    outputs=(0, None),
    devices=DEVICES,
    reaches_workspace=_loads_all,
    gradient=opcore.no_gradient,
)
class Load:
    """Load the outputs, or all blobs, from `db`, `dbs` or readers. On failure none is changed."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        db: str = "",
        dbs: Sequence[str] = (),
        db_type: str = "",
        absolute_path: bool = False,
        load_all: bool = False,
        source_blob_names: Sequence[str] = (),
        add_prefix: str = "",
        strip_prefix: str = "",
        allow_incomplete: bool = False,
        keep_device: bool = False,
    ) -> None:
        self._ctx, self._outputs = ctx, list(ctx.definition.output)
        self._paths, self._db_type, self._is_absolute = dbs or [db], db_type, absolute_path
        self._loads_all, self._allows_incomplete = load_all, allow_incomplete
        self._added, self._stripped, self._keeps_device = add_prefix, strip_prefix, keep_device
        if not ctx.num_inputs and not (all(self._paths) and db_type):
            raise opcore.OperatorError("it needs readers as inputs, or else 'db' and 'db_type'")
        if source_blob_names and (
            load_all or strip_prefix or len(source_blob_names) != len(self._outputs)
        ):
            raise opcore.OperatorError(
                "source_blob_names needs one name for each output, and excludes load_all and "
                "strip_prefix"
            )
        sources = source_blob_names or self._outputs
        _require_distinct(sources, "the blobs to load")
        _require_distinct(self._paths, "the databases")
        self._output_for = dict(zip(sources, self._outputs, strict=True))

    def __call__(self, *readers: object) -> tuple[None, ...]:
        ctx = self._ctx
        databases = [expect(each, DBReader, "CreateDB").db for each in readers] or [
            _database(ctx, path, self._db_type, self._is_absolute) for path in self._paths
        ]
        loaded: dict[str, Any] = {}
        devices: dict[str, DeviceOption] = {}
        for db in databases:
            found = load_blobs(db, self._rename, devices=devices, cancellation=ctx.cancellation)
            for name in found.keys() & loaded.keys():
                raise opcore.OperatorError(f"blob {name!r} is in {db} and in another database")
            loaded |= found
        missing = [source for source, name in self._output_for.items() if name not in loaded]
        if missing and not self._allows_incomplete:
            raise opcore.OperatorError(
                f"there is no blob {missing[0]!r} in {' or '.join(map(str, databases))}"
                + (f", and {len(missing) - 1} more are missing" if len(missing) > 1 else "")
            )
        placed = {name: self._placed(value, devices.get(name)) for name, value in loaded.items()}
        # With load_all there are more blobs than outputs, so all are written directly.
        for name, value in placed.items():
            ctx.workspace.create_blob(name).value = value
        # Programs ask `HasBlob` to learn what an incomplete load has found.
        for name in map(self._output_for.__getitem__, missing):
            if ctx.workspace.create_blob(name).is_empty:
                ctx.workspace.remove_blob(name)
        return (None,) * len(self._outputs)

    def _rename(self, stored: str) -> str | None:
        name = self._added + _stripped(stored, self._stripped)
        return name if self._loads_all else self._output_for.get(name)

    def _placed(self, value: Any, saved_on: DeviceOption | None) -> Any:
        if not self._keeps_device:
            return on_device(value, self._ctx)
        if saved_on is None or not saved_on.device_type:
            return value
        staged = opcore.Blob("loaded", self._ctx.workspace.registry)
        staged.feed(value, saved_on)
        return staged.value
