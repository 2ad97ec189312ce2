"""What the registry knows, as plain data for listings and reference pages."""

from collections.abc import Iterator
from typing import Any

from opcore.registry._library import Library, Provider
from opcore.registry._manifest import Offer
from opcore.registry._registry import Registry


def describe_library(library: Library) -> dict[str, Any]:
    offers = library.manifest.offers if library.manifest else ()
    distribution, version = library.name_and_version
    return {
        "name": library.name,
        "source": str(library.source),
        "distribution": distribution,
        "version": version,
        "state": library.state,
        "reason": " ".join(library.trouble.split()),
        "has_manifest": bool(library.manifest_file and library.manifest_file.exists()),
        "operators": len({offer.name for offer in offers if offer.kind == "operator"}),
        "provides": [
            {"kind": offer.kind, "name": offer.name}
            for offer in offers
            if offer.kind not in ("operator", "gradient")
        ],
    }


def describe_operators(registry: Registry) -> list[dict[str, Any]]:
    """By name, from what is known without loading a library."""
    with_gradient = {offer.name for _, offer in _enabled(registry, "gradient")}
    by_name: dict[str, list[Provider]] = {}
    for provider in sorted(_enabled(registry, "operator"), key=lambda each: _rank(each.offer)):
        by_name.setdefault(provider.offer.name, []).append(provider)
    return [
        {
            "name": name,
            "devices": sorted({offer.device for _, offer in providers}),
            "engines": sorted({offer.engine for _, offer in providers} - {""}),
            "gradient": name in with_gradient,
            "libraries": list(dict.fromkeys(library.name for library, _ in providers)),
            "summary": providers[0].offer.doc.partition("\n")[0],
            "signature": name + providers[0].offer.signature,
            "help": providers[0].offer.doc,
        }
        for name, providers in by_name.items()
    ]


def conflicts(registry: Registry) -> list[str]:
    rivals: dict[object, list[Provider]] = {}
    for library in registry.libraries():
        is_usable = library.manifest and library.state in ("pending", "loaded")
        for offer in library.manifest.offers if library.manifest and is_usable else ():
            rivals.setdefault(offer.key, []).append(Provider(library, offer))
    contested = [[p for p in group if p.offer.overrides] or group for group in rivals.values()]
    return [
        f"{group[0].offer.kind} {group[0].offer.name!r} is provided by "
        + " and by ".join(str(provider.library) for provider in group)
        for group in contested
        if len(group) > 1
    ]


def _enabled(registry: Registry, kind: str) -> Iterator[Provider]:
    return (p for p in registry.known_providers(kind) if p.library.state != "disabled")


def _rank(offer: Offer) -> tuple[object, ...]:
    """The kernel that a plain net would get speaks for its operator."""
    return offer.name, bool(offer.engine), offer.device != "cpu", not offer.overrides
