"""Running a net for each step of a sequence."""

from caffe2.python import workspace
from opcore import BlobReference, CreateOperator, Net, NetError
from opcore.proto import OperatorDef, make_argument
from opcore.training.rnn import recurrent_net

__all__ = ["recurrent_net", "retrieve_step_blobs", "set_rnn_executor_config"]


def set_rnn_executor_config(
    rnn_op: OperatorDef, num_threads: int | None = None, max_cuda_streams: int | None = None
) -> None:
    """Note these in the operator, for Caffe2. opcore runs one step after the other."""
    if rnn_op.type not in ("RecurrentNetwork", "RecurrentNetworkGradient"):
        raise NetError(f"{rnn_op.type} is not a RecurrentNetwork or its gradient")
    for name, value in (("num_threads", num_threads), ("max_cuda_streams", max_cuda_streams)):
        if value is not None:
            argument = make_argument(f"rnn_executor.{name}", value)
            same = [each for each in rnn_op.arg if each.name == argument.name]
            (same[0] if same else rnn_op.arg.add()).CopyFrom(argument)


def retrieve_step_blobs(net: Net, prefix: str = "rnn") -> list[bytes]:
    """After a run, copy each step's blobs into the workspace, and return their names there."""
    names = []
    loops = [operator for operator in net.Proto().op if operator.type == "RecurrentNetwork"]
    for number, loop in enumerate(loops, 1):
        steps, listing = BlobReference(loop.output[-1]), BlobReference(f"{prefix}_{number}")
        fetch = CreateOperator("RecurrentNetworkBlobFetcher", steps, listing, prefix=prefix)
        workspace.RunOperatorOnce(fetch)
        names += workspace.FetchBlob(listing).tolist()
    return names
