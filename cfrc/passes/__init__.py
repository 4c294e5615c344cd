"""The passes from a `GameSpec` to the two programs, one module each."""
