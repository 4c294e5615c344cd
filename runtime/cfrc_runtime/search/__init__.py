"""Search at play time: solve part of a game again, safely."""
