"""Databases under an address limit, in the home folder, and where an open file is locked."""

from pathlib import Path

import numpy as np
import pytest

import opcore
from harness import run_python
from opcore import storage


@pytest.fixture
def small_maps(monkeypatch):
    pytest.importorskip("lmdb")
    monkeypatch.setattr("opcore_data._lmdb_environment._is_address_space_free", lambda: False)
    monkeypatch.setattr("opcore_data._lmdb_environment._ROOM", 1 << 16)


def records(numbers):
    return [(b"%0511d" % number, bytes([number]) * 20_000) for number in numbers]


def test_an_lmdb_grows_while_a_reader_goes_on(tmp_path, small_maps):
    db = storage.Database(tmp_path / "db", "lmdb")
    db.replace(records(range(5)))
    reader = db.read()
    first = [next(reader), next(reader)]
    db.append(records(range(5, 100)))
    assert [*first, *reader] == records(range(100))


def test_an_lmdb_follows_the_growth_that_another_process_made(tmp_path, small_maps):
    db = storage.Database(tmp_path / "db", "lmdb")
    db.replace(records(range(3)))
    reader = db.read()
    next(reader)
    run_python(f"""
import lmdb
with lmdb.open({str(db.path)!r}, map_size=1 << 30).begin(write=True) as transaction:
    transaction.put(b"z", bytes(1 << 20))
""")
    assert list(db.read()) == [*records(range(3)), (b"z", bytes(1 << 20))]
    reader.close()


def test_an_lmdb_works_under_an_address_limit_and_says_when_that_is_reached(tmp_path):
    pytest.importorskip("lmdb")
    printed = run_python(f"""
import resource, opcore
db = opcore.storage.Database({str(tmp_path / "db")!r}, "lmdb")
db.replace([(b"a", b"1")])
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (120 << 20), resource.RLIM_INFINITY))
db.append([(b"b", b"2")])
value = bytes(1 << 20)
try:
    db.replace((b"%d" % number, value) for number in range(200))
except opcore.OpcoreError as error:
    print("address limit" in str(error), list(db.read()))
""")
    assert printed == "True [(b'a', b'1'), (b'b', b'2')]"


@pytest.mark.parametrize("absolute_path", [False, True])
def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch, absolute_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    storage.save_blobs("~/first", {"w": np.float32([2])})
    net, how = opcore.Net("n"), {"db_type": "minidb", "absolute_path": absolute_path}
    net.Save(net.Load([], "w", db="~/first", **how), [], db="~/second", **how)
    net.DBExists([], "exists", db_name="~/second", **how)
    net.CreateDB([], "reader", db="~/second", db_type="minidb")
    workspace = opcore.Workspace()
    workspace.run(net)
    assert workspace.fetch_blob("exists")
    assert storage.load_blobs(tmp_path / "second")["w"] == 2


def test_a_file_that_cannot_be_overwritten_is_moved_aside(tmp_path, monkeypatch):
    db = storage.Database(tmp_path / "db")
    db.replace([(b"a", b"old"), (b"b", b"old")])
    reader = db.read()
    next(reader)

    def refuse_as_windows_does(*_):
        raise PermissionError

    monkeypatch.setattr(Path, "replace", refuse_as_windows_does)
    db.replace([(b"c", b"new")])
    assert (list(reader), list(db.read())) == ([(b"b", b"old")], [(b"c", b"new")])
