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
        "reason": " ".join(library.trouble.removesuffix(library.whereabouts).split()),
        "file": str(library.source.found_file() or ""),
        "has_manifest": library.has_manifest_file,
        "operators": len({(o.domain, o.name) for o in offers if o.kind == "operator"}),
        "provides": [
            {"kind": offer.kind, "name": offer.name}
            | ({"stage": offer.stage, "operators": offer.operators.split()} if offer.stage else {})
            for offer in offers
            if offer.kind not in ("operator", "gradient")
        ],
    }


def describe_operators(registry: Registry) -> list[dict[str, Any]]:
    """By domain and name, from what is known without loading a library."""
    with_gradient = {(offer.domain, offer.name) for _, offer in _enabled(registry, "gradient")}
    groups: dict[tuple[str, str], list[Provider]] = {}
    for provider in sorted(_enabled(registry, "operator"), key=lambda each: _rank(each.offer)):
        groups.setdefault((provider.offer.domain, provider.offer.name), []).append(provider)
    described = []
    for (domain, name), providers in groups.items():
        versions = sorted({offer.version for _, offer in providers} - {0})
        described.append(
            {
                "name": name,
                **({"domain": domain, "versions": versions} if domain or versions else {}),
                "devices": sorted({offer.device for _, offer in providers}),
                "engines": sorted({offer.engine for _, offer in providers} - {""}),
                "gradient": (domain, name) in with_gradient,
                "libraries": list(dict.fromkeys(library.name for library, _ in providers)),
                "summary": providers[0].offer.doc.partition("\n")[0],
                "signature": name + providers[0].offer.signature,
                "help": providers[0].offer.doc,
            }
        )
    return described


def conflicts(registry: Registry) -> list[str]:
    rivals: dict[object, list[Provider]] = {}
    for library in registry.libraries():
        if library.manifest and library.state in ("pending", "loaded"):
            for offer in library.manifest.offers:
                rivals.setdefault(offer.key, []).append(Provider(library, offer))
    contested = [[p for p in group if p.offer.overrides] or group for group in rivals.values()]
    return [
        f"{group[0].offer} is provided by {' and by '.join(str(p.library) for p in group)}"
        for group in contested
        if len(group) > 1
    ]


def _enabled(registry: Registry, kind: str) -> Iterator[Provider]:
    return (p for p in registry.known_providers(kind) if p.library.state != "disabled")


def _rank(offer: Offer) -> tuple[object, ...]:
    """The kernel that a plain net would get speaks for its operator."""
    is_special = bool(offer.engine), offer.device != "cpu"
    return offer.domain, offer.name, is_special, -offer.version, not offer.overrides
