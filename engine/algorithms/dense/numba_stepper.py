"""Steps a finite grid with compiled code, taking each band of rows through several generations.

A large grid does not fit in the processor's cache, so stepping all of it once for each generation
would wait on memory. Instead a band is copied to scratch memory, with `depth` extra rows at either
end, and is stepped there `depth` times. The outermost rows lack their own neighbours, so a row is
lost at each end in every generation, and just the band itself is left. With a depth of 3:

    generation    0   1   2   3
    extra rows    █
                  █   █
                  █   █   █
    the band      █   █   █   █ ──► the spare array
                  █   █   █   █ ──►
    extra rows    █   █   █
                  █   █
                  █

Bands read only the old array and write only their own rows, so threads can take them in any order.
`sizes.plan_threads` chooses the bands' height, their depth and the number of threads.

If a band goes through enough generations, its cells are reordered on their way to scratch memory,
which makes them faster to step (see `interleaving.py`), and are put back in order on their way out.
"""

from functools import cache, cached_property, partial

import numpy as np

from lifescope.engine.algorithms.dense.edges import Edges
from lifescope.engine.algorithms.dense.interleaving import (
    interleave_row,
    interleaved,
    interleaving_pays,
    restore_row,
    set_interleaved_ghosts,
)
from lifescope.engine.algorithms.dense.kernel import rows_kernel
from lifescope.engine.algorithms.dense.shares import CALL_WORDS, RowSharer
from lifescope.engine.algorithms.dense.sizes import plan_threads
from lifescope.engine.algorithms.universe import Stop
from lifescope.engine.codegen.functions import compiled, helper
from lifescope.engine.codegen.intrinsics import call_kernel, words_at
from lifescope.engine.grid.bits import Integers, Words, divided_up, last_word_mask
from lifescope.engine.rules.circuit import Circuit
from lifescope.engine.system.threads import cores

# The kernel runs down one narrow strip after another. A call gets few enough rows that the next
# strip finds them in the first-level cache.
_ROWS_PER_CALL = 32


@helper
def _set_plain_ghosts(address: int, rows: int, stride: int, width: int, wrap: int) -> None:
    """Set the *ghost cells*, just beyond both ends of `rows` rows of cells from `address` on.

    If `wrap` is 1, each ghost cell copies the cell at the far end of its row. If `wrap` is 0, the
    ghost cells are cleared. `edges.py` shows the layout.
    """
    words = words_at(address)
    last_word = 1 + ((width - 1) >> 6)
    to_top_bit = -width & 63
    east_word = 1 + (width >> 6)
    east_bit = width & 63
    cell_bits = ~(-1 << east_bit)
    for row in range(rows):
        start = row * stride
        words[start] = (words[start + last_word] << to_top_bit) & -wrap
        first_cell = words[start + 1] & wrap
        words[start + east_word] = (words[start + east_word] & cell_bits) | (first_cell << east_bit)


@helper
def _set_ghosts(
    address: int, rows: int, stride: int, width: int, wrap: int, is_interleaved: int
) -> None:
    if is_interleaved:
        set_interleaved_ghosts(address, rows, stride, width, wrap)
    else:
        _set_plain_ghosts(address, rows, stride, width, wrap)


@helper
def _copy(source: int, target: int, count: int) -> None:
    source_words, target_words = words_at(source), words_at(target)
    for word in range(count):
        target_words[word] = source_words[word]


