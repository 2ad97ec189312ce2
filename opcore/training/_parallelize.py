"""Building one model on several devices, which train it on different data."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from opcore._errors import NetError
from opcore.frontend._blob_reference import BlobReference, is_name
from opcore.frontend._renaming import rename_in_operator
from opcore.frontend._scopes import CurrentDeviceScope, CurrentNameScope
from opcore.graph._uses import all_operators, uses
from opcore.proto import OperatorDef
from opcore.registry._gradient import GradientSlice
from opcore.registry._registry import default_registry
from opcore.training import _blob_reuse, _combined_norms, _shards
from opcore.training._model_helper import ModelHelper
from opcore.training._replicas import Replicas

Builder = Callable[[Any], Any]


def Parallelize(
    model_helper_obj: ModelHelper,
    input_builder_fun: Builder,
    forward_pass_builder_fun: Callable[[Any, float], Any],
    param_update_builder_fun: Builder | None = None,
    optimizer_builder_fun: Builder | None = None,
    post_sync_builder_fun: Builder | None = None,
    pre_grad_net_transformer_fun: Builder | None = None,
    net_transformer_fun: Callable[[Any, int, str, int], object] | None = None,
    devices: Iterable[int] | None = None,
    rendezvous: _shards.Rendezvous | None = None,
    net_type: str = "dag",
    broadcast_computed_params: bool = True,
    optimize_gradient_memory: bool = False,
    dynamic_memory_management: bool = False,
    blobs_to_keep: Iterable[Any] | None = None,
    use_nccl: bool = False,
    max_concurrent_distributed_ops: int = 16,
    cpu_device: bool = False,
    ideep: bool = False,
    num_threads_per_device: int = 4,
    shared_model: bool = False,
    combine_spatial_bn: bool = False,
    barrier_net_timeout_sec: float | None = _shards.BARRIER_TIMEOUT_SECONDS,
) -> None:
    """Build a replica on each device, and add up their gradients. See docs/distributed.md."""
    model = model_helper_obj
    if devices is None:
        devices = (
            [0] if cpu_device else range(default_registry().get("device", "cuda").device_count())
        )
    devices = list(devices)
    refusals = {
        "it needs one or more devices, each given once": not 0 < len(devices) == len(set(devices)),
        "it must be called outside any name scope and device scope": bool(
            CurrentNameScope() or CurrentDeviceScope() is not None
        ),
        "the model is spread over devices already": model.device_replicas is not None,
        "give param_update_builder_fun or optimizer_builder_fun, not both": bool(
            param_update_builder_fun and optimizer_builder_fun
        ),
        "shared_model needs cpu_device": shared_model and not cpu_device,
        "ideep is not supported": ideep,
    }
    for reason in filter(refusals.get, refusals):
        raise NetError(f"Parallelize cannot build model {model.name!r}: {reason}")
    engine = (rendezvous or {}).get("engine") or ""
    replicas = Replicas(devices, cpu_device, engine, barrier_net_timeout_sec)
    model.device_replicas = replicas
    # Caffe2's programs read these.
    vars(model).update(
        _blob_to_device=replicas.placed,
        _device_prefix=replicas.kind,
        _device_type=replicas.device_type,
        _devices=devices,
        _rendezvous=rendezvous,
        _shared_model=shared_model,
    )
    rendezvous = _shards.rendezvous_of(model)
    model.Proto().type = net_type
    model.Proto().num_workers = num_threads_per_device * len(devices)

    losses: dict[int, list[Any]] = {}
    loss_scale = 1 / (len(devices) * (rendezvous["num_shards"] if rendezvous else 1))
    starts = []
    for device in devices:
        starts.append(len(model.net.definition.op))
        with replicas.scope(device):
            input_builder_fun(model)
            made = forward_pass_builder_fun(model, loss_scale)
            losses[device] = [made] if is_name(made) else made
    vars(model)["_losses_by_gpu"] = losses
    model.Validate()
    if combines_norms := combine_spatial_bn and len(devices) > 1:
        _combined_norms.interleave(model.Proto(), starts, replicas)
    if pre_grad_net_transformer_fun:
        pre_grad_net_transformer_fun(model)
    trains = bool(param_update_builder_fun or optimizer_builder_fun)
    forward_length = len(model.Proto().op)
    if trains:
        _add_gradients(model, replicas, losses)
    gradients = _written(model.Proto().op[forward_length:])
    if combines_norms:
        _combined_norms.combine(model.Proto(), replicas)
    if net_transformer_fun:
        net_transformer_fun(model, len(devices), replicas.kind, replicas.device_type)
    intermediates = _written(model.Proto().op)
    if shared_model:
        replicas.owners = [replicas.master]
    replicas.note_places(model.net)
    replicas.note_places(model.param_init_net)
    keep = {*map(str, blobs_to_keep or ()), *_names_in(model.param_to_grad.values())}

    world = BlobReference(f"{model.net.Name()}_world") if rendezvous and trains else None
    if trains:
        _reduce_gradients(model, replicas, world)
    if trains and broadcast_computed_params:
        for copies in replicas.groups(model.GetComputedParams("")).values():
            replicas.broadcast(model.net, copies, None)
    if shared_model:
        _use_masters_parameters(model, replicas)
    first_update = len(model.Proto().op)
    if optimizer_builder_fun:
        vars(model)["_optimizer"] = optimizer_builder_fun(model)
    _on_each(replicas, param_update_builder_fun, model)
    _note_state(model, replicas, first_update)
    if world and rendezvous:
        timeout = rendezvous.get("timeout_sec", _shards.TIMEOUT_SECONDS)
        _shards.add_world(model.param_init_net, rendezvous, world, model.name, timeout)
    if trains:
        for copies in replicas.state.values():
            replicas.broadcast(model.param_init_net, copies, world)
        _on_each(replicas, post_sync_builder_fun, model)

    if optimize_gradient_memory:
        shared = _blob_reuse.share_blobs(model.Proto(), set(gradients) - keep)
        model.grad_map = {x: dx for x, dx in model.grad_map.items() if str(dx) not in shared}
    if dynamic_memory_management and trains:
        keep.update(str(loss) for each in losses.values() for loss in each)
        _blob_reuse.free_blobs(model.Proto(), set(intermediates) - keep)


def _written(operators: Iterable[OperatorDef]) -> list[str]:
    return [name for operator in operators for name in uses(operator).writes]


def written_by(operators: Sequence[OperatorDef], is_wanted: Callable[[str], bool]) -> list[str]:
    """The blobs that operators of some types write, in inner nets too."""
    visible = set(_written(operators))
    chosen = (op for op in all_operators(operators) if not op.domain and is_wanted(op.type))
    return [name for name in dict.fromkeys(_written(chosen)) if name in visible]


def _names_in(gradients: Iterable[Any]) -> list[str]:
    """The blobs of dense and sparse gradients."""
    parts = [(g.indices, g.values) if isinstance(g, GradientSlice) else (g,) for g in gradients]
    return [str(blob) for each in parts for blob in each]


def _on_each(replicas: Replicas, build: Builder | None, model: ModelHelper) -> None:
    for device in replicas.owners:
        with replicas.scope(device):
            if build:
                build(model)


def _add_gradients(model: ModelHelper, replicas: Replicas, losses: dict[int, list[Any]]) -> None:
    seeds = {}
    for device, own in losses.items():
        if own is None or not all(isinstance(loss, BlobReference) for loss in own):
            raise NetError(f"forward_pass_builder_fun must return a list of losses, not {own!r}")
        for loss in own:
            where = replicas.option(device)
            seeds[loss] = model.net.ConstantFill(
                loss, loss + "_grad", value=1.0, device_option=where
            )
    model.AddGradientOperators(seeds)


def _reduce_gradients(model: ModelHelper, replicas: Replicas, world: BlobReference | None) -> None:
    """In the order in which the backward pass finishes them, so that sending can begin early."""
    net, gradient_of = model.net, model.param_to_grad
    finished = {name: index for index, name in enumerate(_written(net.Proto().op))}
    groups = sorted(
        replicas.groups(gradient_of).values(),
        key=lambda params: finished.get(_names_in([gradient_of[params[0]]])[-1], 0),
    )
    # Two parameters can have one gradient blob, as when they are added to each other.
    summed = set()
    for params in groups:
        gradients = [gradient_of[param] for param in params]
        is_sparse = {isinstance(each, GradientSlice) for each in gradients}
        is_replicated = replicas.device_of(params[0]) is not None
        if len(is_sparse) > 1 or (is_replicated and len(params) != len(replicas.devices)):
            raise NetError(
                f"the devices do not all have the same kind of gradient of {params[0]!r}"
            )
        owned = params[: len(replicas.owners)]
        if is_sparse.pop():
            _join_slices(model, replicas, gradients, owned, world)
        elif (copies := _names_in(gradients))[0] not in summed:
            summed.add(copies[0])
            replicas.add_up(net, copies, world)
            replicas.broadcast(net, copies[: len(owned)], None)


def _join_slices(
    model: ModelHelper,
    replicas: Replicas,
    slices: Sequence[GradientSlice],
    params: Sequence[str],
    world: BlobReference | None,
) -> None:
    """Under new names, since the indices are often an input of the net."""
    parts = []
    for part in "indices", "values":
        parts.append([f"{param}_grad_all_{part}" for param in params])
        replicas.join(model.net, [str(getattr(each, part)) for each in slices], parts[-1], world)
    for param, *names in zip(params, *parts, strict=True):
        whole = GradientSlice(*(BlobReference(name, model.net) for name in names))
        model.param_to_grad[param] = model.grad_map[param] = whole
        if info := model.get_param_info(param):
            info.grad = whole


def _use_masters_parameters(model: ModelHelper, replicas: Replicas) -> None:
    groups = replicas.groups(model.params).values()
    names = {other: first for first, *others in groups for other in others}
    init = model.InitProto().op
    for index in reversed(range(len(init))):
        if (written := uses(init[index]).writes) and all(name in names for name in written):
            del init[index]
    for operator in *init, *model.Proto().op:
        rename_in_operator(operator, names)
    for net in model.Proto(), model.InitProto():
        net.external_input[:] = [name for name in net.external_input if name not in names]
    for params in model.params, model.weights, model.biases:
        params[:] = [param for param in params if param not in names]
    model.param_to_grad = {p: g for p, g in model.param_to_grad.items() if p not in names}


def _note_state(model: ModelHelper, replicas: Replicas, first_update: int) -> None:
    """The parameters, the counters of steps, and the initialised tensors that updates change."""
    replicas.note_places(model.param_init_net)
    init, step = model.InitProto().op, model.Proto().op
    # Operators named Create... make handles, such as mutexes.
    tensors = set(_written(init)) - set(written_by(init, lambda kind: kind.startswith("Create")))
    updated = [name for name in _written(step[first_update:]) if name in tensors]
    counters = written_by(step, lambda kind: kind in ("Iter", "AtomicIter"))
    replicas.state = replicas.groups([*model.GetAllParams(""), *updated, *counters])
    by_device = {
        name: dict(zip(replicas.devices, map(BlobReference, copies), strict=False))
        for name, copies in replicas.groups(model.GetAllParams("")).items()
    }
    vars(model)["_device_grouped_blobs"] = by_device
