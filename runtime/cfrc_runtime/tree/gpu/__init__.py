"""The fused engine for explicit games on a GPU."""
