"""Give a batch of spots on a GPU new ranges, all at once and without passing through the host."""

from torch import Tensor

from cfrc_formats.poker.program import SpotProgram
from cfrc_runtime.devices.arrays import Torch
from cfrc_runtime.public.engine import PublicEngine


class RangeLoader:
    """It takes what `range_weights` would."""

    def __init__(self, program: SpotProgram, engine: PublicEngine) -> None:
        self._engine, self._library = engine, Torch(engine.device.name)
        self._named = len(program.dealing.holdings)
        twins = [hands.swapped.min(axis=0) for hands in program.public.hands]
        self._players = [
            [self._library.convert(index.astype(int)) for index in indices]
            for indices in zip(map(program.named, (0, 1)), program.left_out, twins, strict=True)
        ]
        self._compatible = self._library.convert(program.public.compatible.astype(float))

    def __call__(self, *ranges: Tensor) -> bool:
        """[players][instances, combos]. False, with nothing changed, if any is at fault."""
        if any(combos.shape[1] != self._named for combos in ranges):
            return False
        weights = []
        for combos, (hands, left_out, twins) in zip(ranges, self._players, strict=True):
            weights.append(own := combos[:, hands])
            faulty = (combos < 0).any() | ~combos.isfinite().all() | combos[:, left_out].any()
            if faulty | (own[:, twins] != own).any():
                return False
        if not ((weights[0] > 0).double() @ self._compatible * weights[1]).any(1).all():
            return False
        self._engine.weigh(weights, self._compatible, self._library)
        return True
