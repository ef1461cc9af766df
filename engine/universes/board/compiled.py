"""The numba side of a board: several generations of a band of rows, while it is in the cache."""

# mypy: allow-untyped-decorators
from typing import Any

from numba import njit

from lifescope.engine.kernels.cache import compiled
from lifescope.engine.kernels.intrinsics import call, words_at

# The kernel runs down strips, so a call gets few enough rows for the next strip to find them in L1.
_ROWS_PER_CALL = 32


@njit
def _set_ghosts(row: Any, rows: int, stride: int, width: int, wrap: int) -> None:
    """Drops the bits beyond each row's end and, if `wrap` is all ones, joins the two ends."""
    last, east, bit = 1 + (width - 1 >> 6), 1 + (width >> 6), width & 63
    kept, up = ~(-1 << bit), -width & 63
    for start in range(0, rows * stride, stride):
        row[start] = row[start + last] << up & wrap
        row[start + east] = row[start + east] & kept | (row[start + 1] & 1 & wrap) << bit


@njit
def _copy(source: Any, target: Any, count: int) -> None:
    for word in range(count):
        target[word] = source[word]


@compiled(17, "void")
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
) -> None:
    """Writes rows `first_row` to `end_row`, `depth * rounds` generations on, into `spare`.

    Each band is copied to `scratch` with `depth` rows to spare at both ends, which go stale one
    a generation. Several rounds need the whole board, since later ones read what the one before
    wrote; they must be odd in number to end in `spare`. Arrays are given by address.
    """
    board_plane = (height + 2) * stride
    band_plane = (band_rows + 2 * depth) * stride
    words = width + 63 >> 6
    for _ in range(rounds):
        for top in range(first_row, end_row, band_rows):
            bottom = min(top + band_rows, end_row)
            # Row y of the board is row y - origin of the band.
            origin = top - depth
            source, target = scratch, scratch + 8 * planes * band_plane
            for plane in range(planes):
                for y in range(origin, bottom + depth):
                    if wrap_y or -1 <= y <= height:
                        inside = 0 <= y < height
                        row = y % height if wrap_y and not inside else y
                        held = words_at(cells + 8 * (plane * board_plane + (row + 1) * stride))
                        at = 8 * (plane * band_plane + (y - origin) * stride)
                        _copy(held, words_at(source + at), stride)
                        if not (inside or wrap_y):
                            _copy(held, words_at(target + at), stride)

            for done in range(depth):
                margin = depth - 1 - done
                start, end = top - margin, bottom + margin
                if not wrap_y:
                    start, end = max(start, 0), min(end, height)
                parity = -(odd + done & 1)
                # The last generation goes straight to the board.
                out, out_plane, out_origin = target, band_plane, origin
                if margin == 0:
                    out, out_plane, out_origin = spare, board_plane, -1
                if done == 0 and not ghosts_given:
                    for plane in range(planes):
                        rows = words_at(
                            source + 8 * (plane * band_plane + (start - 1 - origin) * stride)
                        )
                        _set_ghosts(rows, end - start + 2, stride, width, -wrap_x)
                for y in range(start, end, _ROWS_PER_CALL):
                    count = min(_ROWS_PER_CALL, end - y)
                    read = source + 8 * ((y - origin) * stride + 1)
                    write = out + 8 * (y - out_origin) * stride
                    call(
                        kernel,
                        (
                            read,
                            band_plane,
                            write + 8,
                            out_plane,
                            stride,
                            count,
                            words,
                            parity,
                            -(y & 1),
                        ),
                    )
                    for plane in range(planes):
                        rows = words_at(write + 8 * plane * out_plane)
                        _set_ghosts(rows, count, stride, width, -wrap_x if margin else 0)
                source, target = target, source
        cells, spare = spare, cells
        odd += depth
