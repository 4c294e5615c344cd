"""The engines for public programs. Nothing here knows what a card is."""
