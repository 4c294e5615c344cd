"""What the GPU engines share: compiling, launching and recording kernels."""
