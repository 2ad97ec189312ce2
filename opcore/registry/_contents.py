"""Collecting and validating what a loaded library holds, before any of it is registered."""

import re
import sys
from collections.abc import Iterable, Iterator
from types import FunctionType
from typing import Any, NamedTuple

from opcore.registry._format import ModelFormat
from opcore.registry._gradient import Gradient
from opcore.registry._kernel import Kernel
from opcore.registry._manifest import Key, Manifest, Offer
from opcore.registry._pass import STAGES, Pass

API_VERSION = 1


class Contents(NamedTuple):
    manifest: Manifest
    things: dict[Key, Any]


def check_api(wanted: object) -> None:
    if wanted != API_VERSION:
        raise ImportError(f"it needs plugin API version {wanted!r}; this opcore has {API_VERSION}")


def collect(namespace: object, extra: Iterable[Any] = ()) -> Contents:
    api = getattr(namespace, "OPCORE_API", API_VERSION)
    check_api(api)
    found = [
        pair
        for each in _declarations([*vars(namespace).values(), *extra])
        for pair in _offers(each)
    ]
    for (kind, name), thing in _hooked(namespace).items():
        found.append((_hooked_offer(kind, name, thing), thing))
    things: dict[Key, Any] = {}
    for offer, thing in found:
        if things.setdefault(offer.key, thing) is not thing:
            advice = "; one rule serves all kernels and versions" * (offer.kind == "gradient")
            raise ValueError(f"it declares {offer} twice{advice}")
    requires = dict(getattr(namespace, "OPCORE_REQUIRES", {}))
    return Contents(Manifest([offer._asdict() for offer, _ in found], api, requires), things)


def _hooked(namespace: object) -> dict[tuple[str, str], Any]:
    """Nothing can be marked as a hook until pluggy is imported, which most programs are spared."""
    if "pluggy" not in sys.modules and not any(n.startswith("opcore_") for n in dir(namespace)):
        return {}
    from opcore.registry._hooks import call_hooks

    return call_hooks(namespace)


def _hooked_offer(kind: str, name: str, thing: Any) -> Offer:
    if kind == "device":
        return Offer(kind, name, device_type=int(thing.device_type))
    if kind == "pass":
        if not isinstance(thing, Pass):
            raise TypeError(f"the pass {name!r} must be an opcore.Pass, not {thing!r}")
        if thing.stage not in STAGES:
            raise ValueError(f"the stage of the pass {name!r} must be one of {STAGES}")
        if isinstance(thing.operators, str):
            raise TypeError(f"the operators of the pass {name!r} must be a sequence of names")
        return Offer(kind, name, stage=thing.stage, operators=" ".join(sorted(thing.operators)))
    return _format_offer(name, thing) if kind == "model format" else Offer(kind, name)


def _format_offer(name: str, thing: Any) -> Offer:
    if not isinstance(thing, ModelFormat):
        raise TypeError(f"the model format {name!r} must be an opcore.ModelFormat, not {thing!r}")
    if not isinstance(thing.magic, bytes) or isinstance(thing.classes, str):
        raise TypeError(f"the model format {name!r} needs bytes as magic, and a list of classes")
    re.compile(thing.magic)  # A wrong pattern would otherwise fail the loading of every model.
    return Offer(
        "model format",
        name,
        magic=thing.magic.decode("latin-1"),
        classes=" ".join(thing.classes),
        weights_only=bool(thing.weights_only),
    )


def _declarations(values: list[Any]) -> Iterable[Kernel[..., Any] | Gradient]:
    """Each kernel and gradient once, be it a global or an item of a global list, tuple or dict."""
    found: dict[Kernel[..., Any] | Gradient, None] = {}
    for value in values:
        items = value.values() if type(value) is dict else value
        for item in items if type(value) in (list, tuple, dict) else [value]:
            if type(item) in (Kernel, Gradient):
                found |= dict.fromkeys(item.stack if type(item) is Kernel else [item])
    for value in values:
        hidden = vars(value).get("__wrapped__") if type(value) is FunctionType else None
        if type(hidden) is Kernel and hidden not in found:
            raise TypeError(f"operator {hidden.name!r}: put @opcore.op above its other decorators")
    return found


def _offers(declared: Kernel[..., Any] | Gradient) -> Iterator[tuple[Offer, Any]]:
    if isinstance(declared, Gradient):
        name, domain = declared.name, declared.domain
        yield Offer("gradient", name, overrides=declared.overrides, domain=domain), declared
        return
    for device in declared.devices:
        offer = Offer(
            "operator",
            declared.name,
            device,
            declared.engine,
            declared.arrays,
            declared.overrides,
            signature=str(declared.signature),
            doc=declared.help,
            domain=declared.domain,
            version=declared.version,
        )
        yield offer, declared
    if declared.gradient_rule is not None:
        yield from _offers(declared.gradient_rule)
