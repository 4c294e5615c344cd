"""The fused engine for explicit trees, which iterates on the sequence form."""
