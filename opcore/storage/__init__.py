"""Databases of records, and blobs saved in them. docs/formats.md describes the files."""

from opcore.storage._blobs import BlobType, deserialize_blob, serialize_blob
from opcore.storage._checkpoints import load_blobs, save_blobs
from opcore.storage._database import Database
from opcore.storage._format import DBFormat
from opcore.storage._predictors import (
    loading_net,
    placeholder_net,
    read_meta_net,
    save_predictor,
    write_meta_net,
)

__all__ = [
    "BlobType",
    "DBFormat",
    "Database",
    "deserialize_blob",
    "load_blobs",
    "loading_net",
    "placeholder_net",
    "read_meta_net",
    "save_blobs",
    "save_predictor",
    "serialize_blob",
    "write_meta_net",
]
