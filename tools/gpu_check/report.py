"""Getting an outcome for every check, whatever becomes of the process that runs them."""

import multiprocessing
import textwrap
import time
from collections.abc import Callable, Sequence
from typing import Any

# What is left of eight minutes is for unpacking and for the report.
TOTAL_SECONDS, CHECK_SECONDS = 450.0, 120.0


class Report:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._machine = "The checks could not be started"
        self._checks: list[tuple[str, str]] = []
        self._outcomes: list[tuple[bool, str]] = []
        self._bound: set[str] = set()

    @property
    def passed(self) -> bool:
        return bool(self._outcomes) and all(passed for passed, _ in self._outcomes)

    def collect(self, work: Callable[..., None], target: str, parts: Sequence[str]) -> None:
        """A check that crashes or hangs has failed, and a new process takes up the rest."""
        context = multiprocessing.get_context("spawn")
        while self._seconds_left() and (self._missing() or not self._checks):
            done = len(self._outcomes)
            receiver, sender = context.Pipe(duplex=False)
            worker = context.Process(target=work, args=(target, parts, done, self._bound, sender))
            worker.start()
            sender.close()
            try:
                self._listen(receiver)
            finally:
                worker.kill()
                worker.join()
            if len(self._outcomes) == done:
                break
        self._outcomes += [(False, "not run")] * self._missing()

    def _listen(self, receiver: Any) -> None:
        has_started = False
        try:
            self._machine, self._checks = self._receive(receiver)
            has_started = True
            while self._missing():
                if (message := self._receive(receiver)) is None:
                    return
                passed, text, bound = message
                self._outcomes.append((passed, text))
                self._bound |= bound
        except (EOFError, TimeoutError) as error:
            if has_started:
                cause = "its process ended" if isinstance(error, EOFError) else "it took too long"
                self._outcomes.append((False, cause))

    def _receive(self, receiver: Any) -> Any:
        if not receiver.poll(min(CHECK_SECONDS, self._seconds_left())):
            raise TimeoutError
        return receiver.recv()

    def _missing(self) -> int:
        return len(self._checks) - len(self._outcomes)

    def _seconds_left(self) -> float:
        return max(self._started + TOTAL_SECONDS - time.monotonic(), 0)

    def __str__(self) -> str:
        lines, verdicts = [self._machine], {part: list[bool]() for part, _ in self._checks}
        for (part, name), (passed, text) in zip(self._checks, self._outcomes, strict=True):
            verdicts[part].append(passed)
            if text or not passed:
                lines += [f"{'ok' if passed else 'FAILED'}: {name}", textwrap.indent(text, "    ")]
        lines += [f"{part}: {sum(each)} of {len(each)} passed" for part, each in verdicts.items()]
        seconds = time.monotonic() - self._started
        return "\n".join([*lines, f"{'PASSED' if self.passed else 'FAILED'} in {seconds:.0f} s"])
