"""Differentiating a list of operators. `_pass.py` is the place to start."""
