"""The numba side of a board: several generations of a band of rows, while it is in the cache.

A large board does not fit in the cache, so stepping all of it once for each generation would wait
on memory. Instead a band is copied to scratch memory, with `depth` more rows at either end, and is
stepped there `depth` times. The extra rows lack their own neighbours, so they go stale one a
generation, and just the band itself is left at the end. With a depth of 3:

    generation    0   1   2   3
    extra rows    █
                  █   █
                  █   █   █
    the band      █   █   █   █ ──► the spare board
                  █   █   █   █ ──►
    extra rows    █   █   █
                  █   █
                  █

Bands read only the old board and write only their own rows, so threads can take them in any order.
"""

# mypy: allow-untyped-decorators
from typing import Any

from numba import njit

from lifescope.engine.codegen.cache import compiled
from lifescope.engine.codegen.intrinsics import call, words_at

# The kernel runs down strips, so a call gets few enough rows for the next strip to find them in L1.
_ROWS_PER_CALL = 32


@njit
def _set_ghosts(words: Any, rows: int, stride: int, width: int, wrap: int) -> None:
    """Drops the bits beyond each row's end and, if `wrap` is all ones, joins the two ends.

    `edges.py` shows where the ghosts lie.
    """
    last_word = 1 + ((width - 1) >> 6)
    to_top_bit = -width & 63
    east_word = 1 + (width >> 6)
    east_bit = width & 63
    cell_bits = ~(-1 << east_bit)
    for start in range(0, rows * stride, stride):
        words[start] = (words[start + last_word] << to_top_bit) & wrap
        first_cell = words[start + 1] & 1 & wrap
        words[start + east_word] = (words[start + east_word] & cell_bits) | (first_cell << east_bit)


@njit
def _copy(source: Any, target: Any, count: int) -> None:
    for word in range(count):
        target[word] = source[word]


@compiled(20, "void")
def step_bands(
    kernel: int,
    cells: int,
    spare: int,
    scratch: int,
    planes: int,
    stride: int,
    width: int,
    height: int,
    wrap_x: int,
    wrap_y: int,
    ghosts_given: int,
    unmasked: int,
    first_row: int,
    end_row: int,
    band_rows: int,
    depth: int,
    rounds: int,
    odd: int,
    columns: int,
    counts: int,
) -> None:
    """Writes rows `first_row` to `end_row`, `depth * rounds` generations on, into `spare`.

    Several rounds need the whole board, since each reads what the one before wrote, and they must
    be odd in number to end in `spare`. Arrays are given by address.

    A kernel with a mask needs `unmasked`, which is laid out as a plane of the board.
    One that counts needs `columns`. It adds these rows' population after n generations to
    word n of `counts`, and scribbles on word 0.
    """
    # The words in a plane of the board, and in one of the scratch.
    board_plane = (height + 2) * stride
    band_plane = (band_rows + 2 * depth) * stride
    words = (width + 63) >> 6
    for generation in range(0, depth * rounds, depth):
        for top in range(first_row, end_row, band_rows):
            bottom = min(top + band_rows, end_row)
            # Row y of the board is row y - origin of the scratch.
            origin = top - depth
            source = scratch
            target = scratch + 8 * planes * band_plane

            for plane in range(planes):
                for y in range(origin, bottom + depth):
                    if wrap_y or -1 <= y <= height:
                        is_inside = 0 <= y < height
                        row = y % height if wrap_y and not is_inside else y
                        held = words_at(cells + 8 * (plane * board_plane + (row + 1) * stride))
                        offset = 8 * (plane * band_plane + (y - origin) * stride)
                        _copy(held, words_at(source + offset), stride)
                        if not (is_inside or wrap_y):
                            # A row of ghosts is never stepped, so both halves need it.
                            _copy(held, words_at(target + offset), stride)

            for done in range(depth):
                extra_rows = depth - 1 - done
                start = top - extra_rows
                end = bottom + extra_rows
                if not wrap_y:
                    start = max(start, 0)
                    end = min(end, height)
                # The kernel takes a parity as a word of all zeros or all ones.
                parity = -((odd + generation + done) & 1)
                output = target
                output_plane = band_plane
                output_origin = origin
                if extra_rows == 0:
                    # The last generation goes straight to the board.
                    output = spare
                    output_plane = board_plane
                    output_origin = -1
                if done == 0 and not ghosts_given:
                    for plane in range(planes):
                        offset = 8 * (plane * band_plane + (start - 1 - origin) * stride)
                        rows = words_at(source + offset)
                        _set_ghosts(rows, end - start + 2, stride, width, -wrap_x)

                y = start
                while y < end:
                    # A call's rows are all the band's own, or all extra ones, which do not count.
                    limit = top if y < top else bottom if y < bottom else end
                    # Nor do they cross a torus's seam, where the mask's rows start again.
                    row = y if 0 <= y < height else y % height
                    count = min(_ROWS_PER_CALL, limit - y, height - row)
                    mask = unmasked + 8 * ((row + 1) * stride + 1)
                    total = counts + 8 * (1 + generation + done) if top <= y < bottom else counts
                    read = source + 8 * (y - origin) * stride
                    write = output + 8 * (y - output_origin) * stride
                    # A row's cells start at its second word.
                    places = read + 8, band_plane, write + 8, output_plane
                    sizes = stride, count, words
                    call(kernel, (*places, *sizes, parity, -(y & 1), mask, columns, total))
                    for plane in range(planes):
                        rows = words_at(write + 8 * plane * output_plane)
                        _set_ghosts(rows, count, stride, width, -wrap_x if extra_rows else 0)
                    y += count
                source, target = target, source
        cells, spare = spare, cells
