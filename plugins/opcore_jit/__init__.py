"""Generated code: loops for loaded models on llvmlite, and fusion of small operators on Numba."""
