import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pytest

import opcore
from harness import run_python
from opcore.proto import OperatorDef
from opcore.testing import run_op


def test_a_kernel_is_still_its_function_and_declaring_it_registers_nothing(opcore_registry):
    twice = opcore.op("Twice")(opcore.op("Double")(lambda x: x * 2))
    assert (twice(2), opcore.IsOperator("Twice")) == (4, False)
    opcore_registry.add(twice)
    assert opcore.IsOperator("Twice")
    assert opcore.IsOperatorWithEngine("Double", "DEFAULT")
    assert not opcore.IsOperatorWithEngine("Double", "FAST")


def test_a_forgotten_name_is_explained():
    with pytest.raises(TypeError, match="takes the name"):
        opcore.op(print)


class NoCall:
    pass


class LateArgument:
    def __call__(self, x, *, by=1):
        pass


def unstorable(x, *, table: dict):
    pass


async def greedy(x, *, event):
    pass


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (NoCall, "needs a __call__"),
        (LateArgument, "'by' belongs in __init__"),
        (unstorable, "'table' is annotated"),
        (greedy, "only one of"),
        (lambda x, ctx, y: 0, "go after the inputs"),
        (lambda x, *, out: 0, "out=None"),
    ],
)
def test_a_signature_that_cannot_be_called_fails_the_load(opcore_registry, function, message):
    opcore_registry.add(opcore.op("Odd")(function))
    with pytest.raises(opcore.LibraryLoadError, match=f"operator 'Odd': .*{re.escape(message)}"):
        opcore.IsOperator("Odd")


def backward_of(formula, gradients, **fields):
    backward = opcore.Backward(
        OperatorDef(type="F", input=["a", "b"], output=["c"], **fields), gradients
    )
    opcore.gradient("F")(formula)(backward)
    return backward


def test_a_formula_names_blobs_and_inherits_the_rest():
    inherited = {"engine": "E", "arg": [{"name": "k", "i": 1}], "device_option": {"device_id": 3}}
    backward = backward_of("G(x*, y0, dy0) -> dx1, dx2", ["dc"], **inherited)
    names = {"input": ["a", "b", "c", "dc"], "output": ["b_grad"]}
    assert backward.operators == [
        OperatorDef(type="G", name="", is_gradient_op=True, **names, **inherited)
    ]
    assert backward.input_gradients == [None, "b_grad"]


def test_a_function_that_declares_nothing_cannot_be_added(opcore_registry):
    with pytest.raises(TypeError, match=r"'backward_of' cannot be added: it lacks @opcore\.op"):
        opcore_registry.add(backward_of)


def test_a_bad_formula_and_a_missing_gradient_are_named():
    with pytest.raises(ValueError, match=r"gradient of .* is not of the form"):
        backward_of("G(z0) -> dx0", ["dc"])
    with pytest.raises(opcore.NetError, match="output 'c', and there is a sparse one"):
        backward_of("G(dy0) -> dx0", [opcore.GradientSlice("i", "v")])


def test_importing_opcore_imports_nothing_and_adding_needs_no_torch():
    script = """
        import sys
        import opcore
        print([name for name in sys.modules if name.startswith(("opcore", "numpy", "google"))])
        net, ws = opcore.Net(), opcore.Workspace()
        net.Add(["x", "x"], "y")
        ws.feed_blob("x", 1.0)
        ws.run(net, type="async_scheduling")
        print(opcore.GetImportedOpsLibraries(), {"torch", "numba", "asyncio"} & set(sys.modules))
    """
    assert run_python(script) == "['opcore']\n{'opcore_numpy.arithmetic'} set()"


def test_every_public_name_resolves():
    assert {"op", "load", "Workspace"} <= set(opcore.__all__) <= set(dir(opcore))
    assert all(getattr(opcore, name) is not None for name in opcore.__all__)
    assert not hasattr(opcore, "absent")


class Halves(NamedTuple):
    low: int
    high: int


def halves(x, *, by: "Sequence[int]", step: int = 1) -> "Halves":
    """Cut in two."""
    return Halves(x - step * by[0], x + step * by[0])


def test_a_partial_has_its_functions_annotations_and_help(opcore_registry):
    kernel = opcore.op("Halves")(functools.partial(halves, step=2))
    assert run_op(kernel, [np.array(5)], {"by": [1]}, outputs=2) == [3, 7]
    assert kernel.help == "Cut in two."


def test_an_object_may_be_an_asynchronous_kernel(opcore_registry):
    class Later:
        async def __call__(self, x) -> "np.OnlyForCheckers":
            return x + 1

    assert run_op(opcore.op("Later")(Later()), [np.array(1)]) == [2]


def test_a_partial_of_a_class_is_refused():
    with pytest.raises(TypeError, match="write a subclass"):
        opcore.op("Part")(functools.partial(LateArgument)).signature  # noqa: B018


def test_adding_a_kernel_again_replaces_it(opcore_registry):
    for value in (1, 2):
        opcore_registry.add(opcore.op("Cell")(lambda value=value: value))
        assert run_op("Cell", []) == [value]
    with pytest.raises(opcore.ProviderConflictError):
        opcore_registry.add(opcore.op("Cell")(lambda: 3), name="rival")
    assert run_op("Cell", []) == [2]


@pytest.mark.parametrize(
    ("trait", "wrong", "right"),
    [
        ("domain", None, "ai.acme"),
        ("version", "13", 13),
        ("version", -1, 0),
        ("version", True, 1),
        ("computes", True, "Relu"),
        ("shape", (2, 3), print),
        ("scope", {"a": "b"}, None),
        ("sized_by", 1, (1,)),
        ("sized_by", "", range(2)),
        ("sized_by", [-1], [0, 2]),
        ("host_inputs", 1, True),
        ("host_inputs", ["shape"], (1,)),
        ("host_outputs", (0,), True),
        ("elementwise", "no", False),
        ("random", 0.5, True),
        ("portable", None, True),
        ("thread_safe", 1, True),
        ("reaches_workspace", ["w"], print),
    ],
)
def test_a_trait_of_the_wrong_type_is_refused_where_it_is_written(trait, wrong, right):
    message = f"operator 'Odd': {trait} must be .*, not {re.escape(repr(wrong))}"
    with pytest.raises(TypeError, match=message):
        opcore.op("Odd", **{trait: wrong})
    assert getattr(opcore.op("Odd", **{trait: right})(print), trait) == right


def test_a_random_kernel_cannot_be_pure_and_a_gradients_domain_is_text():
    with pytest.raises(TypeError, match="both pure and random"):
        opcore.op("Odd", pure=True, random=True)
    with pytest.raises(TypeError, match="domain must be a string, not None"):
        opcore.gradient("Odd", domain=None)


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        (print, "must be an opcore.Pass"),
        (opcore.Pass(print, "later"), "must be one of"),
        (opcore.Pass(print, operators="Conv"), "must be a sequence of names"),
    ],
)
def test_a_pass_that_is_wrongly_declared_fails_the_load(opcore_registry, declared, message):
    @opcore.hookimpl
    def opcore_passes():
        return {"odd": declared}

    opcore_registry.add(opcore_passes)
    with pytest.raises(opcore.LibraryLoadError, match=f"pass 'odd' {message}"):
        opcore_registry.get("pass", "odd")
