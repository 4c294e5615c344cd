"""The engine for public programs on a CPU."""
