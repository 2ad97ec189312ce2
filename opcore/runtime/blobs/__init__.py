"""Blobs, and who may write to their memory."""
