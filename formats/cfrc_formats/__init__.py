"""The data that the compiler and the runtime share, and their files."""
