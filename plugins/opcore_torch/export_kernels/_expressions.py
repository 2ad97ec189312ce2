"""Conditions on shapes, in a small part of Python's syntax. They come from files: no `eval`."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    # In floats, which overflow where integers would fill the memory.
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{each.__name__: each for each in (abs, float, int, len, max, min, round)},
    **{f"math.{each.__name__}": each for each in (math.ceil, math.floor, math.sqrt, math.trunc)},
    "torch.sym_float": float,
    "torch.sym_max": max,
    "torch.sym_min": min,
    "torch._sym_sqrt": math.sqrt,
}
# From the shapes of tensors and the values of numbers, by name.
Expression = Callable[[Mapping[str, Any]], Any]


def parse(text: str) -> Expression:
    """Raises ValueError for anything but arithmetic on numbers, names and `name.shape[0]`."""
    try:
        return _function_of(ast.parse(text, mode="eval").body)
    except (SyntaxError, KeyError, RecursionError):
        raise ValueError(f"{text[:100]!r} is no expression of sizes") from None


def _function_of(node: ast.expr) -> Expression:
    match node:
        case ast.Constant(int() | float() as number):
            return lambda _: number
        case ast.Name(name) | ast.Attribute(ast.Name(name), "shape"):
            return operator.itemgetter(name)
        case ast.Subscript(shape, axis):
            return _applying(operator.getitem, shape, axis)
        case ast.UnaryOp(sign, operand):
            return _applying(_OPERATORS[type(sign)], operand)
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
            return _applying(_OPERATORS[type(sign)], left, right)
        case ast.Compare(left, [first, *signs], [middle, *others]):
            links = ast.Compare(left, [first], [middle]), ast.Compare(middle, signs, others)
            return _function_of(ast.BoolOp(ast.And(), list(links)))
        case ast.BoolOp(joint, operands):
            parts = [_function_of(each) for each in operands]
            join = all if isinstance(joint, ast.And) else any
            return lambda values: join(part(values) for part in parts)
        case ast.IfExp(test, body, other):
            condition, if_true, if_false = map(_function_of, (test, body, other))
            return lambda values: (if_true if condition(values) else if_false)(values)
        case ast.Call(function, operands, []):
            return _applying(_FUNCTIONS[ast.unparse(function)], *operands)
    raise SyntaxError


def _applying(function: Callable[..., Any], *operands: ast.expr) -> Expression:
    parts = [_function_of(each) for each in operands]
    return lambda values: function(*[part(values) for part in parts])
