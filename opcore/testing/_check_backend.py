"""One conformance suite for any device backend."""

from collections.abc import Sequence

from opcore._errors import did_you_mean
from opcore.registry._registry import Registry, default_registry
from opcore.testing._backend_checks import CHECKS
from opcore.testing._backend_rig import Rig, require


def check_backend(
    device: str,
    *,
    registry: Registry | None = None,
    only: Sequence[str] | None = None,
    seed: int = 0,
    violations: Sequence[str] = (),
) -> list[str]:
    """Check the backend of this name, which must have float32 kernels for `Add` and `MatMul`.

    Returns the names of the checks if all pass. Otherwise, once all have run, one `AssertionError`
    has a line for each that failed. `only` chooses checks by name. `violations` is a list to which
    a simulator appends the races that it sees; a check fails if the list grows while it runs.
    """
    checks = {check.__name__: check for check in CHECKS}
    names = list(checks if only is None else only)
    for name in names:
        if name not in checks:
            hint = did_you_mean(name, checks) or f"The checks are {', '.join(checks)}."
            raise ValueError(f"there is no check {name!r}. {hint}")
    rig = Rig(device, registry or default_registry(), seed)
    rig.calibrate()
    failures: dict[str, Exception] = {}
    for name in names:
        known = len(violations)
        try:
            checks[name](rig)
            require(len(violations) == known, "; ".join(violations[known : known + 3]))
        except Exception as error:
            failures[name] = error
    if failures:
        lines = [f"{name}: {_describe(error)}" for name, error in failures.items()]
        summary = f"the backend {device!r} fails {len(failures)} of {len(names)} checks"
        causes = ExceptionGroup("the failed checks", list(failures.values()))
        raise AssertionError("\n".join([summary, *lines])) from causes
    return names


def _describe(error: Exception) -> str:
    text = str(error).partition("\n")[0]
    return text if type(error) is AssertionError else f"{type(error).__name__}: {text}"
