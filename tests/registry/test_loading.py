import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import opcore
from harness import PATIENCE, net_of, run_python
from opcore.proto import PlanDef


def answer(name):
    ws = opcore.Workspace()
    ws.run(opcore.CreateOperator(name, [], "y"))
    return ws.fetch_blob("y").decode()


TRIGGERS = {
    "net.SomeOp": lambda: opcore.Net().Warp,
    "dir": lambda: dir(opcore.Net()),
    "IsOperator": lambda: opcore.IsOperator("Anything"),
    "create_net": lambda: opcore.Workspace().create_net(net_of()),
    "run": lambda: opcore.Workspace().run(net_of()),
    "plan": lambda: opcore.Workspace().run(PlanDef()),
    "refresh": opcore.RefreshRegisteredOperators,
    "GetImportedOpsLibraries": opcore.GetImportedOpsLibraries,
}


@pytest.mark.parametrize("trigger", TRIGGERS)
def test_any_use_loads_the_libraries_without_a_manifest_and_no_other(site, trigger):
    site.module("bare", "Bare")
    site.install("listed", "Warp", manifest=True)
    opcore.RegisterOpsLibrary("bare")
    opcore.RegisterOpsLibrary("bare")
    opcore.Net()
    opcore.CreateOperator("Bare", [], "y")
    assert site.imports == []
    TRIGGERS[trigger]()
    assert site.imports == ["bare"]


def test_a_library_with_a_manifest_is_loaded_by_the_net_that_needs_it(site):
    site.module("outer.__init__")
    site.module("outer.inner", "Warp", manifest=True)
    site.distribution("outer", "inner = outer.inner")
    site.install("unused", "Other", manifest=True)
    assert opcore.IsOperator("Warp")
    assert site.imports == []
    assert answer("Warp") == "outer.inner"
    assert site.imports == ["outer.__init__", "outer.inner"]
    assert opcore.GetImportedOpsLibraries() == {"outer.inner"}


@pytest.mark.parametrize("kind", [str, Path])
def test_a_library_may_be_a_file_or_a_package_folder(site, tmp_path, monkeypatch, kind):
    away = tmp_path / "my löcal ops"
    site.module("json", "Shadow", folder=away)
    site.module("pack.deep", "Deep", folder=away)
    site.module("pack.__init__", code="from pack.deep import Deep", folder=away)
    monkeypatch.chdir(away)
    for source in ("json.py", "pack", away / "json.py"):
        opcore.RegisterOpsLibrary(kind(source))
    monkeypatch.chdir(tmp_path)
    assert (answer("Shadow"), answer("Deep"), site.errors) == ("json", "pack.deep", [])
    assert sorted(site.imports) == ["json", "pack.__init__", "pack.deep"]


def test_all_spellings_of_one_library_are_one(site):
    path = site.module("acme_impl", "Warp")
    site.distribution("acme", "acme = acme_impl")
    site.distribution("acme-editable", "acme = acme_impl\nwarp_ops = acme_impl")
    for source in ("acme", "acme_impl", path, "//caffe2/some/where:warp_ops"):
        opcore.RegisterOpsLibrary(source)
    assert (answer("Warp"), site.imports, site.errors) == ("acme_impl", ["acme_impl"], [])


def test_an_entry_point_may_name_an_object(site):
    site.module("holder", code="class Ops: warp = opcore.op('Warp')(lambda: b'inside')")
    site.distribution("holder", "holder = holder:Ops [extra]")
    assert answer("Warp") == "inside"


def test_an_unknown_build_label_warns_once(site):
    opcore.RegisterOpsLibrary("@/caffe2/caffe2/video:ops")
    with pytest.warns(opcore.OpcoreWarning, match="video:ops"):
        opcore.RefreshRegisteredOperators()
    opcore.InitOpsLibrary("@/caffe2/caffe2/video:ops")
    assert site.errors == []


def test_refresh_sees_a_plugin_installed_a_moment_ago(site):
    assert not opcore.IsOperator("Warp")
    site.install("late", "Warp", manifest=True)
    assert not opcore.IsOperator("Warp")
    opcore.RefreshRegisteredOperators()
    assert answer("Warp") == "late"


def test_init_loads_at_once_and_raises_itself(site):
    site.module("eager", "Warp", manifest=True)
    opcore.InitOpsLibrary("eager")
    assert site.imports == ["eager"]
    for missing in ("no_such_module", "/no/such/libops.so"):
        with pytest.raises(opcore.LibraryLoadError, match=missing):
            opcore.InitOpsLibrary(missing)
    assert site.errors == []


