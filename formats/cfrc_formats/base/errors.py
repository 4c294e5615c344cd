"""Every way that input can be refused. The command line prints `kind` and the message."""

from typing import Literal

GameFault = Literal["malformed", "players", "general-sum", "imperfect-recall", "too-large"]


class CfrcError(Exception):
    """The base of all refusals; `kind` is the machine-readable reason."""

    kind: str

    def __str__(self) -> str:
        return str(self.args[0])


class GameError(CfrcError, ValueError):
    """A game that cannot be read, or that cfrc cannot solve."""

    def __init__(self, message: str, kind: GameFault = "malformed") -> None:
        super().__init__(message)
        self.kind = kind


class ArgumentError(CfrcError, ValueError):
    """An option, range, payoff vector or strategy that makes no sense for this game."""

    kind = "malformed"


class PackError(CfrcError):
    """A pack that is damaged, too new, or lacks a section that the request needs."""

    kind = "pack"


class DeviceError(CfrcError):
    """A device, or a package, that is missing or has failed."""

    kind = "device"


class NotFoundError(CfrcError, KeyError):
    """An infoset, action, line or hand that the game does not have."""

    kind = "lookup"
