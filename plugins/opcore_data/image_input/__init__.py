"""Feeding a net from a database of images."""

from opcore_data.image_input._operator import ImageInput

__all__ = ["ImageInput"]

OPCORE_REQUIRES = {"PIL": 'Install the extra: pip install ".[images]" in opcore\'s folder.'}
