"""Engines: each holds a solver's state on one kind of device, and iterates it."""