@compiled("void")
def step_rows(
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
    interleave: int,
) -> None:
    """Step a finite grid's rows `first_row` to `end_row - 1` by `depth * rounds` generations.

    The rows are taken in bands of `band_rows`. Each band is copied to scratch memory with `depth`
    extra rows at either end, is stepped there `depth` times, and is written to `spare`. That sweep
    over the rows is done `rounds` times. More than one sweep needs the whole grid, since each reads
    what the one before wrote, and overwrites `cells`. For the last sweep to end in `spare`,
    `rounds` must be odd.

    `kernel` is the address of a `rows_kernel`. `cells`, `spare` and `scratch` are the addresses of
    the grid's two arrays and of this thread's scratch memory, which holds two generations of a
    band. `ghosts_given` says that the caller has filled in the border of neighbours just outside
    the grid, as it must for edges that are joined with a flip, a turn or a shift. `odd` is the
    parity of the first generation.

    A kernel compiled with a mask needs `unmasked`, the address of a bitmap that is 0 where a cell
    must stay dead. A kernel that counts the population needs `columns` (see `rows_kernel`). Such a
    kernel adds these rows' population after n generations to word n of `counts`. Word 0 takes the
    counts of the extra rows, and means nothing.

    `interleave` says that the kernel was compiled for reordered rows (see `interleaving.py`).
    """
    # The number of words in one plane of the board, and in one plane of the scratch memory.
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
                        board_row = cells + 8 * (plane * board_plane + (row + 1) * stride)
                        offset = 8 * (plane * band_plane + (y - origin) * stride)
                        if interleave:
                            interleave_row(board_row + 8, source + offset + 8, words)
                        else:
                            _copy(board_row, source + offset, stride)
                        if not (is_inside or wrap_y):
                            # A row of ghosts is never stepped, so copy it to both generations.
                            _copy(board_row, target + offset, stride)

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
                if extra_rows == 0 and not interleave:
                    # The last generation of plain rows goes straight to the board.
                    output = spare
                    output_plane = board_plane
                    output_origin = -1
                if done == 0 and not ghosts_given:
                    for plane in range(planes):
                        offset = 8 * (plane * band_plane + (start - 1 - origin) * stride)
                        _set_ghosts(
                            source + offset, end - start + 2, stride, width, wrap_x, interleave
                        )

                y = start
                while y < end:
                    # One call steps either the band's own rows or extra rows, since only the band's
                    # own are counted.
                    limit = top if y < top else bottom if y < bottom else end
                    # It also stops at a torus's joined edge, where the mask's rows start again.
                    row = y if 0 <= y < height else y % height
                    count = min(_ROWS_PER_CALL, limit - y, height - row)
                    mask = unmasked + 8 * ((row + 1) * stride + 1)
                    total = counts + 8 * (1 + generation + done) if top <= y < bottom else counts
                    read = source + 8 * (y - origin) * stride
                    write = output + 8 * (y - output_origin) * stride
                    # A row's cells start at its second word.
                    addresses = read + 8, band_plane, write + 8, output_plane
                    sizes = stride, count, words
                    call_kernel(
                        kernel, (*addresses, *sizes, parity, -(y & 1), mask, columns, total)
                    )
                    for plane in range(planes):
                        rows = write + 8 * plane * output_plane
                        if extra_rows:
                            _set_ghosts(rows, count, stride, width, wrap_x, interleave)
                            continue
                        board_rows = spare + 8 * (plane * board_plane + (y + 1) * stride)
                        if interleave:
                            for row in range(count):
                                offset = 8 * (row * stride + 1)
                                restore_row(rows + offset, board_rows + offset, words)
                        _set_plain_ghosts(board_rows, count, stride, width, 0)
                    y += count
                source, target = target, source
        cells, spare = spare, cells


