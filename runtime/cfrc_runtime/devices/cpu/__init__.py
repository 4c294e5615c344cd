"""What the fused CPU engines share: explicit vectors, and threads."""
