"""Data pipelines. These modules build nets and plans; rows move when a session runs them."""

from opcore.pipeline._current import set_default_workspace

__all__ = ["set_default_workspace"]
