import json
import runpy
import sys
from pathlib import Path

import pytest

import opcore
from opcore.cli._list import main as opcore_list
from opcore.cli._main import main as opcore_command
from opcore.proto import OperatorDef
from opcore.registry import _discovery, _manifest


def warp(version, **options):
    return opcore.op("Warp", **{"domain": "acme", "version": version, **options})(lambda: version)


def install(site, name, *versions, options=""):
    """A library with these versions of acme's Warp. Each returns the library and the version."""
    code = f"""
        KERNELS = [
            opcore.op("Warp", domain="acme", version=v, doc=f"Of {{v}}.", {options})(
                lambda v=v: ({name!r}, v)
            )
            for v in {versions}
        ]
    """
    site.install(name, code=code)
    assert opcore_command(["manifest", name]) == 0
    # As if another process had written it.
    del sys.modules[name]
    _discovery.scan.cache_clear()


def served(version=0, **key):
    return opcore.default_registry().kernel("Warp", domain="acme", version=version, **key)()


@pytest.mark.parametrize(("asked", "given"), [(0, 13), (2, 2), (5, 2), (6, 6), (12, 6), (99, 13)])
def test_a_kernel_serves_from_its_version_to_the_next(opcore_registry, asked, given):
    opcore_registry.add(warp(6), warp(13), warp(2))
    assert served(asked) == given


def test_a_name_in_two_domains_is_two_operators(opcore_registry):
    opcore_registry.add(own := opcore.op("Relu", domain="acme", version=3)(lambda x: x))
    assert opcore_registry.kernel("Relu", domain="acme") is own
    assert opcore_registry.kernel("Relu", version=3).domain == ""
    assert opcore_registry.names(domain="acme") == ["Relu"]
    assert not opcore_registry.is_operator("Add", domain="acme")


def test_two_libraries_may_share_an_operators_versions_and_only_one_is_loaded(site):
    install(site, "old", 1, 6)
    install(site, "new", 13)
    assert served(12) == ("old", 6)
    assert opcore.GetImportedOpsLibraries() == {"old"}
    assert served() == ("new", 13)


def test_a_disabled_library_hides_no_older_version(site, monkeypatch):
    install(site, "old", 6)
    install(site, "new", 2, 13)
    monkeypatch.setenv("OPCORE_DISABLE_LIBRARIES", "new")
    assert served() == served(13) == ("old", 6)
    with pytest.raises(opcore.UnknownOperatorError, match=r"version 2 .*'new'.* is disabled"):
        served(3)


def test_an_older_version_never_stands_in_for_one_that_fails_to_load(site):
    install(site, "old", 6)
    install(site, "new", 13)
    site.module("new", code="1 / 0")
    with pytest.raises(opcore.LibraryLoadError, match="'Warp' version 13 in the domain 'acme'"):
        served()
    assert served(12) == ("old", 6)


@pytest.mark.parametrize(
    ("overridden", "expected"),
    [
        ([6], [("base", 1), ("fast", 6), ("fast", 6), ("base", 13)]),
        ([9], [("base", 1), ("base", 6), ("fast", 9), ("base", 13)]),
        ([0], [("fast", 0)] * 4),
        ([0, 6], [("fast", 0), ("fast", 6), ("fast", 6), ("fast", 0)]),
    ],
)
def test_an_override_replaces_its_version_or_with_none_all(site, overridden, expected):
    install(site, "base", 1, 6, 13)
    install(site, "fast", *overridden, options="overrides=True")
    assert [served(version) for version in (1, 6, 12, 0)] == expected


def test_only_the_same_version_is_a_conflict(site, capsys):
    install(site, "t_one", 1, 6)
    install(site, "t_two", 6)
    conflict = "'Warp' version 6 in the domain 'acme' is provided by library 't_"
    assert served(5) == ("t_one", 1)
    with pytest.raises(opcore.ProviderConflictError, match=conflict):
        served(6)
    (listed,) = listing(capsys, "--library", "t_*")["conflicts"]
    assert listed.startswith(f"operator {conflict}")


