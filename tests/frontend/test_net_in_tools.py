"""A net as prompts, notebooks, editors and type checkers meet it."""

import base64
import html
import pickle
import pydoc
import subprocess
import sys
from pathlib import Path

import pytest

import opcore
from harness import net_of, run_python

ROOT = Path(__file__).parents[2]
HOSTILE = '<script>alert("&")</script>'


def test_probes_help_and_listings_import_no_library():
    script = """
        import copy, doctest, pickle, pydoc, sys
        import opcore
        from opcore.training import ModelHelper

        net = opcore.Net("probed")
        for thing in (net, net.Relu("x", "y"), ModelHelper(name="model")):
            for name in ("shape", "keys", "dtype", "getdoc", "Tensor", "T", "_ipython_display_"):
                assert not hasattr(thing, name), name
            copy.deepcopy(thing), pickle.loads(pickle.dumps(thing)), repr(thing)
            doctest.DocTestFinder().find(thing, "thing")
            assert "Correlates" in pydoc.render_doc(thing.Conv)
        assert "Conv" in dir(net) and not hasattr(net, "name") and net._repr_html_()
        print([name for name in sys.modules if name.startswith(("torch", "opcore_"))])
    """
    assert run_python(script) == "[]"


def test_a_stale_manifest_is_found_only_when_the_error_is_read(site):
    site.install("acme", "Old", manifest=True, code="New = opcore.op('New')(lambda: 1)")
    net = opcore.Net("stale")
    assert not hasattr(net, "New")
    assert site.imports == []
    with pytest.raises(opcore.UnknownOperatorError, match="manifest is stale") as caught:
        net.New([], "y")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_library_without_a_manifest_has_methods_with_help(site):
    code = "@opcore.op('shape')\ndef shape(x, *, by: int = 2):\n    'Own words.'"
    site.install("acme", code=code)
    net = opcore.Net("own")
    assert net.shape("x", "y").shape([], "z") == "z"
    shown = pydoc.render_doc(net.shape, renderer=pydoc.plaintext)
    assert "shape(x, *, by: int = 2)" in shown
    assert "Own words." in shown


@pytest.mark.parametrize(
    "field", [{"name": 5}, {"device_option": "cpu"}, {"random_seed": "1"}, {"arg": 3}]
)
def test_a_wrongly_typed_field_is_refused_and_adds_nothing(field):
    net = opcore.Net("fields")
    with pytest.raises(opcore.NetError):
        net.Relu("x", "y", **field)
    assert not net.Proto().op


def test_a_repr_sums_up_the_net_and_stays_short():
    net = opcore.Net("shown")
    net.AddExternalOutput(net.Relu("x", "a").Relu([], "b").Add("w", "y"))
    expected = "3 operators (2 Relu, 1 Add); inputs x, w; outputs y"
    assert repr(net) == f"<Net '{net.Name()}': {expected}>"
    huge = opcore.Net(net_of(*(f"T{i} x -> y" for i in range(3000)), name="n" * 9999))
    assert len(repr(huge)) < 200
    assert "and 2960 more" in huge._repr_html_()
    assert len(huge._repr_html_()) < 5000


def test_without_graphviz_a_notebook_gets_a_table_of_escaped_text(monkeypatch):
    monkeypatch.setenv("PATH", "")
    net = opcore.Net(HOSTILE)
    net.Relu(HOSTILE, "y")
    page = net._repr_html_()
    assert f"<td>Relu</td><td>{html.escape(HOSTILE)}</td><td>y</td>" in page
    assert "<script" not in page


def test_with_graphviz_a_notebook_gets_an_image(monkeypatch):
    monkeypatch.setattr("opcore.frontend._display.render", lambda text, _: text.encode())
    net = opcore.Net(HOSTILE)
    net.Relu("x", "y")
    page = net._repr_html_()
    assert page.count("<") == page.count(">") == 1
    assert b"0: Relu" in base64.b64decode(page.partition("base64,")[2].removesuffix('">'))


def test_the_stub_of_the_operators_is_current():
    subprocess.run([sys.executable, ROOT / "tools" / "operator_stubs.py", "--check"], check=True)


def test_mypy_refuses_wrong_arguments_and_accepts_other_operators(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "program.py").write_text(
        "import numpy as np\n"
        "from opcore.frontend._net import Net\n"
        "net, order = Net('typed'), 'NCHW'\n"
        "y = net.Conv(['x', 'w'], 'y', kernel=np.int64(3), pads=(1, 1), order=order, engine='E')\n"
        "a, b = net.AcmeWarp(y, 2, amount='much')\n"
        "net.If('c', [], then_net=net, else_net=net.Proto())\n"
        "settings = {'kernel': 3, 'order': order}; net.Conv(y, **settings).Elu(alpha=1)\n"
        "net.Conv(y, kernel='3')  # wrong\n"
        "net.NextBlob().Elu(alpha=[1.0])  # wrong\n"
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "program.py"]
    ended = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=False)
    errors = [line.partition("program.py:")[2] for line in ended.stdout.splitlines()[:-1]]
    assert [line.partition(":")[0] for line in errors if ": error: " in line] == ["8", "9"]
