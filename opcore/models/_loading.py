"""`load`: from files or objects to a workspace of weights, and a `Model` on it."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from opcore._errors import NetError, OpcoreWarning, UnknownOperatorError, did_you_mean
from opcore._misuse import explaining_depth
from opcore.graph._uses import all_operators
from opcore.models._contents import ModelContents
from opcore.models._files import find_parts
from opcore.models._model import Model
from opcore.models._moving import moved, store_weights
from opcore.models._reading import Source
from opcore.proto import NetDef
from opcore.registry._registry import Registry
from opcore.runtime._workspace import Workspace
from opcore.runtime.blobs._blob import describe
from opcore.storage._checkpoints import load_blobs
from opcore.storage._database import Database
from opcore.storage._predictors import KEYS, read_predictor

_DEFAULT_DOMAIN = "the default domain"


def load(
    net: Source,
    init: Source | None = None,
    *,
    device: str | None = None,
    timeout: float | None = None,
    allow_write: Iterable[str | os.PathLike[str]] | None = (),
    **options: Any,
) -> Model:
    """Load a model in any format that a library provides, or a folder that holds one.

    `init` gives its weights, or others in the place of those in its file.
    `device`, such as "cpu" or "cuda:1", moves the model there. `timeout` bounds the init net and
    each call. Operators may write files only in the folders of `allow_write`; None allows any.
    `concurrency`, `max_batch`, `max_wait` and `max_queue` say how it serves many callers. With
    `precision="bfloat16"`, products and convolutions use that where the processor has it. The
    other keywords are `optimize` and those of `Workspace.create_net`.
    """
    workspace = Workspace(allow_write=allow_write)
    with explaining_depth():
        definition, named, contents = load_weights(net, init, workspace, device, timeout)
        try:
            return Model(definition, workspace, options, named, timeout, contents)
        except UnknownOperatorError as error:
            error.hint += _all_lacking(definition, workspace.registry, error.hint)
            raise


def load_weights(
    net: Source,
    init: Source | None,
    workspace: Workspace,
    device: str | None,
    timeout: float | None,
) -> tuple[NetDef, Sequence[str], ModelContents]:
    """Fill the workspace. Returns the net, the inputs that a predictor file names, and the rest."""
    first, second = find_parts(net, init, workspace)
    named: Sequence[str] = ()
    if isinstance(first, Database):
        first, named, inits = read_predictor(first)
        for each in inits:
            workspace.run(moved(each, device), timeout=timeout)
        for name in (*named, KEYS.META_NET_DEF, KEYS.PREDICTOR_DBREADER):
            workspace.remove_blob(name)
    contents = ModelContents(first) if isinstance(first, NetDef) else first
    if (definition := contents.net) is None:
        hint = "Give the net too, as in opcore.load(net, weights)."
        raise NetError("there are only weights to load, and no net", hint=hint)
    definition = moved(definition, device)
    store_weights(contents.weights, workspace, definition)
    if isinstance(second, NetDef):
        workspace.run(moved(second, device), timeout=timeout)
    elif second is not None:
        weights = load_blobs(second) if isinstance(second, Database) else second.weights
        store_weights(_replacements(weights, contents), workspace, definition)
    return definition, named, contents


def _replacements(weights: Mapping[str, Any], contents: ModelContents) -> Mapping[str, Any]:
    """A model that has weights of its own would pass over a misspelt name in silence."""
    if contents.inputs is None:
        return weights
    known = {**contents.inputs, **contents.weights}
    if unknown := [name for name in weights if name not in known]:
        more = f" or {len(unknown) - 1} more of those given" * (len(unknown) > 1)
        message, hint = f"the model has no weight {unknown[0]!r}{more}", ""
        if len(unknown) == len(weights):
            hint = did_you_mean(unknown[0], known) or "`opcore inspect` lists its weights."
            raise NetError(message, hint=hint)
        warnings.warn(f"{message}; only the others are used", OpcoreWarning, stacklevel=3)
    for name in weights.keys() & contents.weights.keys():
        wanted, given = describe(contents.weights[name]), describe(weights[name])
        if wanted != given and name not in contents.inputs:
            raise NetError(f"the weight {name!r} must be {wanted}, not {given}")
    return {name: value for name, value in weights.items() if name in known}


def _all_lacking(net: NetDef, registry: Registry, after: str) -> str:
    """Creating a net stops at the first operator that is lacking, but its owner needs them all."""
    import textwrap  # Only errors need it, and start-up time counts.

    by_set: dict[str, list[str]] = {}
    for domain, version, name in sorted(
        {(op.domain, op.op_version, op.type) for op in all_operators(net.op)}
    ):
        if not registry.kernel_providers(name, domain, version):
            title = (domain or _DEFAULT_DOMAIN) + f" version {version}" * bool(version)
            by_set.setdefault(title, []).append(name)
    count = sum(map(len, by_set.values()))
    if not count or (count == 1 and _DEFAULT_DOMAIN in by_set):
        return ""
    # In short lines, since an error shows a very long one without its middle.
    lines = [
        "\n  " + textwrap.fill(f"{title}: {', '.join(names)}", 100, subsequent_indent="    ")
        for title, names in by_set.items()
    ]
    return "\n" * bool(after) + f"No library provides these operators of the model:{''.join(lines)}"
