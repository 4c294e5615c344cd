"""OpenSpiel games. `pyspiel` is an extra, and is imported only when a game is loaded."""

from cfrc.frontends.openspiel.labels import infoset_labeller
from cfrc.frontends.openspiel.load import load_turn_based
from cfrc.frontends.openspiel.read import read_openspiel

__all__ = ["infoset_labeller", "load_turn_based", "read_openspiel"]
