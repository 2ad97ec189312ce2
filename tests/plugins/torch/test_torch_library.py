"""Operators that Python libraries define with torch.library."""

import importlib
import sys
import textwrap
import uuid

import numpy as np
import pytest

import opcore
from opcore.testing import check_op, run_op
from opcore_torch.bridge._kernels import kernel_for

X = np.array([1.0, -2.0])
WAYS = {
    "custom_op": """
        @torch.library.custom_op("NS::scale", mutates_args=())
        def scale(x: torch.Tensor, by: float = 3.0) -> torch.Tensor:
            return x * by
    """,
    "define": """
        torch.library.define("NS::scale", "(Tensor x, float by=3) -> Tensor")
        torch.library.impl("NS::scale", "cpu", lambda x, by=3: x * by)
    """,
    "define in a loop": """
        SPACE = "NS"
        for name in ["scale"]:
            torch.library.define(f"{SPACE}::{name}", "(Tensor x, float by=3) -> Tensor")
            torch.library.impl(f"{SPACE}::{name}", "cpu", lambda x, by=3: x * by)
    """,
    "define through a function": """
        from torch.library import define as declare, impl
        def make(name):
            declare(name, "(Tensor x, float by=3) -> Tensor")
            impl(name, "cpu", lambda x, by=3: x * by)
        make("NS::scale")
    """,
    "define in the module's namespace": """
        torch.library.define(f"{__name__}::scale", "(Tensor x, float by=3) -> Tensor")
        torch.library.impl(f"{__name__}::scale", "cpu", lambda x, by=3: x * by)
    """,
    "Library": """
        lib = torch.library.Library("NS", "DEF")
        lib.define("scale(Tensor x, float by=3) -> Tensor")
        lib.impl("scale", lambda x, by=3: x * by, "CPU")
    """,
}


@pytest.fixture
def ns():
    """torch's namespaces last as long as the process."""
    return f"ns{uuid.uuid4().hex}"


@pytest.fixture
def write(tmp_path, monkeypatch, ns, opcore_registry):
    monkeypatch.syspath_prepend(tmp_path)

    def write(code, path="NS.py"):
        file = tmp_path / path.replace("NS", ns)
        file.parent.mkdir(exist_ok=True)
        file.write_text("import torch\n" + textwrap.dedent(code).replace("NS", ns))
        importlib.invalidate_caches()
        return file

    yield write
    for name in [name for name in sys.modules if name.startswith(ns)]:
        del sys.modules[name]


def bridged(registry):
    return [name for name in registry.names() if "::" in name]


@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_defining_gives_an_operator_and_no_other(way, write, ns, opcore_registry):
    opcore.RegisterOpsLibrary(write(WAYS[way]))
    check_op(f"{ns}::scale", [X], reference=lambda x: 3 * x)
    check_op(f"{ns}::scale", [X], {"by": 2}, reference=lambda x: 2 * x)
    assert bridged(opcore_registry) == [f"{ns}::scale"]


@pytest.mark.parametrize("way", WAYS)
def test_a_library_that_only_uses_an_operator_does_not_provide_it(way, write, ns, opcore_registry):
    write(WAYS[way])
    user = """
        from NS import *
        torch.library.define("NS::other", "(Tensor x) -> Tensor")
        torch.library.impl("NS::other", "cpu", lambda x: torch.ops.NS.scale(x))
        uses = "NS::scale"
    """
    opcore.RegisterOpsLibrary(write(user, "NS_user.py"))
    assert bridged(opcore_registry) == [f"{ns}::other"]
    opcore.RegisterOpsLibrary(ns)  # It has been imported already.
    check_op(f"{ns}::scale", [X], reference=lambda x: 3 * x)


@pytest.mark.parametrize("way", ["custom_op", "define", "Library"])
def test_a_package_provides_what_its_modules_define(way, write, ns, opcore_registry):
    write(WAYS[way], "NS/inner.py")
    opcore.RegisterOpsLibrary(write("from . import inner", "NS/__init__.py").parent)
    assert bridged(opcore_registry) == [f"{ns}::scale"]


def test_there_is_a_gradient_only_where_torch_has_one(write, ns, opcore_registry):
    code = """
        @torch.library.custom_op("NS::triple", mutates_args=())
        def triple(x: torch.Tensor) -> torch.Tensor:
            return x * 3
        triple.register_autograd(lambda ctx, dy: dy * 3)
    """
    opcore.RegisterOpsLibrary(write(textwrap.dedent(code) + textwrap.dedent(WAYS["custom_op"])))
    check_op(f"{ns}::triple", [X], gradients=[0])
    assert opcore_registry.gradient(f"{ns}::scale") is None


def test_schemas_with_awkward_names_and_types(write, ns):
    code = """
        lib = torch.library.Library("NS", "DEF")
        lib.define("fill(Tensor(a!) out, Tensor(b!)[] rest, *, int ctx, int[2] from=0) -> str")
        def fill(out, rest, **given):
            for each in (out, *rest):
                each.fill_(given["ctx"] + sum(given["from"]))
            return "done"
        lib.impl("fill", fill, "CPU")
        lib.define("fill.shape(Tensor x) -> int[]")
        lib.impl("fill.shape", lambda x: list(x.shape), "CPU")
        lib.define("\\n odd(Tensor x, Dict(str, int) table) -> Tensor")
    """
    opcore.RegisterOpsLibrary(write(code))
    ws, arguments = opcore.Workspace(), {"ctx": 1, "from": 2}
    ws.feed_blob("a", X)
    ws.feed_blob("b", X)
    ws.run(opcore.CreateOperator(f"{ns}::fill", ["a", "b"], ["a", "b", "said"], **arguments))
    assert [ws.fetch_blob(n).tolist() for n in ("a", "b", "said")] == [[5, 5], [5, 5], b"done"]
    with pytest.raises(opcore.NetError, match=r"must begin with \['a', 'b'\]"):
        ws.run(opcore.CreateOperator(f"{ns}::fill", ["a", "b"], ["a", "c"], **arguments))
    check_op(f"{ns}::fill.shape", [X], reference=lambda _: [2])
    with pytest.raises(opcore.NetError, match="type that no net can give"):
        run_op(f"{ns}::odd", [X])


def test_a_kernel_of_the_librarys_own_prevails(write, ns):
    own = 'import opcore\nmine = opcore.op("NS::scale")(lambda x: -x)\n'
    opcore.RegisterOpsLibrary(write(own + textwrap.dedent(WAYS["Library"])))
    check_op(f"{ns}::scale", [X], reference=lambda x: -x)


@pytest.mark.parametrize(("name", "positions"), [("masked_select", (0, 1)), ("sin", ())])
def test_an_operator_whose_shape_torch_says_depends_on_values_says_so_too(name, positions):
    assert kernel_for(f"aten::{name}").sized_by == positions
