"""A thread's desk: the words that it alone writes while it steps its stripe of the tiles.

A thread never marks another's tile as dirty. It leaves a note of the rows in its outbox, which the
others read once all have finished the generation. Each phase has an outbox, so one can be filled
while the other is being read.
"""

from lifescope.engine.codegen.layout import TILE_WORDS

# What other threads read: the generations that it has finished, and each outbox's length in words.
FINISHED, OUTBOX_LENGTH = 0, 1
# Its stripe is the tiles whose X, or else Y, is from FIRST to before END.
AXIS, FIRST, END = range(16, 19)
STEPPED = 19
"""How many tiles it stepped."""
CHANGES = 20
"""The kernel's three masks of changed rows."""
COUNTS = 23
"""The address of a word for each generation, which gains the cells that its stripe does; or 0."""
OUTBOXES = 24
OUTBOX_WORDS = 1 << 15
"""Each note is a tile and its rows."""
SCRATCH = OUTBOXES + 2 * OUTBOX_WORDS
"""One phase of a tile."""


def desk_words(planes: int) -> int:
    """With a gap, so that no two desks share a cache line."""
    return SCRATCH + planes * TILE_WORDS + 16
