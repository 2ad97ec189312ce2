"""Adding, replacing and removing kernels in a running program, as a notebook does."""

import numpy as np
import pytest

import opcore
from harness import net_of
from opcore.testing import run_op


def constant(name, value, **options):
    return opcore.op(name, **options)(lambda: value)


def broken(name):
    return opcore.op(name)(lambda out, x: x)


def unknown_operator_message():
    with pytest.raises(opcore.UnknownOperatorError) as caught:
        run_op("Absent", [])
    return str(caught.value)


@pytest.mark.parametrize(
    "taken",
    [
        constant("Relu", 0),
        constant("Relu", 0, devices=("CPU",)),
        constant("Relu", 0, engine="MINE", gradient=opcore.no_gradient),
        opcore.gradient("Relu")(opcore.no_gradient),
    ],
)
def test_a_taken_name_is_refused_and_nothing_is_added(opcore_registry, taken):
    opcore_registry.add(constant("Cell", 1))
    with pytest.raises(opcore.ProviderConflictError, match=r"'Relu'.*activations.*overrides=True"):
        opcore_registry.add(constant("Cell", 2), constant("Other", 2), taken)
    assert (run_op("Cell", []), opcore.IsOperator("Other")) == ([1], False)
    assert run_op("Relu", [np.float32([-1, 2])])[0].tolist() == [0, 2]
    assert opcore_registry.gradient("Relu").rule is not opcore.no_gradient


def test_a_hook_cannot_take_a_name_either(opcore_registry):
    @opcore.hookimpl
    def opcore_db_formats():
        return {"lmdb": None}

    with pytest.raises(opcore.ProviderConflictError, match="DB format 'lmdb'"):
        opcore_registry.add(opcore_db_formats)


def test_refusing_imports_no_library_that_has_a_manifest(site, opcore_registry):
    site.install("heavy", "Warp", manifest=True)
    site.install("bare", "Bare")
    for name in ("Warp", "Bare"):
        with pytest.raises(opcore.ProviderConflictError):
            opcore_registry.add(constant(name, 0))
    assert site.imports == ["bare"]


def test_a_name_is_free_if_its_library_cannot_be_used(site, opcore_registry):
    site.install("acme", "Warp", manifest=True, requires={"not_installed": ""})
    opcore_registry.add(constant("Warp", 1))
    assert run_op("Warp", []) == [1]


def test_a_librarys_own_kernel_may_be_added(site, opcore_registry):
    site.install("acme", "Warp", manifest=True)
    opcore_registry.add(__import__("acme").Warp)
    assert run_op("Warp", []) == [b"acme"]


def test_running_a_cell_again_replaces_only_what_it_declares(opcore_registry):
    opcore_registry.add(constant("Cell", 1, overrides=True, gradient=opcore.no_gradient))
    opcore_registry.add(constant("Kept", 5), constant("Cell", 2))
    opcore_registry.add(constant("Cell", 3))
    assert (run_op("Cell", []), run_op("Kept", [])) == ([3], [5])
    assert opcore_registry.gradient("Cell") is None


@pytest.mark.parametrize("by_name", [False, True])
def test_removing_an_override_brings_the_built_in_back(opcore_registry, by_name):
    negate = opcore.op("Relu", overrides=True, gradient=opcore.no_gradient)(lambda x: -x)
    for _ in range(2):
        opcore_registry.add(negate)
    assert run_op("Relu", [np.float32([2])])[0].tolist() == [-2]
    opcore_registry.remove("Relu" if by_name else negate)
    assert run_op("Relu", [np.float32([2])])[0].tolist() == [2]
    assert opcore_registry.gradient("Relu").rule is not opcore.no_gradient
    assert "added" not in opcore.GetImportedOpsLibraries()


def test_a_net_keeps_a_kernel_that_is_removed(opcore_registry):
    opcore_registry.add(constant("Cell", b"kept"), constant("Cell", 0, domain="acme"))
    ws, definition = opcore.Workspace(), net_of()
    definition.op.append(opcore.CreateOperator("Cell", [], "y"))
    net = ws.create_net(definition)
    opcore_registry.remove("Cell")
    net.run()
    assert (ws.fetch_blob("y"), opcore.IsOperator("Cell")) == (b"kept", False)
    assert opcore_registry.is_operator("Cell", domain="acme")


def test_hooks_and_gradients_can_be_removed(opcore_registry):
    @opcore.hookimpl
    def opcore_net_types():
        return {"wide": {"num_workers": 64}}

    rule = opcore.gradient("Cell")(opcore.no_gradient)
    opcore_registry.add(opcore_net_types, rule, constant("Cell", 1))
    opcore_registry.remove(opcore_net_types, rule)
    assert "wide" not in opcore_registry.names("net type")
    assert (opcore_registry.gradient("Cell"), run_op("Cell", [])) == (None, [1])


@pytest.mark.parametrize("other", ["Relu", "Cel", 5])
def test_only_what_was_added_can_be_removed(opcore_registry, other):
    opcore_registry.add(constant("Cell", 1))
    with pytest.raises(opcore.OpcoreError, match="it was not added"):
        opcore_registry.remove("Cell", other)
    assert run_op("Cell", []) == [1]


@pytest.mark.parametrize("mend", ["add", "remove"])
def test_the_error_of_a_mended_kernel_is_forgotten(site, opcore_registry, mend):
    opcore_registry.add(broken("Cell"))
    assert "'Cell'" in unknown_operator_message()
    getattr(opcore_registry, mend)(constant("Cell", 1))
    assert "failed" not in unknown_operator_message()
    assert len(site.errors) == 1


def test_the_error_of_a_library_that_was_missing_is_forgotten(site, tmp_path):
    path = tmp_path / "late.py"
    with pytest.raises(opcore.LibraryLoadError):
        opcore.InitOpsLibrary(path)
    assert "does not exist" in unknown_operator_message()
    site.module("late", "Warp", folder=tmp_path)
    opcore.InitOpsLibrary(path)
    assert "failed" not in unknown_operator_message()


def test_init_reads_a_mended_declaration_again(site):
    site.install("acme", code="warp = opcore.op('Warp')(lambda out, x: x)")
    with pytest.raises(opcore.LibraryLoadError, match="'Warp'"):
        opcore.InitOpsLibrary("acme")
    site.module("acme", "Warp")
    opcore.InitOpsLibrary("acme")
    assert run_op("Warp", []) == [b"acme"]
    assert "failed" not in unknown_operator_message()
