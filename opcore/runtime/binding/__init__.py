"""Binding a program's kernels to blobs."""
