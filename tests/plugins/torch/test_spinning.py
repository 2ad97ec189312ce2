"""How long OpenMP's idle threads spin, as OpenMP itself reports it in a new process."""

import os
import re
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs GNU OpenMP")
SETTINGS = ("GOMP_SPINCOUNT", "OMP_WAIT_POLICY")
PRINT_VARIABLE = "import os; print(os.environ.get('GOMP_SPINCOUNT'))"


def run_python(script, **settings):
    env = {name: value for name, value in os.environ.items() if name not in SETTINGS}
    env |= {"OMP_DISPLAY_ENV": "verbose", **settings}
    command = [sys.executable, "-c", f"{script}\n{PRINT_VARIABLE}"]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=100, check=True)


@pytest.mark.parametrize("first", ["opcore_torch.pooling", "opcore_onnx.convolution"])
def test_spins_are_short_and_the_environment_ends_as_it_began(first):
    done = run_python(f"import {first}, opcore_torch.arrays")
    assert re.search(r"GOMP_SPINCOUNT = '(\d+)'", done.stderr)[1] == "4000"
    assert done.stdout.strip() == "None"


def test_a_users_own_count_stays_even_if_it_equals_the_default():
    assert run_python("import opcore_torch.arrays", GOMP_SPINCOUNT="4000").stdout.strip() == "4000"


@pytest.mark.parametrize(
    ("settings", "left"), [({"GOMP_SPINCOUNT": "7"}, "7"), ({"OMP_WAIT_POLICY": "active"}, "None")]
)
def test_a_users_own_setting_is_not_overridden(settings, left):
    assert run_python("import opcore_torch", **settings).stdout.strip() == left


def test_nothing_is_set_once_torch_is_imported():
    assert run_python("import torch, opcore_torch").stdout.strip() == "None"
