"""Hooks for PyInstaller, which cannot see what is imported by name or found by entry point."""

from pathlib import Path


def hook_folders() -> list[str]:
    """Where the hooks are. PyInstaller calls this through the entry point `hook-dirs`."""
    return [str(Path(__file__).parent)]
