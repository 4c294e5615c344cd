"""How a solved game looks, in a terminal and as a picture."""
