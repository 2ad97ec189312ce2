"""Passes that suit any graph, whatever its operators."""
