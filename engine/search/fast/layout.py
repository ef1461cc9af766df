"""Where the compiled code keeps things. A name in a run of `range` is a word's place in a record.

A *place* is a cell's position in an arena, as one number: `y * ROW + x`.
"""

from itertools import accumulate

# An arena is 64×64 tiles of 28×28 cells. A tile's rows are 32-bit numbers, and there are 32 of
# them, which leaves a margin of two cells all round. In memory the margin is always clear.
TILES_ACROSS = 64
SIDE = 28
MARGIN = 2
EXTENT = SIDE * TILES_ACROSS
MIDDLE = EXTENT // 2
ROW_SHIFT = 11
ROW = 1 << ROW_SHIFT

# A tile, in bytes: its cells twice over, since a step reads one copy and writes the other; every
# cell that has been alive during a trial; and what `survey` last found.
CELLS_BYTES = 128
ENVELOPE = 2 * CELLS_BYTES
SUMMARY = 3 * CELLS_BYTES
TILE_BYTES = SUMMARY + 64
POPULATION, DIAGONALS = range(2)  # There are four sets of diagonals.

# An arena, in words. Each *bitboard* has a word for each row of tiles, and a bit for each tile.
# Rows are awake in one of two bitboards, as cells are in one of two copies.
COPY, AWAKE_ROWS, USED_COUNT, CHANGES = range(4)
AWAKE, USED, STALE, USED_LIST = accumulate([8, 2 * TILES_ACROSS, TILES_ACROSS, TILES_ACROSS])
TILES_START = 64 * -(-(USED_LIST + TILES_ACROSS**2) // 8)
ARENA_BYTES = TILES_START + TILE_BYTES * TILES_ACROSS**2

# A ship that has been taken out. It moves by (DX, DY) in a period, and stays inside a box that
# starts at generation TIME and glides at that speed.
TIME, PERIOD, DX, DY, LEFT, TOP, RIGHT, BOTTOM, SIZE, POSITIONS = range(10)
SHIP_WORDS = 128
MOST_SHIPS = 1024

# A piece of ash, or a ship. Its key lists its cells, as 4 * place + flags from its corner.
KEY_START, KEY_LENGTH, STATUS, COUNT, SAMPLE_COUNT, SAMPLES = range(6)
MOST_SAMPLES = 10
PIECE_WORDS = SAMPLES + MOST_SAMPLES
IN_ENVELOPE, ALIVE = 1, 2
INDEPENDENT, DEPENDENT, UNIDENTIFIED = range(3)
"""The verdicts. A piece that leans would not run the same alone."""

MOST_CELLS = 1 << 14  # In any list of places.
# When there are this many pieces, or words of keys, they are forgotten before the next soup.
MOST_CACHED_PIECES = 1 << 15
MOST_CACHED_KEYS = 1 << 20
MOST_PIECES = MOST_CACHED_PIECES + 2 * MOST_CELLS + MOST_SHIPS
MOST_KEYS = MOST_CACHED_KEYS + 2 * MOST_CELLS + MOST_SHIPS * SHIP_WORDS
SLOTS = 1 << 17

MOST_CHECKS = 2048

# The desk: numbers, and then the addresses of everything else.
(
    LIMITED_DIAGONALS,
    SHIP_COUNT,
    PIECE_COUNT,
    KEYS_LENGTH,
    ASH_PERIOD,
    GENERATION,
    ALL_GENERATIONS,
    NEXT_SOUP,
    LIFESPAN,
    ONE_STEP_AT,
    TWO_STEPS_AT,
    MAIN_AT,
    TRIAL_AT,
    ISOLATION_AT,
    SHIPS_AT,
    PIECES_AT,
    KEYS_AT,
    SLOTS_AT,
    FOUND_AT,
    GRID_AT,
    POPULATIONS_AT,
    LISTED_AT,
    SCRATCH_AT,
    STATE_WORDS,
) = range(24)

BYTES_AT = {
    MAIN_AT: ARENA_BYTES,  # The soup.
    TRIAL_AT: ARENA_BYTES,  # A copy of its ash.
    ISOLATION_AT: ARENA_BYTES,  # One ship.
    SHIPS_AT: 8 * SHIP_WORDS * (MOST_SHIPS + 1),
    PIECES_AT: 8 * PIECE_WORDS * MOST_PIECES,
    KEYS_AT: 8 * MOST_KEYS,
    SLOTS_AT: 8 * SLOTS,
    FOUND_AT: 8 * (MOST_CELLS + MOST_SHIPS),  # The pieces of one soup.
    GRID_AT: ROW * EXTENT,  # A byte for each place.
    POPULATIONS_AT: 8 * MOST_CHECKS,
    LISTED_AT: 8 * MOST_CELLS,
    SCRATCH_AT: 8 * MOST_CELLS,
}

# Why the loop over soups has returned. NEXT_SOUP is the one that it is about, if any.
FINISHED, CACHE_IS_FULL, HAS_NEW_PIECES, IS_HARD, HAS_REPLICATOR, IS_LONG_LIVED = range(6)