def test_a_stale_manifest_names_the_domain_and_version(site):
    install(site, "acme", 6)
    site.module("acme", code="k = opcore.op('Warp', domain='acme', version=7)(lambda: 0)")
    stale = "lacks operator 'Warp' version 7 in the domain 'acme'; lists operator 'Warp' version 6"
    with pytest.raises(opcore.LibraryLoadError, match=stale):
        served()


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ({"name": "Warp"}, "no operator 'Warp'. It exists in the domain 'acme'."),
        (
            {"name": "Relu", "domain": "acme"},
            "no operator 'Relu' in the domain 'acme'. "
            "It exists in the default domain and in the domain 'ai.onnx'.",
        ),
        (
            {"name": "Wrap", "domain": "acme"},
            "no operator 'Wrap' in the domain 'acme'. Did you mean 'Warp'?",
        ),
        (
            {"name": "Bend", "domain": "acne"},
            "no operator 'Bend' in the domain 'acne'. No library has that domain. "
            "Did you mean 'acme'?",
        ),
        (
            {"name": "Warp", "domain": "acme", "version": 5},
            "operator 'Warp' in the domain 'acme' has no version 5. Its first version is 6.",
        ),
        (
            {"name": "Warp", "domain": "acme", "device": "fpga"},
            "operator 'Warp' version 13 in the domain 'acme' has no kernel for fpga. "
            "It exists on cpu.",
        ),
    ],
)
def test_a_missing_kernel_is_explained(opcore_registry, key, message):
    opcore_registry.add(warp(6, devices=("cpu", "fpga")), warp(13))
    with pytest.raises(opcore.UnknownOperatorError) as raised:
        opcore_registry.kernel(**key)
    assert str(raised.value) == message


def test_a_gradient_belongs_to_a_domain_and_its_operators_keep_the_version(opcore_registry):
    other = opcore.gradient("Warp", domain="other")(opcore.no_gradient)
    opcore_registry.add(warp(6, gradient="WarpGradient(dy0) -> dx0"), warp(13), other)
    assert opcore_registry.gradient("Warp") is None
    assert opcore_registry.gradient("Warp", domain="other") is other
    forward = OperatorDef(type="Warp", domain="acme", op_version=14, input=["x"], output=["y"])
    opcore_registry.gradient("Warp", domain="acme")(backward := opcore.Backward(forward, ["dy"]))
    (added,) = backward.operators
    assert (added.type, added.domain, added.op_version) == ("WarpGradient", "acme", 14)


def test_a_gradient_for_each_version_is_refused_with_advice(opcore_registry):
    opcore_registry.add(*(warp(version, gradient=opcore.no_gradient) for version in (6, 13)))
    with pytest.raises(opcore.LibraryLoadError, match="'acme' twice; one rule serves all"):
        served()


def test_another_domain_costs_a_net_neither_an_import_nor_an_offer(site, monkeypatch):
    code = """
        KERNELS = [
            opcore.op(name, domain="big", version=version)(lambda x: x)
            for name in ["Add", *(f"Op{n}" for n in range(199))]
            for version in (1, 7, 13)
        ]
    """
    site.install("big", code=code)
    assert opcore_command(["manifest", "big"]) == 0
    domains, make = set(), _manifest.Offer
    monkeypatch.setattr(_manifest, "Offer", lambda **e: domains.add(e.get("domain")) or make(**e))
    net, workspace = opcore.Net(), opcore.Workspace()
    net.Add(["x", "x"], "y")
    workspace.feed_blob("x", [1.0])
    workspace.run(net)
    assert "big" not in opcore.GetImportedOpsLibraries()
    assert "big" not in domains
    opcore.default_registry().kernel("Add", domain="big")
    assert "big" in domains


def listing(capsys, *arguments):
    capsys.readouterr()
    opcore_list([*arguments, "--json"])
    return json.loads(capsys.readouterr().out)


def printed(capsys, *arguments):
    capsys.readouterr()
    opcore_list(arguments)
    return capsys.readouterr().out


def test_listings_show_another_domain_after_the_default_one_which_is_unchanged(site, capsys):
    site.install("plain", "Warp")
    before = [printed(capsys, "War?"), printed(capsys, "Warp"), listing(capsys, "Warp")]
    install(site, "acme", 13, 6)
    table = printed(capsys, "War?").removeprefix(before[0])
    assert " ".join(table.split()) == (
        "Operator Domain Versions Devices Engines Gradient Summary Warp acme 6 13 cpu Of 13."
    )
    details = printed(capsys, "Warp")
    assert details.startswith(before[1])
    assert "Of 13.\n\nDomain:    acme\nVersions:  6, 13\nLibraries: acme\n" in details
    default, other = listing(capsys, "Warp")["operators"]
    assert [default] == before[2]["operators"]
    assert "domain" not in default
    assert (other["domain"], other["versions"]) == ("acme", [6, 13])
    entry = runpy.run_path(Path(__file__).parents[2] / "tools/operator_reference.py")["entry"]
    assert entry(other) == "- **Warp** (domain `acme`; versions 6, 13): Of 13. `([v])`"
    assert entry(default) == "- **Warp**:  `()`"


def test_listings_show_passes_with_their_stage(site, capsys):
    code = """
        @opcore.hookimpl
        def opcore_passes():
            return {"squash": opcore.Pass(print, "fuse", operators=["Relu", "Conv"])}
    """
    site.install("acme", code=code)
    (library,) = listing(capsys, "--library", "acme")["libraries"]
    assert library["provides"] == [
        {"kind": "pass", "name": "squash", "stage": "fuse", "operators": ["Conv", "Relu"]}
    ]
    assert "pass squash (fuse)" in printed(capsys, "--library", "acme")
