"""Builders of well-known models."""
