"""What every run of a net or plan has: a token, a link to the run around it, and a timeout."""

from collections.abc import Callable
from contextvars import Context, ContextVar, copy_context
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from opcore._errors import NetError, RunTimeoutError
from opcore.runtime.concurrency._cancellation import Cancellation, Subscription
from opcore.runtime.concurrency._clock import clock

# After Ctrl-C, how long a run waits for kernels that ignore the token before it leaves them.
INTERRUPT_GRACE_SECONDS = 0.6
_PATIENCE_SECONDS = 2.0

# The runs that the current code is part of, innermost last.
_Runs: TypeAlias = tuple[tuple["Supervised", Cancellation], ...]
_enclosing: ContextVar[_Runs] = ContextVar("opcore_runs", default=())
# A token serves one run, so one key does for all tokens and spares each run an allocation.
_WATCH = Subscription({})
# Overflow gives inf without a warning. Entering np.errstate would cost each run a microsecond.
(_quiet := Context()).run(np.seterr, all="ignore")
_QUIET_NUMPY = tuple(_quiet.items())


class Supervised:
    """A net or a plan: something that can be run and cancelled."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._tokens: set[Cancellation] = set()
        # The tokens of larger runs that this is now a part of, once for each thread.
        self._joined: list[Cancellation] = []

    def cancel(self, reason: BaseException | str | None = None) -> None:
        """Stop the runs that are under way. Later runs are not affected."""
        for token in [*self._tokens.copy(), *self._joined]:
            token.cancel(reason or f"{self._label} was cancelled")

    def _busy_with(self) -> list[str]:
        """The operators that are running now."""
        return []

    def _supervise(
        self,
        token: Cancellation,
        timeout: float | None,
        allow_fail: bool,
        body: Callable[..., object],
        *arguments: Any,
    ) -> bool:
        """Call `body`, and then raise the token's reason if it has one."""
        if timeout is not None and not timeout >= 0:
            raise ValueError(f"a timeout is a number of seconds from 0 up, not {timeout!r}")
        link = None
        timers: list[object] = []
        # A run that has ended can linger in the context of a thread or task that it started.
        outer = _enclosing.get()
        outer = outer and tuple(run for run in outer if run[1] in run[0]._tokens)
        try:
            self._tokens.add(token)
            token._callbacks[_WATCH] = lambda: timers.append(
                clock.call_later(_PATIENCE_SECONDS, self._log_stragglers)
            )
            if outer:
                if any(subject is self for subject, _ in outer):
                    raise NetError(f"{self._label} is run by one of its own operators")
                token._has_timeout = outer[-1][1]._has_timeout
                link = outer[-1][1].on_cancel(partial(_follow, outer[-1][1], token))
            if timeout is not None:
                token._has_timeout = True
                expired = RunTimeoutError(f"{self._label} did not finish within {timeout:g} s")
                timers.append(clock.call_later(timeout, partial(token.cancel, expired)))
            # In a copy, so that Ctrl-C cannot leave the caller's context half restored.
            copy_context().run(_run_within, (*outer, (self, token)), body, arguments)
        except BaseException as error:
            token._callbacks.pop(_WATCH, None)
            token.cancel(error)
        finally:
            self._tokens.discard(token)
            token._callbacks.pop(_WATCH, None)
            if link is not None:
                link.close()
            for timer in timers:
                clock.cancel(timer)
        if not token.cancelled:
            return True
        first = token._take_error(allow_fail)
        if first is None:
            return False
        raise first

    def _log_stragglers(self) -> None:
        import logging

        for operator in self._busy_with():
            message = "the run is stopping, but waits for a kernel that ignores cancellation: %s"
            logging.getLogger("opcore").warning(message, operator)


def _run_within(runs: _Runs, body: Callable[..., object], arguments: tuple[Any, ...]) -> None:
    for variable, value in _QUIET_NUMPY:
        variable.set(value)
    _enclosing.set(runs)
    body(*arguments)


def _follow(outer: Cancellation, token: Cancellation) -> None:
    token.cancel(outer._echo())
