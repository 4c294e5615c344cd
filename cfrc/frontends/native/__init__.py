"""Games written in Python: a class of states, or arrays of nodes."""
