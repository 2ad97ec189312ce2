"""The paths that operators are given."""

import os


def from_working_folder(path: str) -> str:
    """Made absolute, so that the workspace's root does not apply. `~` is the home folder."""
    return os.path.abspath(os.path.expanduser(path))
