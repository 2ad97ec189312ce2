"""Proposals, boxes and regions, for detection models."""
