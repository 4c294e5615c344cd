"""Liar's Dice: its rules, and the public program that they stand for."""
