"""Kernels, gradients and hooks that a running program adds, replaces and removes.

Each call of `add` makes a library. Replacing or removing something takes it out of its library's
manifest, and leaves the object itself to the nets that use it.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType, SimpleNamespace
from typing import Any

from opcore._errors import OpcoreError, ProviderConflictError, did_you_mean
from opcore.registry._contents import Contents, collect
from opcore.registry._gradient import Gradient
from opcore.registry._kernel import Kernel
from opcore.registry._library import Library
from opcore.registry._loader import Loader
from opcore.registry._manifest import Manifest, Offer, qualified


def add(loader: Loader, declared: Sequence[Any], name: str) -> None:
    for each in declared:
        if isinstance(each, FunctionType | type) and not hasattr(each, "opcore_impl"):
            marks = "@opcore.op, @opcore.gradient or @opcore.hookimpl"
            raise TypeError(f"{each.__name__!r} cannot be added: it lacks {marks}")
    members = {getattr(each, "__name__", str(i)): each for i, each in enumerate(declared)}
    namespace = SimpleNamespace(__name__=name, **members)
    labels = _labels(namespace)
    for earlier in _added(loader):
        if earlier.manifest is None and labels & _labels(earlier.source.namespace):
            _forget(loader, earlier)
    try:
        contents = collect(namespace)
    except Exception:
        # Like any library's fault, this goes to the error handler when operators are next used.
        loader.register(namespace)
        return
    for offer in contents.manifest.offers:
        _refuse_rivals(loader, offer, contents, name)
    replaced = [each for each in _added(loader) if each.name == name and each.manifest]
    library = loader.find(namespace)
    assert library is not None
    if library.state == "pending":
        library.contents = contents
    loader.set_manifest(library, contents.manifest)
    library.state = "loaded" if library.contents else library.state
    for earlier in replaced:
        _withdraw(loader, earlier, lambda offer: offer.key in contents.things)


def remove(loader: Loader, things: Sequence[Any], domain: str) -> None:
    """Nothing is removed unless all of the things are found."""
    libraries = _added(loader)
    found = []
    for thing in things:
        places = [(each, set(_offers_of(thing, domain, each))) for each in libraries]
        places = [(each, offers) for each, offers in places if offers or _broke(thing, each)]
        if not places:
            raise _not_added(thing, domain, libraries)
        found += places
    for library, offers in found:
        _withdraw(loader, library, offers.__contains__)


def _forget(loader: Loader, library: Library) -> None:
    """Leave a library out of all answers, listings and messages from now on."""
    library.state = "removed"
    loader.set_manifest(library, Manifest([]))


def _added(loader: Loader) -> list[Library]:
    return [each for each in loader.libraries() if each.is_added and each.state != "removed"]


def _labels(namespace: SimpleNamespace) -> set[str]:
    """The names of its operators and functions, by which a mended declaration is recognised."""
    labels = set()
    for value in vars(namespace).values():
        items = list(value.values()) if isinstance(value, dict) else value
        for item in items if isinstance(items, list | tuple) else [value]:
            labels |= {getattr(item, "name", ""), getattr(item, "__name__", "")}
            labels.add(getattr(getattr(item, "function", None), "__name__", ""))
    return labels - {"", "<lambda>"}


def _broke(thing: Any, library: Library) -> bool:
    """Whether it was in a call of `add` that could not be collected."""
    labels = {thing} if isinstance(thing, str) else _labels(SimpleNamespace(thing=thing))
    return library.manifest is None and bool(labels & _labels(library.source.namespace))


def _refuse_rivals(loader: Loader, offer: Offer, contents: Contents, name: str) -> None:
    for library, other in loader.providers(offer.kind, offer.name, offer.domain):
        if _slot(other) != _slot(offer) or (library.is_added and library.name == name):
            continue
        # Only a module that has been imported can hold the very same object.
        if library.source.module in sys.modules:
            loader.load(library)
        if library.contents and library.contents.things[other.key] is contents.things[offer.key]:
            continue
        if library.state in ("pending", "loaded"):
            can_override = offer.kind in ("operator", "gradient") and not offer.overrides
            raise ProviderConflictError(
                f"{offer} cannot be added, since {library} provides it already",
                hint="Give it another name" + ", or declare overrides=True" * can_override + ".",
            )


def _slot(offer: Offer) -> tuple[object, ...]:
    """Equal for two offers of one name between which the registry could not choose."""
    return offer.version, offer.device.lower(), offer.engine, offer.overrides


def _offers_of(thing: Any, domain: str, library: Library) -> Iterator[Offer]:
    """The offers of a library that an argument of `remove` stands for."""
    offers = library.manifest.offers if library.manifest else []
    for offer in offers:
        if isinstance(thing, str):
            is_declared = offer.kind in ("operator", "gradient")
            is_meant = is_declared and (offer.domain, offer.name) == (domain, thing)
        elif isinstance(thing, Kernel):
            is_meant = any(
                offer.key == ("operator", each.domain, each.name, each.version, device, each.engine)
                for each in thing.stack
                for device in each.devices
            )
        elif isinstance(thing, Gradient):
            is_meant = offer.key[:3] == ("gradient", thing.domain, thing.name)
        else:
            from opcore.registry._hooks import KINDS

            members = vars(library.source.namespace).items()
            is_meant = any(each is thing and KINDS.get(n) == offer.kind for n, each in members)
        if is_meant:
            yield offer


def _withdraw(loader: Loader, library: Library, is_unwanted: Callable[[Offer], bool]) -> None:
    offers = library.manifest.offers if library.manifest else []
    kept = [offer for offer in offers if not is_unwanted(offer)]
    if library.contents:
        # A rule that was declared in `@op` goes with its kernel, whose maths it describes.
        things = library.contents.things
        before, after = (
            {things[offer.key].gradient_rule for offer in each if offer.kind == "operator"}
            for each in (offers, kept)
        )
        kept = [o for o in kept if o.kind != "gradient" or things[o.key] not in before - after]
    if kept:
        loader.set_manifest(library, Manifest([offer._asdict() for offer in kept]))
    else:
        _forget(loader, library)


def _not_added(thing: Any, domain: str, libraries: list[Library]) -> OpcoreError:
    name = thing if isinstance(thing, str) else getattr(thing, "name", None)
    name = str(name or getattr(thing, "__name__", type(thing).__name__))[:200]
    added = {o.name for each in libraries if each.manifest for o in each.manifest.offers}
    hint = did_you_mean(name, added - {name})
    return OpcoreError(
        f"{qualified(name, getattr(thing, 'domain', domain))} cannot be removed: it was not added",
        hint=hint or "OPCORE_DISABLE_LIBRARIES turns an installed library off.",
    )
