"""What every run of a net or plan has: a token, a link to the run around it, and a timeout."""

from collections.abc import Callable
from contextvars import Context, ContextVar, copy_context
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from opcore._errors import NetError, RunTimeoutError
from opcore.runtime.concurrency._cancellation import Cancellation
from opcore.runtime.concurrency._clock import clock

# After Ctrl-C, how long a run waits for kernels that ignore the token before it leaves them.
INTERRUPT_GRACE_SECONDS = 0.6
_PATIENCE_SECONDS = 2.0

# The runs that the current code is part of, innermost last, and whether each has a timeout.
_Runs: TypeAlias = tuple[tuple["Supervised", Cancellation, bool], ...]
_enclosing: ContextVar[_Runs] = ContextVar("opcore_runs", default=())
# Overflow gives inf without a warning. Entering np.errstate would cost each run a microsecond.
(_quiet := Context()).run(np.seterr, all="ignore")
_QUIET_NUMPY = tuple(_quiet.items())


class Supervised:
    """A net or a plan: something that can be run and cancelled."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.tokens: set[Cancellation] = set()
        # The tokens of larger runs that this is now a part of, once for each thread.
        self.joined: list[Cancellation] = []

    def cancel(self, reason: BaseException | str | None = None) -> None:
        """Stop the runs that are under way. Later runs are not affected."""
        for token in [*self.tokens.copy(), *self.joined]:
            token.cancel(reason or f"{self.label} was cancelled")

    def busy_with(self) -> list[str]:
        """Internal: the operators that are running now."""
        return []

    def supervise(
        self,
        token: Cancellation,
        timeout: float | None,
        allow_fail: bool,
        body: Callable[..., object],
        *arguments: Any,
    ) -> bool:
        """Internal: call `body`, and then raise the token's reason if it has one."""
        if timeout is not None and not timeout >= 0:
            raise ValueError(f"a timeout is a number of seconds from 0 up, not {timeout!r}")
        link = watch = None
        timers: list[object] = []
        # A run that has ended can linger in the context of a thread or task that it started.
        outer = _enclosing.get()
        outer = outer and tuple(run for run in outer if run[1] in run[0].tokens)
        try:
            self.tokens.add(token)
            watch = token.on_cancel(
                lambda: timers.append(clock.call_later(_PATIENCE_SECONDS, self._log_stragglers))
            )
            if outer:
                if any(subject is self for subject, _, _ in outer):
                    raise NetError(f"{self.label} is run by one of its own operators")
                link = outer[-1][1].on_cancel(partial(_follow, outer[-1][1], token))
            if timeout is not None:
                expired = RunTimeoutError(f"{self.label} did not finish within {timeout:g} s")
                timers.append(clock.call_later(timeout, partial(token.cancel, expired)))
            # In a copy, so that Ctrl-C cannot leave the caller's context half restored.
            runs = (*outer, (self, token, timeout is not None))
            copy_context().run(_run_within, runs, body, arguments)
        except BaseException as error:
            token.cancel(error)
        finally:
            self.tokens.discard(token)
            if watch is not None:
                watch.close()
            if link is not None:
                link.close()
            for timer in timers:
                clock.cancel(timer)
        if not token.cancelled:
            return True
        first = token.error_to_raise(allow_fail)
        if first is None:
            return False
        raise first

    def _log_stragglers(self) -> None:
        import logging

        for operator in self.busy_with():
            message = "the run is stopping, but waits for a kernel that ignores cancellation: %s"
            logging.getLogger("opcore").warning(message, operator)


def has_timeout() -> bool:
    """Whether a timeout bounds the run that the calling code is part of."""
    return any(is_timed for _, _, is_timed in _enclosing.get())


def detached_context() -> Context:
    """A copy of the calling code's context that is part of no run."""
    context = copy_context()
    context.run(_enclosing.set, ())
    return context


def _run_within(runs: _Runs, body: Callable[..., object], arguments: tuple[Any, ...]) -> None:
    for variable, value in _QUIET_NUMPY:
        variable.set(value)
    _enclosing.set(runs)
    body(*arguments)


def _follow(outer: Cancellation, token: Cancellation) -> None:
    token.cancel(outer.echo())
