"""The fused engine for hold'em, range against range."""
