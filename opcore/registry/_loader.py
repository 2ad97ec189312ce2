"""The set of known libraries, and the lazy, all-or-nothing loading of them."""

import importlib
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeAlias

from opcore._errors import LibraryLoadError
from opcore._fork import call_after_fork
from opcore.registry import _discovery
from opcore.registry._contents import Contents, collect
from opcore.registry._forks import redoing_abandoned_imports
from opcore.registry._importing import undisturbed
from opcore.registry._library import Library, Provider
from opcore.registry._manifest import Manifest
from opcore.registry._signals import was_interrupted
from opcore.registry._sources import Request, Source, is_build_label, module_source, path_source

ErrorHandler: TypeAlias = Callable[[LibraryLoadError], object]


class Loader:
    """The *index* is what the libraries' manifests list. One with no manifest is loaded to get one.

    `_lock` guards only the bookkeeping. It is never held while a library's code runs.
    """

    def __init__(self, discover: bool, report: ErrorHandler, warn: Callable[[str], None]) -> None:
        self._discover = discover
        self._report = report
        self._warn = warn
        self._lock = threading.RLock()
        self._libraries: dict[object, Library] = {}
        self._requests: list[Request] = []
        # The answers of `known_providers`, until a library or a manifest is added.
        self._cache: dict[tuple[str, str | None, str], tuple[Provider, ...]] = {}
        self._scanned = not discover
        # True while every request has become a library, and every usable library has a manifest.
        self._complete = False
        call_after_fork(self._after_fork)

    def _after_fork(self) -> None:
        self._lock = threading.RLock()
        for library in self._libraries.values():
            library.lock = threading.Lock()

    def register(self, request: Request) -> None:
        """Only note it. It is looked for at the next use of the registry."""
        with self._lock:
            self._requests.append(request)
            self._complete = False

    def rescan(self) -> None:
        importlib.invalidate_caches()
        if self._discover:
            _discovery.scan.cache_clear()
        with self._lock:
            self._scanned, self._complete = not self._discover, False
        for library in self.libraries():
            library.check_requirements()
        self.complete_index()

    def libraries(self) -> list[Library]:
        """Every known library. This imports none."""
        if not self._scanned:
            for name, source, distribution in _discovery.scan():
                self._add(Library(name, source, distribution))
            self._scanned = True
        for request in self._requests.copy():
            self._resolve(request)
            # Only now is it dropped, so that a racing thread never finds it in neither place.
            with self._lock:
                self._requests = [other for other in self._requests if other is not request]
        with self._lock:
            return list(self._libraries.values())

    def find(self, request: Request) -> Library | None:
        """None for a build label that no library answers to."""
        self.libraries()
        return self._resolve(request)

    def reset(self, failed: Library) -> Library:
        """Put a pending library in a failed one's place, with its manifest as that is now."""
        importlib.invalidate_caches()
        with self._lock:
            if self._libraries.get(failed.source.identity) is failed:
                del self._libraries[failed.source.identity]
        names = failed.other_names
        return self._add(Library(failed.name, failed.source, failed.distribution, names))

    def complete_index(self) -> None:
        """Load each library that has no manifest, including those that such loads register."""
        tried: set[Library] = set()
        while not self._complete:
            waiting = [each for each in self.libraries() if each.is_unread and each not in tried]
            for library in waiting:
                tried.add(library)
                self.load(library)
            if not waiting:
                with self._lock:
                    unread = any(each.is_unread for each in self._libraries.values())
                    self._complete = self._scanned and not self._requests and not unread
                return

    def providers(self, kind: str, name: str, domain: str) -> tuple[Provider, ...]:
        if not self._complete:
            # A library that uses operators while it loads must not be blamed for another's
            # failure, so it sets off other loads only for a name that is not known yet.
            nested = any(library.is_loading_here for library in self.libraries())
            if not (nested and self.known_providers(kind, name, domain)):
                self.complete_index()
        return self.known_providers(kind, name, domain)

    def known_providers(
        self, kind: str, name: str | None = None, domain: str = ""
    ) -> tuple[Provider, ...]:
        """Those of one thing, or with no name of a whole kind, without loading anything."""
        if (found := self._cache.get((kind, name, domain))) is None:
            with self._lock:
                found = self._cache[kind, name, domain] = tuple(
                    Provider(library, offer)
                    for library in self._libraries.values()
                    if library.manifest
                    for offer in library.manifest.find(kind, name, domain)
                )
        return found

    def set_manifest(self, library: Library, manifest: Manifest) -> None:
        with self._lock:
            library.manifest, self._cache = manifest, {}

    def load(self, library: Library, report: bool = True) -> None:
        """Afterwards the library is still pending only if this call is part of its own import."""
        if library.state != "pending" or library.is_loading_here:
            return
        if undisturbed(lambda: self._fails_to_load(library)) and report:
            self._report(library.error())

    def _fails_to_load(self, library: Library) -> bool:
        """True only for the call that is the first to find it failing."""
        with library.loading():
            if library.state != "pending":
                return False
            try:
                contents = redoing_abandoned_imports(lambda: self.import_contents(library))
            except BaseException as cause:  # Not even sys.exit() may end the user's program.
                if isinstance(cause, KeyboardInterrupt) or was_interrupted():
                    raise
                with self._lock:
                    is_first = library.state == "pending"
                    library.cause, library.state = cause, "failed"
                return is_first
            with self._lock:
                if contents is not None and library.state == "pending":
                    self.set_manifest(library, contents.manifest)
                    library.contents, library.state = contents, "loaded"
            return False

    def import_contents(self, library: Library, use_manifest: bool = True) -> Contents | None:
        """What a library's code holds, not yet registered; None while its import is under way."""
        source = library.source
        if source.problem:
            raise source.problem
        listed = library.checked_manifest() if use_manifest else None
        if source.file and not source.module:
            contents = collect(SimpleNamespace(), self._native_kernels(source.file))
        elif (module := source.import_module()) is None:
            return None
        else:
            contents = collect(namespace := source.namespace_in(module))
            # Collectors are libraries too, so they are loaded only if something may be missing.
            if not listed or listed.differences(contents.manifest):
                foreign = list(self._foreign_kernels(module))
                contents = collect(namespace, foreign) if foreign else contents
        if listed and (stale := listed.differences(contents.manifest)):
            raise ImportError(
                f"its manifest is stale: {library.manifest_file} {'; '.join(stale[:3])}. "
                f"Rewrite it with `opcore manifest {source}`"
            )
        return contents

    def _native_kernels(self, file: Path) -> Any:
        for library, offer in self.known_providers("file loader"):
            if offer.name in file.suffixes:
                self.load(library)
                if library.contents is None:
                    raise library.error(f"the loader of {offer.name} files")
                return library.contents.things[offer.key](file)
        raise ImportError(f"{file} is no .py file, package folder or native library")

    def _foreign_kernels(self, module: object) -> Iterator[Any]:
        for library, offer in self.known_providers("collector"):
            if sys.modules.get(offer.name):
                self.load(library)
                if library.contents is not None:
                    yield from library.contents.things[offer.key](module)

    def _add(self, library: Library) -> Library:
        """Return the library that is known already, if this is another spelling of it."""
        if library.source.identity not in self._libraries:
            library.examine()
        with self._lock:
            known = self._libraries.setdefault(library.source.identity, library)
            known.other_names.add(library.name)
            if known is library:
                self._cache, self._complete = {}, False
        return known

    def _resolve(self, request: Request) -> Library | None:
        if isinstance(request, Path):
            name = request.name.partition(".")[0] or str(request)
            return self._add(Library(name, path_source(request)))
        if not isinstance(request, str):
            if sys.modules.get(request.__name__) is request:
                return self._add(Library(request.__name__, module_source(request.__name__)))
            return self._add(Library(request.__name__, Source(namespace=request)))
        name = request.rpartition(":")[2] if is_build_label(request) else request
        with self._lock:
            for library in self._libraries.values():
                if library.distribution and name in library.other_names:
                    return library
        if name == request:
            return self._add(Library(name, module_source(name)))
        self._warn(f"no library answers to the Caffe2 build label {request!r}; it is ignored")
        return None
