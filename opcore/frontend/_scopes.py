"""Name and device scopes. Each thread has its own."""

import contextlib
import threading
from collections.abc import Iterator, Sequence

from opcore._errors import NetError
from opcore._misuse import explains_misuse, require
from opcore.devices._devices import device_named
from opcore.proto import caffe2_pb2
from opcore.registry._registry import default_registry


class _Scopes(threading.local):
    prefix = ""
    # Set by a NetBuilder, for the names of the nets that are made in it.
    net_prefix = ""
    device: caffe2_pb2.DeviceOption | None = None


current = _Scopes()


def CurrentNameScope() -> str:
    """The prefix of blob names, with its closing slash."""
    return current.prefix


def CurrentDeviceScope() -> caffe2_pb2.DeviceOption | None:
    return current.device


@contextlib.contextmanager
def NameScope(prefix: str, reset: bool = False) -> Iterator[None]:
    """Put `prefix/` before each blob name that is given as a string; `reset` drops outer ones."""
    if not isinstance(prefix, str):
        raise NetError(f"a name scope is a string, not {type(prefix).__name__}")
    outer = current.prefix
    current.prefix = ("" if reset else outer) + (f"{prefix}/" if prefix else "")
    try:
        yield
    finally:
        current.prefix = outer


@contextlib.contextmanager
def DeviceScope(
    scope: caffe2_pb2.DeviceOption | None, node_name: str | None = None, *, reset: bool = False
) -> Iterator[None]:
    """Place the operators that are created in the block. Node name and extra info are inherited.

    `reset` drops the outer scopes, so that with None the operators get no device option at all.
    """
    if scope and not isinstance(scope, caffe2_pb2.DeviceOption):
        raise NetError(f"a device scope is a DeviceOption, not {type(scope).__name__}")
    outer, inner = current.device, caffe2_pb2.DeviceOption()
    if scope:
        inner.CopyFrom(scope)
    if outer is not None and not reset:
        if outer.HasField("node_name") and not inner.HasField("node_name"):
            inner.node_name = outer.node_name
        inner.extra_info[:] = sorted({*inner.extra_info, *outer.extra_info})
    if node_name:
        require(node_name, str | bytes, "a node's name", "a string")
        inner.node_name = node_name
    current.device = None if reset and not scope and not node_name else inner
    try:
        yield
    finally:
        current.device = outer


@explains_misuse
def DeviceOption(
    device_type: int | str,
    device_id: int = 0,
    random_seed: int | None = None,
    node_name: str | None = None,
    numa_node_id: int | None = None,
    extra_info: Sequence[str] | None = None,
) -> caffe2_pb2.DeviceOption:
    """The device type is its number, or a name such as "cuda" or, with the id, "cuda:1"."""
    if isinstance(device_type, str):
        name = device_type
        device_type, named_id = device_named(name, default_registry())
        if ":" in name and device_id not in (0, named_id):
            raise NetError(f"the device is named {name!r}, but its id is given as {device_id}")
        device_id = device_id or named_id
    return caffe2_pb2.DeviceOption(
        device_type=device_type,
        device_id=device_id,
        random_seed=random_seed,
        node_name=node_name,
        numa_node_id=numa_node_id,
        extra_info=extra_info,
    )
