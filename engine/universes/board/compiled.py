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

from lifescope.engine.kernels.cache import compiled
from lifescope.engine.kernels.intrinsics import call, set_bits, words_at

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


@njit(inline="always")
def _occupied(words: Any, word: int, planes: int, plane_words: int) -> int:
    cells = words[word]
    for plane in range(1, planes):
        cells |= words[word + plane * plane_words]
    return int(cells)


@njit
def _count(words: Any, rows: int, stride: int, width: int, planes: int, plane_words: int) -> int:
    """The cells of these rows that are not 0, without their ghosts."""
    last_word = 1 + ((width - 1) >> 6)
    to_top_bit = -width & 63
    total = 0
    for start in range(0, rows * stride, stride):
        if planes == 1:
            # With no loop inside it, this one is vectorised.
            for word in range(start + 1, start + last_word):
                total += set_bits(words[word])
        else:
            for word in range(start + 1, start + last_word):
                total += set_bits(_occupied(words, word, planes, plane_words))
        total += set_bits(_occupied(words, start + last_word, planes, plane_words) << to_top_bit)
    return total


@compiled(18, "void")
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
    first_row: int,
    end_row: int,
    band_rows: int,
    depth: int,
    rounds: int,
    odd: int,
    counts: int,
) -> None:
    """Writes rows `first_row` to `end_row`, `depth * rounds` generations on, into `spare`.

    Several rounds need the whole board, since each reads what the one before wrote, and they must
    be odd in number to end in `spare`. Arrays are given by address.

    Unless `counts` is 0, these rows' population after each generation is added to a word of it.
    """
    # The words in a plane of the board, and in one of the scratch.
    board_plane = (height + 2) * stride
    band_plane = (band_rows + 2 * depth) * stride
    words = (width + 63) >> 6
    for _ in range(rounds):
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
                parity = -((odd + done) & 1)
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

                for y in range(start, end, _ROWS_PER_CALL):
                    count = min(_ROWS_PER_CALL, end - y)
                    read = source + 8 * (y - origin) * stride
                    write = output + 8 * (y - output_origin) * stride
                    # A row's cells start at its second word.
                    places = read + 8, band_plane, write + 8, output_plane
                    call(kernel, (*places, stride, count, words, parity, -(y & 1)))
                    if counts:
                        # The extra rows are another band's to count.
                        first = max(y, top)
                        own = words_at(write + 8 * (first - y) * stride)
                        own_rows = min(y + count, bottom) - first
                        found = _count(own, own_rows, stride, width, planes, output_plane)
                        words_at(counts)[done] += found
                    for plane in range(planes):
                        rows = words_at(write + 8 * plane * output_plane)
                        _set_ghosts(rows, count, stride, width, -wrap_x if extra_rows else 0)
                source, target = target, source
        cells, spare = spare, cells
        odd += depth
        if counts:
            counts += 8 * depth
