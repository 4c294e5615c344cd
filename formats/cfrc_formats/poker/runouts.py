"""Showdowns that deal the board themselves, as matrix terminals."""

from dataclasses import replace

import numpy as np

from cfrc_formats.base import Float64
from cfrc_formats.public.program import SHOWDOWN, MatrixTerminals, Street

_DIGITS = 13  # to which two showdowns must be in proportion, to share a matrix


def paying_runouts(street: Street, shares: Float64) -> Street:
    """`shares` is [2, player 0's hands, player 1's]: how often player 0 wins, and loses.

    For chips alone, one matrix serves every showdown. A rake's cap or prizes make more.
    """
    ends = street.tree.kind == SHOWDOWN
    terms = np.stack([street.terms(player, ends) for player in (0, 1)], axis=1)
    terms[:, 1, 0] *= -1  # so that the first term is of player 0's lead
    terms, payout_of = np.unique(terms, axis=0, return_inverse=True)  # [payouts, players, 3]
    scale = np.take_along_axis(terms, abs(terms).argmax(axis=2)[..., None], axis=2)
    shapes = (terms / np.where(scale == 0, 1, scale)).round(_DIGITS).reshape(-1, 3)
    shapes, matrix = np.unique(shapes + 0.0, axis=0, return_inverse=True)  # with no -0.0
    (wins, losses), (lead, meeting, tie) = shares, shapes.T[:, :, None, None]
    payout = np.full_like(street.tree.kind, -1)
    payout[ends] = payout_of.ravel()
    terminals = MatrixTerminals(
        matrices=lead * (wins - losses) + meeting + tie * (1 - wins - losses),
        payout=payout,
        matrix=matrix.reshape(-1, 2).astype(np.int16),
        scale=scale[..., 0],
    )
    return replace(street, payoffs=street.payoffs * ~ends[:, None, None], by_matrix=terminals)