@pytest.mark.parametrize("manifest", [False, True])
@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("raise KeyError('boom')", KeyError),
        ("import sys; sys.exit(3)", SystemExit),
        ("import not_installed_anywhere", ModuleNotFoundError),
        ("OPCORE_API = 2", ImportError),
        ("def broken(:", SyntaxError),
        ("again = opcore.op('Warp')(lambda: 1)", ValueError),
        ("bad = opcore.op('Bad')(lambda out, x: 1)", TypeError),
        ("@opcore.hookimpl\ndef opcore_device(): return {}", Exception),
        ("def opcore_devices(): return {}", TypeError),
        ("@opcore.hookimpl\ndef opcore_net_types(): return ['x']", TypeError),
    ],
)
def test_a_broken_library_is_reported_once_and_harms_only_itself(site, code, cause, manifest):
    site.install("acme", "Warp", code=code, manifest=manifest)
    site.install("sound", "Fine")
    for _ in range(2):
        with pytest.raises(opcore.OpcoreError, match=r"'acme' \(acme-ops 1.2\), which failed"):
            answer("Warp")
        assert answer("Fine") == "sound"
        opcore.RefreshRegisteredOperators()
    (error,) = site.errors
    assert (type(error), error.library) == (opcore.LibraryLoadError, "acme")
    assert isinstance(error.__cause__, cause)
    assert site.imports.count("acme") <= 1
    assert opcore.IsOperator("Warp") is manifest


def test_a_path_that_is_no_library_goes_to_the_handler(site, tmp_path):
    (tmp_path / "notes.txt").touch()
    for name in ("absent.py", "notes.txt", "site"):
        opcore.RegisterOpsLibrary(tmp_path / name)
    opcore.RefreshRegisteredOperators()
    for error, cause in zip(
        site.errors, ["does not exist", "no .py file", "no __init__"], strict=True
    ):
        assert cause in str(error)


def test_when_the_handler_raises_the_other_libraries_stay_pending(site):
    site.module("first", code="1 / 0")
    site.module("second", "Fine")
    opcore.RegisterOpsLibrary("first")
    opcore.RegisterOpsLibrary("second")
    opcore.SetErrorHandler("raise")
    with pytest.raises(opcore.LibraryLoadError, match="ZeroDivisionError"):
        opcore.IsOperator("Fine")
    assert site.imports == ["first"]
    assert opcore.IsOperator("Fine")


def test_the_default_handler_warns_unless_the_environment_chooses(site, monkeypatch):
    def load(name):
        opcore.RegisterOpsLibrary(name)
        opcore.RefreshRegisteredOperators()

    opcore.SetErrorHandler(None)
    with pytest.warns(opcore.OpcoreWarning, match="absent_1"):
        load("absent_1")
    monkeypatch.setenv("OPCORE_ON_LOAD_ERROR", "ignore")
    load("absent_2")
    monkeypatch.setenv("OPCORE_ON_LOAD_ERROR", "raise")
    with pytest.raises(opcore.LibraryLoadError):
        load("absent_3")
    with pytest.raises(opcore.OpcoreError, match="not 'shout'"):
        opcore.SetErrorHandler("shout")


def test_ctrl_c_during_a_load_passes_through_and_the_next_use_tries_again(site):
    site.install("slow", "Warp", code="raise KeyboardInterrupt")
    with pytest.raises(KeyboardInterrupt):
        opcore.IsOperator("Warp")
    site.module("slow", "Warp")
    assert (answer("Warp"), site.errors) == ("slow", [])


def test_broken_metadata_harms_nobody_else(site):
    (site.distribution("garbled", "") / "entry_points.txt").write_bytes(b"\xff\xfe[x\0")
    (site.distribution("sloppy", "") / "entry_points.txt").write_text(
        "[console_scripts]\nno equals"
    )
    site.distribution("typo", "typo = not a module!")
    (site.distribution("nameless", "nameless = nameless") / "METADATA").unlink()
    site.module("nameless", "Warp")
    assert answer("Warp") == "nameless"
    assert [error.library for error in site.errors] == ["typo"]


@pytest.mark.parametrize("manifest", [False, True])
@pytest.mark.parametrize("fails", [False, True])
def test_sixteen_threads_racing_to_first_use_import_once(site, manifest, fails):
    code = "import time; time.sleep(0.02)" + "; 1 / 0" * fails
    site.install("acme", "Warp", code=code, manifest=manifest)
    barrier = threading.Barrier(16, timeout=PATIENCE)

    def use(_):
        barrier.wait()
        try:
            return answer("Warp")
        except opcore.OpcoreError as error:
            return "ZeroDivisionError" in str(error)

    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(use, range(16))) == {True if fails else "acme"}
    assert (site.imports, len(site.errors)) == (["acme"], fails)


def test_a_library_may_use_operators_and_register_others_while_it_loads(site):
    site.module("inner", "Inner")
    site.module("later", "Later")
    code = """
        opcore.RegisterOpsLibrary("inner")
        opcore.Workspace().run(opcore.CreateOperator("Inner", [], "y"))
        opcore.RegisterOpsLibrary("later")
        Last = opcore.op("Last")(lambda: b"defined last")
    """
    site.install("outer", code=code)
    assert (answer("Later"), answer("Last"), site.errors) == ("later", "defined last", [])


