"""What every run of a net or plan has: a token, a link to the run around it, and a timeout."""

import math
from collections.abc import Callable
from contextvars import Context, copy_context
from functools import partial
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from opcore._errors import NetError, OpcoreError, RunTimeoutError, also, shown
from opcore._runs import enclosing as _enclosing
from opcore.runtime.concurrency._cancellation import Cancellation, Subscription
from opcore.runtime.concurrency._clock import clock

# After Ctrl-C, how long a run waits for kernels that ignore the token before it leaves them.
INTERRUPT_GRACE_SECONDS = 0.6
_PATIENCE_SECONDS = 2.0

# The runs that the current code is part of, innermost last, and whether each has a timeout.
_Runs: TypeAlias = tuple[tuple["Supervised", Cancellation, bool], ...]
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
        check_timeout(timeout)
        guard = Guard(self, token)
        try:
            guard.open(timeout).run(body, *arguments)
        except BaseException as error:
            token.cancel(error)
        finally:
            self.tokens.discard(token)
            guard.close()
        return not token.cancelled or outcome(token, allow_fail)

    def log_stragglers(self) -> None:
        """Internal: say which kernels keep a cancelled run from ending."""
        import logging

        for operator in self.busy_with():
            message = "the run is stopping, but waits for a kernel that ignores cancellation: %s"
            logging.getLogger("opcore").warning(message, operator)


class Guard:
    """The timers and subscriptions of one run, which may end on another thread than it began on."""

    __slots__ = ("_subject", "_subscriptions", "_timers", "_token")

    def __init__(self, subject: Supervised, token: Cancellation) -> None:
        self._subject, self._token = subject, token
        self._subscriptions: list[Subscription] = []
        self._timers: list[object] = []

    def open(self, timeout: float | None) -> Context:
        """The context to run in. An infinite timeout stands for one that the caller enforces."""
        subject, token = self._subject, self._token
        subject.tokens.add(token)
        self._subscriptions.append(token.on_cancel(self._watch_for_stragglers))
        if outer := _enclosing.get() and _live_runs():
            if any(other is subject for other, _, _ in outer):
                raise NetError(f"{subject.label} is run by one of its own operators")
            around = outer[-1][1]
            self._subscriptions.append(around.on_cancel(partial(_follow, around, token)))
        if timeout is not None and timeout < math.inf:
            expired = timeout_error(subject.label, timeout)
            self._timers.append(clock.call_later(timeout, partial(token.cancel, expired)))
        # A copy, so that Ctrl-C cannot leave the caller's context half restored.
        context = copy_context()
        context.run(_enter, (*outer, (subject, token, timeout is not None)))
        return context

    def close(self) -> None:
        self._subject.tokens.discard(self._token)
        for subscription in self._subscriptions:
            subscription.close()
        for timer in self._timers:
            clock.cancel(timer)

    def _watch_for_stragglers(self) -> None:
        self._timers.append(clock.call_later(_PATIENCE_SECONDS, self._subject.log_stragglers))


def check_timeout(timeout: float | None) -> None:
    if timeout is not None and not (isinstance(timeout, float | Real) and timeout >= 0):
        message = f"a timeout is a number of seconds from 0 up, not {shown(timeout)}"
        raise also(OpcoreError(message), ValueError)


def timeout_error(label: str, timeout: float) -> RunTimeoutError:
    return RunTimeoutError(f"{label} did not finish within {timeout:g} s")


def outcome(token: Cancellation, allow_fail: bool) -> bool:
    """What a run that has ended returns or raises."""
    if token.cancelled and (first := token.error_to_raise(allow_fail)) is not None:
        raise first
    return not token.cancelled


def _live_runs() -> _Runs:
    """A run that has ended can linger in the context of a thread or task that it started."""
    return tuple(run for run in _enclosing.get() if run[1] in run[0].tokens)


def enclosing_runs() -> list[tuple[Supervised, Cancellation]]:
    """The runs that the calling code is part of, innermost last."""
    return [(subject, token) for subject, token, _ in _live_runs()]


def has_timeout() -> bool:
    """Whether a timeout bounds the run that the calling code is part of."""
    return any(is_timed for _, _, is_timed in _enclosing.get())


def detached_context() -> Context:
    """A copy of the calling code's context that is part of no run."""
    context = copy_context()
    context.run(_enclosing.set, ())
    return context


def _enter(runs: _Runs) -> None:
    for variable, value in _QUIET_NUMPY:
        variable.set(value)
    _enclosing.set(runs)


def _follow(outer: Cancellation, token: Cancellation) -> None:
    token.cancel(outer.echo())
