"""Running plans of execution steps."""
