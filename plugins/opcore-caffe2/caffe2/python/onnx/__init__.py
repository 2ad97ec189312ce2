"""Running ONNX models, and making them from nets. It needs the extra `onnx` of opcore."""
