"""ONNX for opcore: the reader of its files, and its operators as a library for each family."""
