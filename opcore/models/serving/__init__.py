"""Serving a model to many callers: the queue of calls, batches, and counts."""
