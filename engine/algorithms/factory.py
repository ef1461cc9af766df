"""Makes the object that holds and steps a world's cells (its *universe*) for a named engine.

If that engine cannot run the world, it says why. The code in `auto/`, which chooses among the
engines, gets its universes, compiled code and GPU only from a `UniverseFactory`, so a test can
replace them all with a subclass.
"""

import math
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from lifescope.engine.algorithms import loading
from lifescope.engine.algorithms.activity import Activity, dense_cost, sparse_cost
from lifescope.engine.algorithms.dense import Board, Tube, make_board, sizes, tube
from lifescope.engine.algorithms.gpu import backend
from lifescope.engine.algorithms.hashlife import HashLife
from lifescope.engine.algorithms.tiles import Tiles
from lifescope.engine.algorithms.universe import Universe
from lifescope.engine.grid.blocks import MAX_EXTENT
from lifescope.engine.grid.cells import Cells
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.topology import Surface, Topology
from lifescope.engine.rules import Rule
from lifescope.engine.rules.larger_than_life import LargerThanLife
from lifescope.engine.system import waits
from lifescope.engine.system.choices import ENGINES
from lifescope.engine.system.errors import Advice, GpuError, LimitError, OptionError, quoted
from lifescope.engine.system.memory import Budget

BYTES_PER_BLOCK = 4096
"""The approximate bytes that HashLife or the sparse tile engine needs for 64×64 two-state cells.

A rule with more states needs this much for each bit that it stores per cell.
"""

_FEW_BLOCKS = 512  # A pattern with no more blocks than this is small.
_compiled_rules: set[int] = set()
"""A hash of each (engine's module, world's rule) pair for which this process has compiled code.

Storing only hashes lets the rule objects be freed.
"""


def check_engine(engine: str) -> None:
    """Raise `OptionError` unless `engine` is one of `ENGINES`."""
    if not isinstance(engine, str) or engine not in ENGINES:
        raise OptionError(f"there is no engine {quoted(engine)}; use {', '.join(ENGINES)}")


