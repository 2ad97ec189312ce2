"""Writing a net of Caffe2's operators as an ONNX model."""
