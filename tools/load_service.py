"""Load examples/service.py on loopback: at what it can carry, and then at twice that.

    python tools/load_service.py [SECONDS]

The first phase has a fixed number of callers. In the second, requests arrive at a fixed rate,
whether or not earlier ones have been answered.
"""

import asyncio
import contextlib
import socket
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import aiohttp
import numpy as np

SERVICE = Path(__file__).resolve().parent.parent / "examples" / "service.py"
QUERY = "how do I keep a loaf of bread from going stale during a long week?"
CALLERS = 64


class Load:
    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session
        self.seconds_by_status: dict[int, list[float]] = defaultdict(list)

    async def ask(self) -> None:
        started = time.perf_counter()
        async with self._session.get("/search", params={"q": QUERY}) as response:
            if response.ok and "loaf" not in (await response.json())["best"]:
                raise SystemExit("the service gave a wrong answer")
        self.seconds_by_status[response.status].append(time.perf_counter() - started)

    async def keep_asking(self, until: float) -> None:
        while time.perf_counter() < until:
            await self.ask()

    async def ask_at(self, rate: float, seconds: float) -> None:
        started = time.perf_counter()
        async with asyncio.TaskGroup() as group:
            for number in range(int(rate * seconds)):
                await asyncio.sleep(started + number / rate - time.perf_counter())
                group.create_task(self.ask())

    def report(self, title: str, seconds: float) -> None:
        print(title)
        for status, times in sorted(self.seconds_by_status.items()):
            median, high, most = np.percentile(times, [50, 99, 100]) * 1000
            latency = f"median {median:.0f} ms, 99% {high:.0f} ms, at most {most:.0f} ms"
            print(f"  status {status}: {len(times)}, or {len(times) / seconds:.0f}/s; {latency}")


async def measure(port: int, seconds: float) -> None:
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(f"http://127.0.0.1:{port}", connector=connector) as session:
        async with asyncio.timeout(300):
            while True:
                with contextlib.suppress(aiohttp.ClientConnectionError):
                    await Load(session).ask()
                    break
                await asyncio.sleep(0.5)
        for duration in (2, seconds):
            load, until = Load(session), time.perf_counter() + duration
            await asyncio.gather(*(load.keep_asking(until) for _ in range(CALLERS)))
        load.report(f"{CALLERS} callers", seconds)
        rate = 2 * len(load.seconds_by_status[200]) / seconds
        await (load := Load(session)).ask_at(rate, seconds)
        load.report(f"{rate:.0f} requests a second", seconds)


def main(seconds: str = "10") -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(
        [sys.executable, SERVICE, str(port)], stdout=subprocess.DEVNULL
    ) as server:
        try:
            asyncio.run(measure(port, float(seconds)))
        finally:
            server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
