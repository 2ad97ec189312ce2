"""Bundles opcore and every installed plugin, with their manifests and entry points."""

from PyInstaller.utils.hooks import copy_metadata  # type: ignore[import-not-found, import-untyped, unused-ignore]

from opcore._pyinstaller._needs import needs_of_libraries

hiddenimports, datas, _distributions = needs_of_libraries()
datas += [folder for name in _distributions for folder in copy_metadata(name)]
