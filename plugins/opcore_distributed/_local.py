"""The collective of the devices of one process, which needs no world."""

import torch

import opcore
from opcore_distributed._common import DEVICES


@opcore.op(
    "NCCLAllreduce",
    pure=True,
    outputs=(1, None),
    inplace=lambda input_index, output_index: input_index == output_index,
    arrays="torch",
    devices=DEVICES,
)
def nccl_allreduce(
    ctx: opcore.Context, x: torch.Tensor, *more: torch.Tensor
) -> tuple[torch.Tensor, ...]:
    """Give each output the sum of the inputs, which may lie on several GPUs. It uses no NCCL."""
    if ctx.num_outputs != ctx.num_inputs:
        raise opcore.OperatorError("it has one output for each input")
    if any((each.shape, each.dtype) != (x.shape, x.dtype) for each in more):
        raise opcore.OperatorError("its tensors must have one dtype and one shape")
    # The runtime has brought the inputs to this device, and takes each result to its readers.
    total = x.clone()
    for each in more:
        total += each
    return total, *(total.clone() for _ in more)
