"""Saying where in a net an error arose."""

from opcore._errors import OpcoreError, OperatorError, add_note


def locate(net_name: str, index: int, operator_type: str = "") -> str:
    shown = operator_type if operator_type.isprintable() else repr(operator_type)
    return f"net {net_name!r}, operator {index}" + (f", {shown}" if shown else "")


def attach(error: Exception, where: str, refusals: tuple[type[Exception], ...] = ()) -> Exception:
    """Say where an error arose. One of the kernel's `input_errors` becomes an OperatorError."""
    if isinstance(error, OpcoreError) and not error.where:
        error.where = where
    elif isinstance(error, refusals) and not isinstance(error, OpcoreError):
        refusal = OperatorError(str(error).strip() or type(error).__name__, where=where)
        refusal.__cause__ = error
        return refusal
    else:
        add_note(error, f"in {where}")
    return error
