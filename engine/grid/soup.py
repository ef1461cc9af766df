"""Random cells. A seed gives the same ones on every machine and numpy version."""

import math
from dataclasses import dataclass

import numpy as np

from lifescope.engine.grid import bits, symmetry
from lifescope.engine.grid.bits import Words
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.ribbon import cells_from_bands

_SIGNIFICANT_BITS = 14
_MAX_DIGITS = 64


@dataclass(frozen=True)
class Soup:
    width: int
    height: int
    density: float
    seed: int
    symmetry: str = "C1"
    """Its full name. A pickle that has none gets this."""

    def cells(self) -> Blocks:
        """Reads the density's binary digits from the last: ORing in a random word takes a
        probability p to (1 + p) / 2, and ANDing to p / 2."""
        places = min(_SIGNIFICANT_BITS - math.frexp(self.density)[1], _MAX_DIGITS)
        numerator = round(self.density * 2**places)
        digits = f"{numerator:0{places}b}".rstrip("0")[::-1]
        full = numerator >> places
        # A stream for each digit makes the cells independent of how the rows are banded.
        streams = [np.random.PCG64([self.seed, place]) for place in range(len(digits))]
        columns = bits.words_for(self.width)
        shape, frame = symmetry.named(self.symmetry), Rect.centred(self.width, self.height)

        def band(rows: slice) -> Words:
            words = np.zeros((1, rows.stop - rows.start, columns), np.uint64)
            if full:
                words = ~words
            else:
                for digit, stream in zip(digits, streams, strict=True):
                    combine = np.bitwise_or if digit == "1" else np.bitwise_and
                    combine(words, stream.random_raw(words.shape), out=words)
            words &= shape.wedge_words(rows, self.width, self.height)
            return words

        return shape.completed(cells_from_bands(frame, 1, band), frame)
