"""What a value function is told of its leaves, and the values that solves give it to learn from."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import GameError, size_text
from cfrc_formats.contents import HoldemContents
from cfrc_formats.poker.cards import board_name
from cfrc_formats.poker.lines import line_to
from cfrc_formats.poker.program import SpotProgram
from cfrc_runtime.devices.arrays import Buffer, Library
from cfrc_runtime.devices.device import Device
from cfrc_runtime.poker.equity import showdown_leads


class Leaves:
    """Public states of a spot, with a row for each. Arrays lie on the solver's device.

    A solver gives the same object to every call, so what follows from it can be cached.
    """

    board: Buffer  # [leaves, cards] each 4 * rank + suit
    pot: Buffer  # [leaves] in chips
    stack: Buffer  # [leaves] behind, of the shorter stack; 0 once the players are all in

    def __init__(
        self,
        program: SpotProgram,
        whole: HoldemContents,
        street: int,
        nodes: Sequence[int],
        instances: int,
        device: Device,
        library: Library,
    ) -> None:
        """These nodes on each of the street's boards, for each instance.

        `program` may lack the later streets of `whole`.
        """
        self._whole = whole
        self._program, self._street, self._nodes, self._library = program, street, nodes, library
        self._device, self._cards = device, program.boards[street].cards
        self._shape = instances, len(self._cards), len(nodes)
        stakes = [program.stakes.after(int(program.betting[street].paid[n, 0])) for n in nodes]
        amounts = np.array([[each.amount(each.pot), each.amount(each.stack)] for each in stakes])
        self.pot, self.stack = (self._spread(each[None]) for each in amounts.T.astype(float))
        self.board = self._spread(self._cards[:, None].astype(np.int64))
        self.has_all_ins = bool((amounts[:, 1] == 0).any())

    def __len__(self) -> int:
        return len(self.pot)

    def __repr__(self) -> str:
        return f"<Leaves: {len(self):,}, with boards of {self._cards.shape[1]} cards>"

    @cached_property
    def lines(self) -> list[str]:
        """[leaves] from the spot's root, as in `x b45 c` or, after a card, `x b45 c 2h`."""
        instances, boards, _ = self._shape
        where = ((board, node) for board in range(boards) for node in self._nodes)
        return [line_to(self._program, self._street, *each) for each in where] * instances

    @cached_property
    def possible(self) -> Buffer:
        """[leaves, 1326] whether the board and the deck leave each combo."""
        return self._spread(np.array([[self._program.possible(each)] for each in self._cards]))

    @cached_property
    def held(self) -> Buffer:
        """[players, leaves, 1326] whether the combo is possible, and the pack has its lane."""
        has_lane = self._program.hand_of[:, None, self._program.dealing.holdings] >= 0
        return self.possible & self._library.convert(has_lane)

    def name(self, leaf: int) -> str:
        instance, board, _ = np.unravel_index(leaf, self._shape)
        whose = f" of instance {instance}" * (self._shape[0] > 1)
        cards = board_name(self._cards[board]) or "no board"
        return f"the line {self.lines[leaf]!r}{whose}, on {cards}"

    def check_down(self, reach_oop: Buffer, reach_ip: Buffer) -> tuple[Buffer, Buffer]:
        """The exact values if nobody bets again; 0 for a combo that the pack has no lane for."""
        module, values = self._library.module, []
        for player, reach in enumerate((reach_ip, reach_oop)):
            theirs = reach[:, self._hands[1 - player]].reshape(*self._shape, -1)
            product = "ibro,bop->ibrp" if player else "ibrp,bop->ibro"
            lead = module.einsum(product, theirs, self._leads).reshape(len(self), -1)
            values.append(own := module.zeros_like(reach))
            own[:, self._hands[player]] = lead * self.pot[:, None] * (0.5 - player)
        return values[0], values[1]

    @cached_property
    def _hands(self) -> list[Buffer]:
        return [self._library.convert(self._program.named(p).astype(np.int64)) for p in (0, 1)]

    @cached_property
    def _leads(self) -> Buffer:
        """[boards, OOP's hands, IP's] as `showdown_leads`, and 0 where they cannot meet."""
        program, meets = self._whole.program, self._program.public.compatible
        size = len(self._cards) * meets.size * self.pot.itemsize
        if size > (free := self._device.free_bytes()):
            has = f"{self._device.owner} has {size_text(free)} free"
            raise GameError(f"checking down needs {size_text(size)}, and {has}", "too-large")
        leads = self._library.zeros(len(self._cards), like=self._library.convert(meets[None] * 1.0))
        for board, cards in enumerate(self._cards.tolist()):
            oop, ip = (program.possible(cards)[program.named(player)] for player in (0, 1))
            lead = showdown_leads(program, tuple(cards)) * (meets & oop[:, None] & ip)
            leads[board] = self._library.convert(lead)
        return leads

    def _spread(self, rows: Buffer) -> Buffer:
        """[leaves, ...] from [boards or 1, nodes or 1, ...]."""
        whole = np.broadcast_to(rows, (*self._shape, *rows.shape[2:]))
        return self._library.convert(whole.reshape(np.prod(self._shape), *rows.shape[2:]).copy())


class LeafValues(NamedTuple):
    """A value function's arguments, and its results. The arrays are [leaves, 1326]."""

    leaves: Leaves
    reach_oop: Buffer
    reach_ip: Buffer
    values_oop: Buffer
    values_ip: Buffer
