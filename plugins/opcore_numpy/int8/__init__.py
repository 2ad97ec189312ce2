"""Operators on tensors of quantised bytes."""
