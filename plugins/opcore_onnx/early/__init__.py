"""The versions of operators from before opset 7."""
