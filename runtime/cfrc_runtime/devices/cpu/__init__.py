"""What the fused CPU engines share: compiled functions, explicit vectors, and threads."""
