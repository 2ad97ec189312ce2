"""The registry: from a name to the kernel, gradient or other thing that a library provides."""

import contextlib
import os
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from opcore._errors import (
    LibraryLoadError,
    NetError,
    OpcoreError,
    OpcoreWarning,
    ProviderConflictError,
    UnknownOperatorError,
    did_you_mean,
)
from opcore._misuse import explains_misuse
from opcore.registry import _discovery, _selection
from opcore.registry._gradient import Gradient
from opcore.registry._kernel import Kernel
from opcore.registry._library import Library
from opcore.registry._library import Provider as Provider
from opcore.registry._loader import ErrorHandler, Loader
from opcore.registry._manifest import Offer, qualified
from opcore.registry._sources import LibrarySource, as_request


def _warn(error: LibraryLoadError) -> None:
    warnings.warn(str(error), OpcoreWarning, stacklevel=2)


def _raise(error: LibraryLoadError) -> None:
    raise error


_HANDLERS: dict[str, ErrorHandler] = {"warn": _warn, "raise": _raise, "ignore": lambda _: None}


class Registry:
    """Knows the operator libraries, and imports each when something of it is first needed.

    With `discover=False` it starts empty, instead of with the installed libraries.
    """

    def __init__(self, *, discover: bool = True) -> None:
        self.loader = Loader(discover, self._report, self.warn_once)
        """Internal: the known libraries, and the loading of them."""
        self._discovers = discover
        self._has_checked_selection = not discover
        self._handler: ErrorHandler | None = None
        self._warned: dict[str, object] = {}
        # Engines to try after an operator's own, by device type and operator type ("" for all).
        self._preferred: dict[tuple[int, str], Sequence[str]] = {(1, ""): ["CUDNN"]}
        self.backends_in_use: list[Any] = []
        """Internal: the backends that may have made values. While it is empty, nothing travels."""

    def register(self, source: LibrarySource) -> None:
        """Remember a module, file, package folder, entry point or native library."""
        self.loader.register(as_request(source))

    def add(self, *declared: Any, name: str = "added") -> None:
        """Register kernels, gradients and hook functions that exist already, as one library.

        They replace what an earlier call with this `name` added under the same keys, in the nets
        created from now on. If another library provides one of them, and it does not declare
        `overrides=True`, this raises `ProviderConflictError` and adds none of them.
        """
        from opcore.registry import _additions  # Most programs never add, and start-up counts.

        _additions.add(self.loader, declared, name)

    def remove(self, *added: Any, domain: str = "") -> None:
        """Take back kernels, gradients and hook functions that `add` registered.

        A string stands for all that was added for that operator of `domain`. Nets that exist keep
        their kernels. If one was never added, this raises `OpcoreError` and removes none of them.
        """
        from opcore.registry import _additions

        _additions.remove(self.loader, added, domain)

    def load(self, source: LibrarySource) -> None:
        """Import a library now. Raises `LibraryLoadError` itself, without the error handler."""
        library = self.loader.find(as_request(source))
        if library is not None:
            if library.state == "failed":
                # These are how a faulty declaration is refused, after its module was imported.
                if isinstance(library.cause, TypeError | ValueError):
                    library.source.forget_import()
                library = self.loader.reset(library)
            self.loader.load(library, report=False)
            if library.state not in ("loaded", "pending"):
                raise library.error()
            for other in self.libraries():
                # It failed for want of the file or module that has now been found.
                was_missing = other.state == "failed" and not (other.source.file or other.is_added)
                if was_missing and other.name in library.other_names:
                    other.state = "removed"

    def refresh(self) -> None:
        """Look for newly installed libraries, and load those that have no manifest."""
        self.loader.rescan()
        self._check_selection()

    def set_error_handler(self, handler: ErrorHandler | str | None) -> ErrorHandler | None:
        """Set what a load error is given to, and return the previous handler."""
        if isinstance(handler, str):
            handler = _named_handler(handler)
        if handler is not None and not callable(handler):
            raise TypeError(f"an error handler must be callable, and {handler!r} is not")
        previous, self._handler = self._handler, handler
        return previous

    def imported_libraries(self) -> set[str]:
        """The module name, or else the path, of each loaded library that is not the core's own."""
        self.complete_index()
        loaded = [each for each in self.loader.libraries() if each.state == "loaded"]
        names = {str(library.source) or library.name for library in loaded}
        return {name for name in names if not name.startswith("opcore.models.")}

    @explains_misuse
    def is_operator(self, name: str, engine: str | None = None, *, domain: str = "") -> bool:
        """Whether an enabled library lists it. This imports no library that has a manifest."""
        for library, offer in self.providers("operator", name, domain):
            wanted = engine is None or engine in (offer.engine, offer.engine or "DEFAULT")
            if wanted and library.state != "disabled":
                return True
        return False

    @explains_misuse
    def names(self, kind: str = "operator", *, domain: str = "") -> list[str]:
        """The sorted names of the operators, or of another kind of thing such as "gradient"."""
        self.complete_index()
        manifests = [each.manifest for each in self.libraries() if each.state != "disabled"]
        return sorted({name for each in manifests if each for name in each.names(kind, domain)})

    @explains_misuse
    def kernel(
        self,
        name: str,
        device: str = "cpu",
        engine: str = "",
        *,
        domain: str = "",
        version: int = 0,
    ) -> Kernel[..., Any]:
        """The kernel for this device and engine, loading its library. Version 0 is the newest."""
        everywhere = self.kernel_providers(name, domain, version)
        device = device.lower()
        here = [
            p for p in everywhere if (p.offer.device.lower(), p.offer.engine) == (device, engine)
        ]
        if not here:
            raise self.missing_operator(name, device, domain, version)
        kernel: Kernel[..., Any] = self._load_one(here)
        return kernel

    def gradient(self, name: str, *, domain: str = "") -> Gradient | None:
        """The gradient rule of an operator, or None if it has none."""
        providers = self.providers("gradient", name, domain)
        return self._load_one(providers) if providers else None

    def get(self, kind: str, name: str) -> Any:
        """What a hook provides under a name, such as the "device" called "cuda"."""
        if providers := self.providers(kind, name):
            return self._load_one(providers)
        known = self.names(kind)
        for other in known if kind == "device" else ():
            if other.lower() == name.lower():
                return self.get(kind, other)
        choices = f"Those provided: {', '.join(map(repr, known))}." if known else ""
        hint = (did_you_mean(name, known) or choices) + self.silent_libraries()
        raise NetError(f"no library provides the {kind} {name!r}", hint=hint.strip())

    @explains_misuse
    def prefer_engines(self, device_type: int, engines: Sequence[str], operator: str = "") -> None:
        """Set the engines to try on a device, for one operator type or for all."""
        self._preferred[device_type, operator] = list(engines)

    @contextlib.contextmanager
    def as_default(self) -> Iterator["Registry"]:
        """Make this the registry behind the module-level calls, in all threads, for a while."""
        global _default
        previous, _default = _default, self
        try:
            yield self
        finally:
            _default = previous

    def providers(self, kind: str, name: str, domain: str = "") -> list[Provider]:
        """Internal: the libraries that list a thing. Only those without a manifest are loaded."""
        providers = list(self.loader.providers(kind, name, domain))
        self._check_selection()
        return providers

    def kernel_providers(self, name: str, domain: str = "", version: int = 0) -> list[Provider]:
        """Internal: the providers, on any device, of what an operator means in a version.

        That is the newest version up to the one asked for; 0 asks for the newest of all. An
        override that names no version stands for them all, and a domain's kernel "*" for any
        operator that has no other.
        """
        providers = self.providers("operator", name, domain)
        if domain and not providers:
            providers = self.providers("operator", "*", domain)
        reached = [p for p in providers if not version or p.offer.version <= version]
        # A disabled library must not hide the older version of one that is enabled.
        enabled = [p for p in reached if p.library.state != "disabled"]
        newest = max((p.offer.version for p in enabled or reached), default=0)
        return [
            p
            for p in reached
            if p.offer.version == newest or (p.offer.overrides and not p.offer.version)
        ]

    def known_providers(self, kind: str) -> list[Provider]:
        """Internal: all providers of one kind that are known without loading anything."""
        return list(self.loader.known_providers(kind))

    def libraries(self) -> list[Library]:
        """Internal: every known library. This imports none."""
        return [each for each in self.loader.libraries() if each.state != "removed"]

    def complete_index(self) -> None:
        """Internal: load the libraries that have no manifest, to learn what they provide."""
        self.loader.complete_index()
        self._check_selection()

    def preferred_engines(self, device_type: int, operator: str) -> list[str]:
        """Internal: the engines to try after an operator's own."""
        preferred = self._preferred
        return [*preferred.get((device_type, operator), ()), *preferred.get((device_type, ""), ())]

    def replace_engine_preferences(
        self, preferences: Mapping[tuple[int, str], Sequence[str]], per_operator: bool
    ) -> None:
        """Internal: replace all the preferences of single operators, or all the general ones."""
        kept = {key: v for key, v in self._preferred.items() if bool(key[1]) != per_operator}
        self._preferred = kept | dict(preferences)

    def _check_selection(self) -> None:
        """Done at the first use of operators, by when a program has registered its libraries."""
        if not self._has_checked_selection:
            self._has_checked_selection = True
            if _selection.is_selecting():
                names = {name for library in self.libraries() for name in library.names}
                for message in _selection.unmatched(names):
                    self.warn_once(message)

    def _report(self, error: LibraryLoadError) -> None:
        handler = self._handler or _named_handler(os.environ.get("OPCORE_ON_LOAD_ERROR") or "warn")
        handler(error)

    def warn_once(self, message: str) -> None:
        """Internal: give a warning, unless this registry has given it before."""
        mine = object()
        if self._warned.setdefault(message, mine) is mine:
            warnings.warn(message, OpcoreWarning, stacklevel=2)

    def _load_one(self, providers: Sequence[Provider]) -> Any:
        """Choose among the providers of one key, and load the chosen."""
        usable = [p for p in providers if p.library.state not in ("disabled", "unavailable")]
        # An override wins, and one for this very version wins over one for all versions.
        best = max(((p.offer.overrides, p.offer.version) for p in usable), default=None)
        chosen = [p for p in usable if (p.offer.overrides, p.offer.version) == best]
        if len(chosen) > 1:
            chosen = self._true_rivals(chosen)
        library, offer = (chosen or providers)[0]
        wanted = str(offer).removeprefix("operator ")
        if len(chosen) > 1:
            raise ProviderConflictError(
                f"{wanted} is provided by {' and by '.join(str(p.library) for p in chosen)}",
                hint="Let one of them declare overrides=True, or list one in "
                "OPCORE_DISABLE_LIBRARIES.",
            )
        self._load_for(library, offer)
        if library.contents is not None:
            return library.contents.things[offer.key]
        if library.state == "failed":
            raise library.error(wanted)
        trouble = library.reason or "is still being imported"
        kind = UnknownOperatorError if offer.kind == "operator" else NetError
        message, _, hint = f"{wanted} comes from {library}, which {trouble}".partition(". ")
        raise kind(message, hint=hint)

    def _load_for(self, library: Library, offer: Offer) -> None:
        """A module that makes tensors as it is imported must not see the caller's modes either."""
        load = self.loader.load
        makers = self.providers("array type", offer.arrays) if library.state == "pending" else ()
        if any(each.library is not library for each in makers):
            isolate = getattr(self.get("array type", offer.arrays), "isolate", None)
            load = isolate(load) if isolate else load
        load(library)

    def _true_rivals(self, providers: Sequence[Provider]) -> list[Provider]:
        """Leave out libraries that fail, that only import another's kernel, or were added anew."""
        # While `add` replaces a kernel, another thread sees both the old and the new.
        newest = {p.library.name if p.library.is_added else p.library: p for p in providers}
        rivals: dict[int, Provider] = {}
        for provider in newest.values():
            library = provider.library
            self.loader.load(library)
            if library.contents is not None:
                rivals.setdefault(id(library.contents.things[provider.offer.key]), provider)
        return list(rivals.values()) or [providers[0]]

    def missing_operator(
        self, name: str, device: str = "cpu", domain: str = "", version: int = 0
    ) -> OpcoreError:
        """Internal: the error for an operator that has no kernel under this key."""
        subject = f"operator {qualified(name, domain)}"
        if offers := [p.offer for p in self.kernel_providers(name, domain, version)]:
            places = {o.device + (f" (engine {o.engine})" if o.engine else "") for o in offers}
            engine = " with this engine" if any(o.device.lower() == device for o in offers) else ""
            newest = max(offers, key=lambda offer: offer.version)
            return UnknownOperatorError(
                f"{newest} has no kernel for {device}{engine}",
                hint=f"It exists on {', '.join(sorted(places))}.",
            )
        if versions := [p.offer.version for p in self.providers("operator", name, domain)]:
            hint = f"Its first version is {min(versions)}."
            return UnknownOperatorError(f"{subject} has no version {version}", hint=hint)
        for library in self.loader.libraries():
            # Only loading a library shows that its manifest has fallen behind its code.
            if library.state == "pending" and library.may_have_gained(name):
                self.loader.load(library)
        in_script = list(getattr(sys.modules.get("__main__"), "__dict__", {}).values())
        if any(type(k) is Kernel and (k.name, k.domain) == (name, domain) for k in in_script):
            hint = "This program defines it: pass it to opcore.default_registry().add()."
        else:
            hint = self._likely_meant(name, domain) + self.silent_libraries(name)
        return UnknownOperatorError(f"no {subject}", hint=hint.strip())

    def _likely_meant(self, name: str, domain: str) -> str:
        known = [p.offer for p in self.known_providers("operator") if p.library.state != "disabled"]
        homes = sorted({offer.domain for offer in known if offer.name == name} - {domain})
        absent = "" if domain else self._why_absent(name)
        if homes:
            places = (f"the domain {home!r}" if home else "the default domain" for home in homes)
            subject = f"{absent} Its namesake" if absent else "It"
            return f"{subject} exists in {' and in '.join(places)}."
        domains = {offer.domain for offer in known}
        if domain and domain not in domains:
            return f"No library has that domain. {did_you_mean(domain, domains)}"
        return absent or did_you_mean(name, self.names(domain=domain))

    def _why_absent(self, name: str) -> str:
        reasons = (library.why_absent(name) for library in self.loader.libraries())
        return next(filter(None, reasons), "")

    def silent_libraries(self, name: str = "") -> str:
        """Internal: the libraries that might have had what is missing, but could not say so."""
        notes = [
            f"It may be in {library}, which {library.trouble}"
            for library in self.libraries()
            if (library.state in ("failed", "disabled") and library.manifest is None)
            or (library.trouble and library.state != "unavailable" and library.mentions(name))
        ]
        if self._discovers and _discovery.lacks_own_metadata():
            notes.append(
                "opcore's entry points were not found, so libraries may be missing. A bundle "
                "should include the metadata (the dist-info folders) of opcore and its plugins."
            )
        return "".join(f"\n{note}" for note in notes)


def _named_handler(name: str) -> ErrorHandler:
    if name.lower() not in _HANDLERS:
        raise OpcoreError(
            f"load errors can be handled by 'warn', 'raise' or 'ignore', not {name!r}"
        )
    return _HANDLERS[name.lower()]


_default = Registry()


def default_registry() -> Registry:
    """The registry behind the module-level calls, and of workspaces that were given none."""
    return _default
