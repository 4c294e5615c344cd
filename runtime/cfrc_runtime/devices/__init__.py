"""What engines need of a CPU or a GPU, whatever the game."""
