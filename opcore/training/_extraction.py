"""Cutting the part that predicts out of a larger net."""

from collections.abc import Iterable, Mapping
from typing import Any

from opcore._errors import NetError
from opcore.frontend._aliases import uses_through_aliases
from opcore.frontend._blob_reference import full_name
from opcore.frontend._net import Net
from opcore.graph._uses import all_operators, boundary
from opcore.proto import DeviceOption, NetDef, OperatorDef


def ExtractPredictorNet(
    net_proto: NetDef,
    input_blobs: Iterable[Any],
    output_blobs: Iterable[Any],
    device: DeviceOption | None = None,
    renames: Mapping[Any, Any] | None = None,
    disabled_inputs: Iterable[Any] | None = None,
) -> tuple[Net, list[str]]:
    """The operators from the inputs' first reader to the outputs' last writer, and what else
    they read, which is the parameters to export. Whatever needs a disabled input is left out.
    """
    inputs, outputs = list(map(full_name, input_blobs)), list(map(full_name, output_blobs))
    operators = list(net_proto.op)
    used = uses_through_aliases(operators)
    readers = [i for i, each in enumerate(used) if set(inputs).intersection(each.reads)]
    writers = [i for i, each in enumerate(used) if set(outputs).intersection(each.writes)]
    disabled = set(map(full_name, disabled_inputs or ()))
    kept, known = [], set(inputs)
    for position in range(readers[0], writers[-1] + 1) if readers and writers else ():
        if disabled.intersection(used[position].reads):
            disabled.update(used[position].writes)
        else:
            kept.append(operators[position])
            known.update(used[position].writes)
    for operator in all_operators(kept):
        _refuse_training_mode(operator)
    if missing := [name for name in outputs if name not in known]:
        raise NetError(f"net {net_proto.name!r} does not compute {missing} from {inputs}")
    reads = boundary(kept).needed
    cut = NetDef(
        name=f"{net_proto.name}_part", op=kept, external_input=reads, external_output=outputs
    )
    for operator in all_operators(cut.op):
        for argument in operator.arg:
            # Without it, a RecurrentNetwork keeps no step's blobs for a gradient.
            if argument.name == "backward_step_net" and argument.HasField("n"):
                argument.n.Clear()
    if device is not None:
        for operator in all_operators(cut.op):
            operator.device_option.CopyFrom(device)
    net = Net(cut, inplace=True).Clone(f"{net_proto.name}_predict", renames)
    names = {full_name(old): full_name(new) for old, new in (renames or {}).items()}
    return net, [names.get(name, name) for name in reads if name not in inputs]


def _refuse_training_mode(operator: OperatorDef) -> None:
    if any(argument.name == "is_test" and not argument.i for argument in operator.arg):
        raise NetError(
            f"the {operator.type} that writes {operator.output[0]!r} has is_test=0",
            hint="Extract the predictor from a model that is built for testing.",
        )
