"""Locks and look-ups of Liar's Dice."""
