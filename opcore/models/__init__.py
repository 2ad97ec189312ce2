"""Loaded models: finding their files, optimising them and calling them."""