def test_a_library_that_the_user_imports_is_not_collected_half_way(site):
    site.install(
        "acme", code="opcore.IsOperator('Add')\nLast = opcore.op('Last')(lambda: b'whole')"
    )
    __import__("acme")
    assert answer("Last") == "whole"


def test_two_libraries_that_need_each_other_in_two_threads_do_not_deadlock(site, monkeypatch):
    meeting = types.SimpleNamespace(barrier=threading.Barrier(2, timeout=PATIENCE))
    monkeypatch.setitem(sys.modules, "meeting", meeting)
    for name, other in (("left", "right"), ("right", "left")):
        code = f"import meeting; meeting.barrier.wait(); opcore.InitOpsLibrary({other!r})"
        site.install(name, name.title(), code=code, manifest=True)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(answer, ["Left", "Right"])) == ["left", "right"]


def test_a_child_forked_during_another_threads_load_can_load_the_library(site):
    code = """
        import __main__ as main, os
        if os.getpid() == main.parent:
            main.inside.set()
            main.forked.wait()
    """
    site.install("acme", "Warp", code=code)
    script = """
        import os, threading, opcore
        parent, inside, forked = os.getpid(), threading.Event(), threading.Event()
        threading.Thread(target=opcore.IsOperator, args=["Warp"]).start()
        inside.wait()
        if os.fork() == 0:
            os._exit(7 * opcore.IsOperator("Warp"))
        forked.set()
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_python(script) == "7"


def test_a_conflict_names_both_providers_unless_one_overrides(site):
    site.install("one", "Warp", "Own", manifest=True)
    site.install("two", "Warp")
    with pytest.raises(
        opcore.ProviderConflictError, match=r"'one' \(one-ops 1.2\) and by library 'two'"
    ):
        answer("Warp")
    assert answer("Own") == "one"
    site.module("three", code="Warp = opcore.op('Warp', overrides=True)(lambda: b'three')")
    opcore.RegisterOpsLibrary("three")
    assert answer("Warp") == "three"


@pytest.mark.parametrize("manifest", [False, True])
@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("OPCORE_DISABLE_LIBRARIES", "queues, acme"),
        ("OPCORE_DISABLE_LIBRARIES", "acme-*"),
        ("OPCORE_ALLOW_LIBRARIES", "opcore,sound"),
    ],
)
def test_a_disabled_library_is_never_imported(site, monkeypatch, variable, value, manifest):
    monkeypatch.setenv(variable, value)
    site.install("acme", "Warp", manifest=manifest)
    site.install("sound", "Fine")
    with pytest.raises(opcore.UnknownOperatorError, match=f"(?s)'acme'.*disabled.*{variable}"):
        answer("Warp")
    with pytest.raises(opcore.LibraryLoadError, match="disabled"):
        opcore.InitOpsLibrary("acme")
    assert (answer("Fine"), opcore.IsOperator("Warp"), site.imports) == ("sound", False, ["sound"])


def test_a_library_that_needs_an_extra_says_what_to_install(site):
    site.install("acme", "Warp", manifest=True, requires={"heavy": "Try pip install heavy."})
    with pytest.raises(opcore.UnknownOperatorError, match=r"needs heavy.*Try pip install heavy"):
        answer("Warp")
    assert (site.imports, site.errors) == ([], [])
    site.module("heavy")
    opcore.RefreshRegisteredOperators()
    assert answer("Warp") == "acme"


@pytest.mark.parametrize(("now", "asked"), [(["Kept"], "Gone"), (["Kept", "Gone", "New"], "New")])
def test_a_stale_manifest_is_named(site, now, asked):
    site.install("acme", "Kept", "Gone", manifest=True)
    site.module("acme", *now)
    with pytest.raises(
        opcore.OpcoreError, match=f"manifest is stale.*'{asked}'.*opcore manifest acme"
    ):
        answer(asked)


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": 9}', '{"format": 1, "provides": [{"kind": [], "name": 1}]}']
)
def test_an_unreadable_manifest_is_a_load_error(site, text):
    site.install("acme", "Warp").with_suffix(".opcore.json").write_text(text)
    assert not opcore.IsOperator("Warp")
    assert "is unreadable" in str(*site.errors)


def test_a_broken_engine_falls_back(site):
    site.install("plain", "Warp")
    path = site.install("fast", "Warp", code="1 / 0", manifest=True).with_suffix(".opcore.json")
    path.write_text(path.read_text().replace('"device"', '"engine": "FAST", "device"'))
    ws = opcore.Workspace()
    ws.run(opcore.CreateOperator("Warp", [], "y", engine="FAST"))
    assert (ws.fetch_blob("y"), len(site.errors)) == (b"plain", 1)


def test_a_misspelt_method_is_both_kinds_of_error(site):
    site.install("acme", "Warp", manifest=True)
    with pytest.raises(opcore.UnknownOperatorError, match="Did you mean 'Warp'"):
        opcore.Net().Warrp([], "y")
    assert not hasattr(opcore.Net(), "Warrp")
