"""torch's thread count in a container."""

import pytest

from harness import run_python


@pytest.mark.parametrize(("choice", "threads"), [("", 1), ("torch.set_num_threads(2)", 2)])
def test_torch_keeps_within_a_cpu_quota_unless_the_program_chooses(choice, threads):
    printed = run_python(f"""
import os, opcore._cores
for name in "OMP_NUM_THREADS", "MKL_NUM_THREADS":
    os.environ.pop(name, None)
opcore._cores._quota = lambda: 1
import opcore_torch, torch
{choice}
import opcore_torch.arrays
print(torch.get_num_threads(), "OMP_NUM_THREADS" in os.environ)
""")
    assert printed == f"{threads} False"
