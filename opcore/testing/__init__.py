"""Checks of operators and backends. Its pytest fixture is in `opcore.testing.fixtures`."""

from opcore.testing._check_backend import check_backend
from opcore.testing._check_op import check_op, run_op
from opcore.testing._simulated_device import SimulatedDevice

__all__ = ["SimulatedDevice", "check_backend", "check_op", "run_op"]
