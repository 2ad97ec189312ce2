"""Stores and collectives on torch.distributed."""

import opcore_torch  # noqa: F401 - It sets up OpenMP, so it comes before torch.
