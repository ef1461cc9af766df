"""The loop over soups. Importing this compiles it, or reads it from the disk."""

# mypy: allow-untyped-decorators
from typing import Any

from numba import njit

from lifescope.engine.codegen.cache import compiled
from lifescope.engine.codegen.intrinsics import words_at
from lifescope.engine.search.fast import layout as at
from lifescope.engine.search.fast import lifespan, pieces, settling


@njit
def _count(desk: Any, total: int, soup: int) -> bool:
    """Counts the pieces that were found, unless one has no name."""
    found = words_at(desk[at.FOUND_AT])
    for index in range(total):
        if pieces.piece_number(desk, found[index])[at.VERDICT] != at.STANDS:
            return False
    for index in range(total):
        piece = pieces.piece_number(desk, found[index])
        piece[at.COUNT] += 1
        samples = piece[at.SAMPLE_COUNT]
        if samples < at.MOST_SAMPLES and not (samples and piece[at.SAMPLES + samples - 1] == soup):
            piece[at.SAMPLES + samples] = soup
            piece[at.SAMPLE_COUNT] += 1
    return True


@compiled(6)
def sift(desk_at: int, soups_at: int, count: int, height: int, width: int, to_beat: int) -> int:
    """Runs soups from the desk's next one, and says why it stopped.

    The soup that it stops at has been counted only if it outlived `to_beat` generations.
    """
    desk = words_at(desk_at)
    while desk[at.NEXT_SOUP] < count:
        known = desk[at.PIECE_COUNT]
        if known > at.CROWDED_PIECES or desk[at.KEYS_LENGTH] > at.CROWDED_KEYS:
            return at.IS_CROWDED
        soup_at = soups_at + height * width * desk[at.NEXT_SOUP]
        settling.load(desk, soup_at, height, width)
        envelope = settling.settle(desk)
        if envelope < 0:
            return int(-envelope)
        total = pieces.split(desk, envelope)
        if desk[at.PIECE_COUNT] > known:
            return at.HAS_NEW_PIECES
        if not _count(desk, total, desk[at.NEXT_SOUP]):
            return at.IS_HARD
        desk[at.ALL_GENERATIONS] += desk[at.GENERATION]
        if desk[at.GENERATION] > to_beat:
            desk[at.LIFESPAN] = lifespan.lifespan(desk, soup_at, height, width, to_beat)
            if desk[at.LIFESPAN] > to_beat:
                return at.IS_LONG_LIVED
        desk[at.NEXT_SOUP] += 1
    return at.FINISHED
