"""The device "opencl". `device` is the backend, and `kernels` has its operators."""
