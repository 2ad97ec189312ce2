"""The runs that the current code is part of. It lies here so that the registry can leave them."""

from contextvars import ContextVar
from typing import Any

# Innermost last: each run's net or plan, its token, and whether it has a timeout.
enclosing: ContextVar[tuple[tuple[Any, Any, bool], ...]] = ContextVar("opcore_runs", default=())
