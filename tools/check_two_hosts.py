"""Train on two hosts, cut the link between them, and check that both fail within the timeout.

The hosts are network namespaces that this makes and removes. It needs Linux, iproute2 and root.
"""

import argparse
import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "distributed.py"
# From a block that is kept for documentation. The namespaces have no route to anything else.
ADDRESSES, LINK = ("192.0.2.1", "192.0.2.2"), "wire"
# For a rank's wait to begin after the cut, and for its error to be printed.
GRACE_SECONDS = 1.0
START_SECONDS, EXIT_SECONDS = 120.0, 60.0


def ip(*words: str) -> str:
    ended = subprocess.run(["ip", *words], capture_output=True, text=True)
    if ended.returncode:
        sys.exit(f"`ip {' '.join(words)}` failed: {ended.stderr.strip()}")
    return ended.stdout


@contextlib.contextmanager
def two_hosts() -> Iterator[list[str]]:
    names = [f"opcore-{os.getpid()}-{rank}" for rank in (0, 1)]
    with contextlib.ExitStack() as undo:
        for name in names:
            ip("netns", "add", name)
            undo.callback(remove_host, name)
        ip("-n", names[0], "link", "add", LINK, "type", "veth", "peer", LINK, "netns", names[1])
        for name, address in zip(names, ADDRESSES, strict=True):
            ip("-n", name, "address", "add", f"{address}/30", "dev", LINK)
            for interface in "lo", LINK:
                ip("-n", name, "link", "set", interface, "up")
        yield names


def remove_host(name: str) -> None:
    """torchrun's workers would outlive it, so all the processes in the namespace are ended."""
    for pid in ip("netns", "pids", name).split():
        with contextlib.suppress(ProcessLookupError):
            os.kill(int(pid), signal.SIGKILL)
    ip("netns", "delete", name)


class Rank:
    """torchrun with the example on one host."""

    def __init__(self, rank: int, host: str, options: Sequence[str]) -> None:
        self.name = f"rank {rank}"
        launcher = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2"]
        launcher += [f"--node-rank={rank}", f"--master-addr={ADDRESSES[0]}"]
        self._process = subprocess.Popen(
            ["ip", "netns", "exec", host, *launcher, str(EXAMPLE), *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._printed: list[str] = []
        self._lines: queue.SimpleQueue[tuple[float, str] | None] = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        for line in self._process.stdout or ():
            self._printed.append(line)
            self._lines.put((time.monotonic(), line.strip()))
        self._lines.put(None)

    def await_line(self, text: str, seconds: float) -> tuple[float, str]:
        """When the next line with this text came, and the line."""
        deadline = time.monotonic() + seconds
        with contextlib.suppress(queue.Empty):
            while found := self._lines.get(timeout=max(deadline - time.monotonic(), 0)):
                if text in found[1]:
                    return found
        sys.exit(f"{''.join(self._printed[-40:])}FAILED: {self.name} did not print {text!r}")

    def status(self) -> int:
        try:
            return self._process.wait(EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            sys.exit(f"FAILED: torchrun has not ended for {self.name}")


def start(hosts: Sequence[str], *options: str) -> list[Rank]:
    return [Rank(rank, host, options) for rank, host in enumerate(hosts)]


def check_whole_run(hosts: Sequence[str]) -> bool:
    ranks = start(hosts)
    print("With the link up,", ranks[0].await_line("differ by at most", START_SECONDS)[1])
    return [rank.status() for rank in ranks] == [0, 0]


def check_cut(hosts: Sequence[str], timeout: float) -> bool:
    ranks = start(hosts, f"--steps={10**9}", f"--timeout={timeout}")
    for rank in ranks:
        rank.await_line("step 100", START_SECONDS)
    ip("-n", hosts[0], "link", "set", LINK, "down")
    cut, passed = time.monotonic(), True
    print(f"The link is cut after step 100. The timeout is {timeout:g} s.")
    errors = [rank.await_line("OperatorError: ", timeout + EXIT_SECONDS) for rank in ranks]
    for rank, (when, line) in zip(ranks, errors, strict=True):
        status = rank.status()
        print(f"{rank.name} failed after {when - cut:.2f} s: {line[:150]}")
        print(f"  torchrun had ended with status {status} after {time.monotonic() - cut:.1f} s")
        passed &= status != 0 and 0 <= when - cut <= timeout + GRACE_SECONDS
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timeout", type=float, default=10, help="the world's, in seconds (10)")
    timeout = parser.parse_args().timeout
    # So that the namespaces are removed then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with two_hosts() as hosts:
        passed = check_whole_run(hosts) and check_cut(hosts, timeout)
    print("PASSED" if passed else "FAILED")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
