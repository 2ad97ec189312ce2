"""Opening torch's stores: in a folder, on a TCP port, or where a launcher says."""

import errno
import functools
import ipaddress
import os
import socket
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from torch.distributed import DistError, FileStore, TCPStore  # type: ignore[attr-defined]

import opcore
from opcore_distributed._common import LOOPBACK, first_line, poll, within
from opcore_distributed._store import Store, check_folder

_FILE_NAME = "opcore.store"
_CONNECT_SECONDS = 1.0
# torch's server drops a client that sends a larger value.
_TCP_VALUE_BYTES = 8 << 20
# torch for Windows is built without it, and refuses a store that asks for it.
_USE_LIBUV = os.name != "nt"


def in_folder(path: str, timeout: float, workspace: opcore.Workspace) -> Store:
    check_folder(path := os.path.expanduser(path))
    file = workspace.resolve_path(Path(path).absolute() / _FILE_NAME, write=True)
    try:
        file.open("ab").close()
    except OSError as error:
        raise opcore.OperatorError(f"the store {str(file)!r} cannot be written: {error}") from error
    keys = FileStore(str(file), -1)
    keys.set_timeout(timedelta(seconds=timeout))
    return Store(keys, timeout, folder=file.parent)


def serve(host: str, port: int, timeout: float) -> Store:
    """torch listens on every interface, whatever the host, unless it is given a bound socket."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        raise opcore.OperatorError(f"the store cannot listen on {host}:{port}: {error}") from error
    address = listener.getsockname()[0]
    keys = TCPStore(
        address,
        port,
        is_master=True,
        timeout=timedelta(seconds=timeout),
        wait_for_workers=False,
        master_listen_fd=listener.detach(),
        use_libuv=_USE_LIBUV,
    )
    if ipaddress.ip_address(address).is_unspecified:
        address = socket.gethostname()
    return Store(keys, timeout, address, _TCP_VALUE_BYTES)


def connect(host: str, port: int, timeout: float, token: opcore.Cancellation) -> Store:
    ends: list[str] = []
    refusals: list[OSError] = []

    def is_listening() -> bool:
        try:
            with socket.create_connection((host, port), min(timeout, _CONNECT_SECONDS)) as probe:
                ends.extend([probe.getsockname()[0], probe.getpeername()[0]])
        except OSError as error:
            refusals[:] = [error]
        return bool(ends)

    if not poll(is_listening, timeout, token):
        raise opcore.OperatorError(
            f"no store answered at {host}:{port} within {timeout:g} s: {refusals[0]}"
        )
    own_address, server = ends
    client = functools.partial(
        TCPStore, server, port, timeout=timedelta(seconds=timeout), use_libuv=_USE_LIBUV
    )
    try:
        keys = within(timeout, client, token)
    except (DistError, TimeoutError) as error:
        raise opcore.OperatorError(
            f"what listens at {host}:{port} does not answer as a store: {first_line(error)}"
        ) from None
    return Store(keys, timeout, own_address, _TCP_VALUE_BYTES)


def launcher_number(variable: str) -> int:
    text = os.environ.get(variable, "")
    if not text.isdecimal():
        raise opcore.OperatorError(
            f"no launcher has set {variable} to a number",
            hint="Start the job with torchrun, or name the store, the size and the rank.",
        )
    return int(text)


def of_launcher(timeout: float, token: opcore.Cancellation) -> Store:
    """The store at MASTER_ADDR and MASTER_PORT. torchrun serves it, or else rank 0 does."""
    port, host = launcher_number("MASTER_PORT"), os.environ.get("MASTER_ADDR", LOOPBACK)
    is_one_machine = os.environ.get("LOCAL_WORLD_SIZE") == str(launcher_number("WORLD_SIZE"))
    if os.environ.get("TORCHELASTIC_USE_AGENT_STORE") != "True":
        # torchrun may give this machine's public name even to a job that never leaves it.
        host = LOOPBACK if is_one_machine else host
        if launcher_number("RANK") == 0:
            _keep_serving(host, port)
    store = connect(host, port, timeout, token).under("opcore")
    return replace(store, own_address=LOOPBACK) if is_one_machine else store


@functools.cache
def _keep_serving(host: str, port: int) -> Store | None:
    """None if the port is served already, as it is after torch's `init_process_group`."""
    try:
        return serve(host, port, timeout=30)
    except opcore.OperatorError as error:
        if getattr(error.__cause__, "errno", None) != errno.EADDRINUSE:
            raise
    return None
