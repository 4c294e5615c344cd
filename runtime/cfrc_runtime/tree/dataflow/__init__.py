"""The engine of the GPU-CFR paper, in torch."""
