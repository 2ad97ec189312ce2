"""A base class for tests that use the current workspace, and random inputs for them."""

import os
import tempfile
import unittest
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from caffe2.python import core, workspace

_F = TypeVar("_F", bound=Callable[..., Any])


def rand_array(*dims: int) -> NDArray[np.float32]:
    """Uniform from -0.5 to 0.5. Like the others here, it follows `np.random.seed`."""
    return np.asarray(np.random.random_sample(dims) - 0.5, np.float32)


def randBlob(name: object, type: DTypeLike, *dims: int, offset: float = 0.0) -> None:
    """Feed values that are uniform from `offset` to `offset + 1`."""
    workspace.FeedBlob(name, np.asarray(np.random.random_sample(dims) + offset).astype(type))


def randBlobFloat32(name: object, *dims: int, offset: float = 0.0) -> None:
    randBlob(name, np.float32, *dims, offset=offset)


def randBlobsFloat32(names: Iterable[object], *dims: int, offset: float = 0.0) -> None:
    for name in names:
        randBlobFloat32(name, *dims, offset=offset)


def numOps(net: core.Net) -> int:
    return len(net.Proto().op)


def str_compare(a: str | bytes, b: str | bytes, encoding: str = "utf8") -> bool:
    """Whether two strings are equal, be they text or bytes."""
    return len({each.decode(encoding) if isinstance(each, bytes) else each for each in (a, b)}) == 1


def get_default_test_flags() -> list[str]:
    """For `core.GlobalInit`. Caffe2's list also has flags for its allocator, which opcore lacks."""
    return ["caffe2", "--caffe2_log_level=0"]


def is_flaky_test_mode() -> bool:
    return os.environ.get("CAFFE2_RUN_FLAKY_TESTS") == "1"


def caffe2_flaky(test_method: _F) -> _F:
    """Mark a test for the runners that treat unreliable tests apart."""
    vars(test_method)["__caffe2_flaky__"] = True
    return test_method


class TestCase(unittest.TestCase):
    """The current workspace is empty before and after each test, and `self.ws` is a new one."""

    @classmethod
    def setUpClass(cls) -> None:
        core.GlobalInit(get_default_test_flags())

    def setUp(self) -> None:
        workspace.ResetWorkspace()
        self.ws = workspace.Workspace()

    def tearDown(self) -> None:
        workspace.ResetWorkspace()

    def make_tempdir(self) -> Path:
        """A folder that is removed after the test."""
        return Path(self.enterContext(tempfile.TemporaryDirectory(prefix="caffe2_test.")))
