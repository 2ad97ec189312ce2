"""Symbolic sizes: the types that a program declares, and the conditions on its inputs' shapes."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

import opcore
from opcore_torch.export._schema import Json, numpy_dtype
from opcore_torch.export_kernels._expressions import parse

_SIGNS = {"Add": "+", "Mul": "*", "FloorDiv": "//", "Mod": "%", "PythonMod": "%", "Pow": "**"}
_SYMBOL = re.compile(r"\b[a-z]+\d+\b")
_SOURCE = re.compile(r"L(\[[^\]]*\]|\.\w+\b(?!\())+")
# torch traces as though sizes were at least 2, and yet lets a call have 0 or 1.
_ASSUMED_MINIMUM = 2


def size_of(size: Json) -> int | str | None:
    """A number, a formula such as "2 * s0 + 1", or None for one that is too involved."""
    if "as_int" in size:
        return int(size["as_int"])
    try:
        formula = _formula(ast.parse(size["as_expr"]["expr_str"], mode="eval").body)
    except NotImplementedError:
        return None
    text = ast.unparse(ast.parse(formula))
    return int(text) if text.isdigit() else text


def declared_type(meta: Json) -> opcore.DeclaredType:
    return opcore.DeclaredType(numpy_dtype(meta), tuple(map(size_of, meta["sizes"])))


def _formula(node: ast.expr) -> str:
    """From the calls of constructors that SymPy prints."""
    match node:
        case ast.Call(ast.Name("Symbol"), [ast.Constant(str(name))]) if _SYMBOL.fullmatch(name):
            return name
        case ast.Call(ast.Name("Integer"), [number]):
            return f"({int(ast.unparse(number))})"
        case ast.Call(ast.Name("Max" | "Min" as name), operands):
            return f"{name.lower()}({', '.join(map(_formula, operands))})"
        case ast.Call(ast.Name(name), operands) if name in _SIGNS:
            return f"({_SIGNS[name].join(map(_formula, operands))})"
    raise NotImplementedError


def size_conditions(sizes: Mapping[str, int | str | None], ranges: Json) -> Iterator[str]:
    """`sizes` has what the program declares for each place, such as "x.shape[0]"."""
    formulas = {place: size for place, size in sizes.items() if isinstance(size, str)}
    symbols = _solved(formulas)

    def in_places(formula: str) -> str | None:
        if not symbols.keys() >= set(_SYMBOL.findall(formula)):
            return None
        return _SYMBOL.sub(lambda found: symbols[found[0]], formula)

    for place, size in sizes.items():
        expected = None if size is None else in_places(str(size))
        if expected and expected != place:
            yield f"{place} == {expected}"
    for formula, bounds in ranges.items():
        if (size := in_places(formula)) and _is_readable(size):
            if (bounds["min_val"] or 0) > _ASSUMED_MINIMUM:
                yield f"{size} >= {bounds['min_val']:d}"
            if bounds["max_val"] is not None:
                yield f"{size} <= {bounds['max_val']:d}"


def _solved(formulas: Mapping[str, str]) -> dict[str, str]:
    """Each symbol in terms of the first place that tells its value."""
    symbols = {size: place for place, size in reversed([*formulas.items()]) if size.isidentifier()}
    for place, formula in formulas.items():
        unknown = set(_SYMBOL.findall(formula))
        if len(unknown) != 1 or (symbol := unknown.pop()) in symbols:
            continue
        # A derived dimension is a multiple of its symbol, plus a constant.
        offset, at_one, at_many = (parse(formula)({symbol: value}) for value in (0, 1, 1000))
        if (factor := at_one - offset) and at_many == 1000 * factor + offset:
            symbols[symbol] = f"(({place} - {offset}) // {factor})"
    return symbols


def guard_conditions(guards: list[str], names: Mapping[str, str]) -> Iterator[str]:
    """What tracing assumed besides, such as the branch that a size took.

    `names` has the name of each input by its source. Guards on anything else are left out.
    """

    def name_of(source: re.Match[str]) -> str:
        # An input among *args or **kwargs, or in a dataclass, is named for the keys to it.
        keys = re.findall(r"\w+", source[0].lower())
        spellings = ("_".join(keys[start:]) for start in (1, 2))
        return names.get(source[0]) or next((s for s in spellings if s in names.values()), "?")

    for guard in guards:
        text = _SOURCE.sub(name_of, guard)
        if _is_readable(text := text.replace(".size()[", ".shape[")):
            yield text


def _is_readable(text: str) -> bool:
    with suppress(ValueError):
        parse(text)
        return True
    return False