@dataclass(frozen=True)
class UniverseFactory:
    """A maker of `Universe` objects, which hold and step cells, on any engine.

    All that it makes have the same rule, grid and memory budget.
    """

    rule: Rule
    topology: Topology
    budget: Budget
    is_sparse: bool = field(default=False, kw_only=True)
    """Whether the numpy and numba engines store only the occupied tiles of a bounded grid.

    If false, they store the whole grid as one array. They always store the infinite grid as tiles.
    """

    def __post_init__(self) -> None:
        topology = self.topology
        if topology.offset_rows is None:
            return
        if topology.rect is None or topology.is_twisted:
            raise OptionError(
                "a hexagonal grid with offset rows can have only dead or wrapping edges"
            )
        if topology.surface is Surface.TORUS and topology.height % 2:
            raise OptionError(
                f"{topology.height} offset rows cannot wrap, as the first and last would be "
                "shifted alike; use an even number of rows, or dead edges"
            )

    def make(self, engine: str, cells: Cells, generation: int) -> Universe:
        """Return a `Universe`, which holds `cells` and steps them on `engine`.

        Wait for the engine's compiled code to load.
        """
        if engine == "hashlife":
            if self.is_larger_than_life:
                raise OptionError("HashLife cannot run Larger than Life rules", Advice.USE_AUTO)
            if not self.topology.is_open:
                raise OptionError("HashLife needs the unbounded plane", Advice.USE_PLANE)
            waits.finished(self.load(engine)).result()
            return self._on_hashlife(cells, generation)
        if engine == "gpu":
            if lack := backend.unsupported_feature(self.rule):
                raise OptionError(f"the GPU engine cannot run {lack}", Advice.USE_AUTO)
            if self.topology.rect is None:
                raise OptionError("the GPU engine needs a bounded board", Advice.GIVE_SIZE)
            if self.topology.is_twisted:
                raise OptionError(
                    "the GPU engine can run only boards with dead or wrapping edges",
                    Advice.USE_AUTO,
                )
            try:
                return backend.make_board(cells, self.rule, self.topology, generation, self.budget)
            except GpuError as error:
                raise GpuError(error.cause, Advice.USE_CPU) from error
        universe = self._on_numpy(cells, generation)
        if engine == "numba":
            waits.finished(self.load(engine)).result()
            self.prepare_rule(engine)
            universe.use_numba()
        return universe

    @property
    def is_larger_than_life(self) -> bool:
        """Whether the rule is Larger than Life, which needs a kind of universe of its own."""
        return isinstance(self.rule, LargerThanLife)

    @property
    def suits_tiles(self) -> bool:
        """Whether the sparse tile algorithm can run this rule on this grid.

        It needs empty space to be stored as 0, and coordinates that fit in a machine word.
        """
        topology = self.topology
        if self.is_larger_than_life:
            return False
        if topology.mask and topology.is_thin:
            return False  # Tiles need a mask in blocks, which would inflate this one.
        fits_coordinates = max(topology.width, topology.height) <= MAX_EXTENT
        has_dead_background = not (
            self.rule.steps_true_cells(topology) or self.rule.fills_empty_space
        )
        return fits_coordinates and has_dead_background

    @property
    def suits_plane(self) -> bool:
        """Whether cells far from the grid's edges evolve as they would on the unbounded plane."""
        return self.topology.offset_rows is None and self.topology.mask is None

    def suited_to(self, cells: Cells) -> "UniverseFactory":
        """Return the `UniverseFactory` that `engine="auto"` should use first for these cells.

        The result is `self`, or a copy with `is_sparse` set if storing only the occupied tiles
        would beat storing the whole grid as one array.
        """
        if self.is_sparse or self.topology.is_open or not self.suits_tiles:
            return self
        sparse = replace(self, is_sparse=True)
        words = self.dense_words(cells.bounds)
        # A board holds two generations, in words of 8 bytes.
        if 16 * words * self.rule.planes > self.budget.limit:
            return sparse
        blocks = cells.block_count
        if (blocks + _FEW_BLOCKS) * BYTES_PER_BLOCK * self.rule.planes > self.budget.limit:
            return self
        engine = "numba" if sparse.is_loaded("numba") else "numpy"
        cost = sparse_cost(Activity.guessed(blocks), engine, math.inf)
        return sparse if cost < dense_cost(words, self.topology, engine) / 2 else self

    def dense_words(self, bounds: Rect | None) -> int:
        """Return the size of a whole-grid array of cells, in 64-bit words at one bit a cell.

        If the grid is infinite along one axis, the array is sized to cover `bounds`.
        """
        rect = self.topology.rect or tube.rect_for(bounds, self.topology)
        size = sizes.board_bytes(
            rect.width, rect.height, self.rule, replace(self.topology, mask=None)
        )
        return size // (16 * self.rule.planes)

    def make_first(self, cells: Cells, generation: int) -> Universe:
        """Return the `Universe` in which an `engine="auto"` world starts; load no compiled code."""
        if self.is_larger_than_life:
            return self._on_numpy(cells, generation)
        # What was saved as a large tree is presumably best run as one.
        takes_trees = self.topology.is_open or (self.is_sparse and self.suits_plane)
        if takes_trees and cells.is_compressed and not self._is_small(cells):
            return self._on_hashlife(cells, generation)
        try:
            return self._on_numpy(cells, generation)
        except LimitError:
            # A run that outgrew its tiles and went on as a tree must open in the same memory.
            if not self.topology.is_open or cells.nbytes > self.budget.limit:
                raise
            tree = self._on_hashlife(cells, generation)
            if tree.nbytes > self.budget.limit:
                raise
            return tree

    def load(self, engine: str) -> Future[object]:
        """Start loading "numba" or "hashlife" on another thread, unless that has been done."""
        return loading.load(self._module_of(engine))

    def prepare_rule(self, engine: str) -> None:
        """Record that `engine`, which must be loaded, is about to run the rule.

        HashLife would compile the rule during its first step, so do that now, before any timing.
        """
        if engine == "hashlife":
            from lifescope.engine.algorithms.hashlife.kernel import kernel_for

            kernel_for(self.rule.circuit)
        _compiled_rules.add(hash((self._module_of(engine), self.rule)))

    def is_compiled(self, engine: str) -> bool:
        """Return whether this process has already compiled the world's rule for `engine`."""
        return hash((self._module_of(engine), self.rule)) in _compiled_rules

    def is_cached(self, engine: str) -> bool:
        """Return whether `engine` will load quickly, because its code is in the cache on disk."""
        return loading.is_cached(self._module_of(engine))

    def is_loaded(self, engine: str) -> bool:
        return loading.is_loaded(self._module_of(engine))

    @property
    def suits_gpu(self) -> bool:
        """Whether a GPU could step this rule and grid, if the machine has one."""
        is_plain_board = self.topology.rect is not None and not self.topology.is_twisted
        return is_plain_board and not backend.unsupported_feature(self.rule)

    def find_gpu(self) -> Future[bool]:
        """Start finding out, on another thread, whether there is a hardware GPU to step on.

        The future holds a `GpuError` if there is one but it gets this rule wrong.
        """
        return loading.prepare(lambda: backend.gpu_passes_self_check(self.rule, self.topology))

    def _module_of(self, engine: str) -> str:
        """Return the name of the module that holds the compiled code which `engine` needs."""
        if engine == "hashlife":
            return loading.HASHLIFE
        if self.is_larger_than_life:
            return loading.LARGER_THAN_LIFE
        return loading.TILES if self.topology.is_open or self.is_sparse else loading.BOARD

    def _is_small(self, cells: Cells) -> bool:
        """Return whether a pattern saved as a quadtree is small enough to run without HashLife.

        It must occupy few 64×64 squares, and its bounding box must not be vast.
        """
        extent = max(cells.bounds.width, cells.bounds.height) if cells.bounds else 0
        most_blocks = min(_FEW_BLOCKS, self.budget.limit // (BYTES_PER_BLOCK * self.rule.planes))
        return cells.block_count <= most_blocks and extent < (1 << 32)

    def _on_hashlife(self, cells: Cells, generation: int) -> HashLife:
        if not cells.is_compressed:
            cells = cells.plain_blocks(self.budget)
        return HashLife(cells, self.rule, generation, self.budget)

    def _on_numpy(self, cells: Cells, generation: int) -> Universe:
        rule = self.rule
        topology = self.topology
        budget = self.budget
        if isinstance(rule, LargerThanLife):
            from lifescope.engine.algorithms.larger_than_life import LargerThanLifeUniverse

            return LargerThanLifeUniverse(cells, rule, topology, generation, budget)
        if topology.is_open:
            return Tiles(
                cells.blocks(budget, Advice.USE_HASHLIFE), rule, topology, generation, budget
            )
        if self.is_sparse:
            return Tiles(cells.blocks(budget, Advice.USE_PLANE), rule, topology, generation, budget)
        if topology.rect is None:
            return Tube(cells.blocks(budget, Advice.USE_PLANE), rule, topology, generation, budget)
        Board.check_fits(topology.width, topology.height, rule, budget, Advice.USE_PLANE, topology)
        blocks = cells.blocks(budget, Advice.USE_PLANE)
        return make_board(blocks, rule, topology, topology.rect, generation)
