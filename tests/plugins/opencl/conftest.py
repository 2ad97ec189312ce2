"""Whether this machine can run the tests of OpenCL. In CI they fail rather than skip."""

import importlib.util
import os
import shutil

import pytest


def _lack():
    if not importlib.util.find_spec("opcore_opencl"):
        return "plugins/opcore-opencl is not installed"
    import pyopencl

    try:
        platform = pyopencl.choose_devices(interactive=False)[0].platform
    except (pyopencl.Error, RuntimeError) as error:
        return f"there is no OpenCL device: {error}"
    if "PoCL" in platform.version and not shutil.which("gcc"):
        return "PoCL needs gcc to link its kernels"
    return None


@pytest.fixture(scope="session", autouse=True)
def opencl():
    if (lack := _lack()) is not None:
        (pytest.fail if os.environ.get("OPCORE_TESTS_NEED_OPENCL") else pytest.skip)(lack)