class NumbaBoardStepper:
    """Steps a finite grid's array of cells with compiled code, sharing the rows among threads."""

    def __init__(self, circuit: Circuit, edges: Edges, unmasked: Words | None) -> None:
        self._unmasked = unmasked
        self._has_mask = unmasked is not None
        self._kernel = cache(partial(rows_kernel, circuit, self._has_mask))
        """A cached function that returns the compiled kernel which steps the grid's rows.

        Its two arguments are the options `counts` and `is_interleaved` of `rows_kernel`.
        """
        self._circuit = circuit
        self._edges = edges
        self._row_words = circuit.planes * edges.stride
        # The ghosts of twisted edges come from all over the board, so no band can run ahead.
        most_depth = 1 if edges.twisted else edges.height
        self._plan = plan = plan_threads(edges.height, self._row_words, cores(), most_depth)
        self._sharer = RowSharer(edges.height)
        scratch = 2 * (plan.band_rows + 2 * plan.depth) * self._row_words
        self._scratch = np.zeros((plan.threads, scratch), np.uint64)
        self._scratch_addresses = [row.ctypes.data for row in self._scratch]
        shape = circuit.planes, edges.stride, edges.width, edges.height
        joins = int(edges.wrap_x), int(edges.wrap_y), int(edges.twisted)
        self._board_arguments = *shape, *joins, 0 if unmasked is None else unmasked.ctypes.data
        # The kernel for a long run is compiled here, and any other when it is first needed.
        self._kernel(False, self._interleaves(plan.depth))

    def _interleaves(self, depth: int) -> bool:
        # The kernel reads a mask straight from the board, where its rows are plain.
        return not self._has_mask and interleaving_pays(self._circuit, self._edges.words, depth)

    @cached_property
    def _columns(self) -> Words:
        """A bit mask for one stored row: 1 for the grid's real cells, and 0 for padding."""
        edges = self._edges
        columns = np.zeros(edges.stride, np.uint64)
        columns[: edges.words] = ~np.uint64(0)
        columns[edges.words - 1] = last_word_mask(edges.width)
        return columns

    @cached_property
    def _interleaved_columns(self) -> Words:
        columns = self._columns.copy()
        columns[: self._edges.words] = interleaved(columns[: self._edges.words])
        return columns

    def step_once(self, cells: Words, spare: Words, generation: int) -> None:
        """Write the next generation of the array `cells` to `spare`, with the least overhead.

        The grid's edges must not be joined with a flip, a turn or a shift.
        """
        arrays = cells.ctypes.data, spare.ctypes.data, self._scratch_addresses[0]
        rows = 0, self._edges.height, self._plan.band_rows
        kernel = self._kernel(False, False).address
        step_rows(kernel, *arrays, *self._board_arguments, *rows, 1, 1, generation & 1, 0, 0, 0)

    def step(
        self,
        cells: Words,
        spare: Words,
        generation: int,
        wanted: int,
        stop: Stop,
        counts: Integers | None = None,
    ) -> int:
        edges = self._edges
        threads, depth, band_rows = self._plan
        if wanted < depth:
            depth = wanted
            threads = plan_threads(edges.height, self._row_words, threads, depth).threads
        # Divide the generations evenly among the sweeps over the rows. A last sweep of only a few
        # generations would not be interleaved, and so would need a second kernel.
        depth = divided_up(wanted, divided_up(wanted, depth))
        work = depth * edges.height * self._row_words
        rounds = 1
        if threads == 1 and not edges.twisted:
            # One thread can go over a small board many times in one call, if that number is odd.
            affordable = max(1, min(wanted // depth, CALL_WORDS // work))
            rounds = affordable if affordable % 2 else affordable - 1

        is_interleaved = self._interleaves(depth)
        kernel = self._kernel(counts is not None, is_interleaved)
        generations = depth * rounds
        # Each thread counts its own rows. Word 0 of its counts is a throwaway; see `step_rows`.
        thread_counts = None if counts is None else np.zeros((threads, 1 + generations), np.int64)
        arrays = cells.ctypes.data, spare.ctypes.data

        def step_share(thread: int, top: int, bottom: int) -> None:
            counting = 0, 0
            if thread_counts is not None:
                columns = self._interleaved_columns if is_interleaved else self._columns
                counting = columns.ctypes.data, thread_counts[thread].ctypes.data
            rows = top, bottom, band_rows
            step_rows(
                kernel.address,
                *arrays,
                self._scratch_addresses[thread],
                *self._board_arguments,
                *rows,
                depth,
                rounds,
                generation & 1,
                *counting,
                is_interleaved,
            )

        if edges.twisted:
            edges.fill(cells)
        try:
            finished = self._sharer.sweep(step_share, work, threads, stop)
        finally:
            if edges.twisted:
                edges.clear(cells)
        if counts is not None and thread_counts is not None:
            counts[:generations] = thread_counts[:, 1:].sum(axis=0)
        return generations if finished else 0
