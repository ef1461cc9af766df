"""Makes the universe for a named engine, or says why it cannot."""

from dataclasses import dataclass

from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.cells.quadtree import Cells
from lifescope.engine.errors import Advice, GpuError, OptionError, quoted
from lifescope.engine.rules import Rule
from lifescope.engine.space.topology import Surface, Topology
from lifescope.engine.support.memory import Budget
from lifescope.engine.universes import loading
from lifescope.engine.universes.board import Board, Tube
from lifescope.engine.universes.hashlife import HashLife
from lifescope.engine.universes.protocol import Universe
from lifescope.engine.universes.tiles import Tiles

ENGINES = ("auto", "numpy", "numba", "gpu", "hashlife")


def check_engine(engine: str) -> None:
    if engine not in ENGINES:
        raise OptionError(f"there is no engine {quoted(str(engine))}; use {', '.join(ENGINES)}")


@dataclass(frozen=True)
class UniverseFactory:
    """What stays the same as a world moves between universes."""

    rule: Rule
    topology: Topology
    budget: Budget

    def __post_init__(self) -> None:
        topology = self.topology
        if topology.offset_rows is None:
            return
        if not self.suits_gpu:
            raise OptionError("a hexagonal grid with offset rows has dead or wrapping edges only")
        if topology.surface is Surface.TORUS and topology.height % 2:
            raise OptionError(
                f"{topology.height} offset rows cannot wrap, as the first and last would be "
                "shifted alike; use an even number, or dead edges"
            )

    @property
    def numba_module(self) -> str:
        return loading.TILES if self.topology.is_open else loading.BOARD

    @property
    def suits_gpu(self) -> bool:
        return self.topology.rect is not None and not self.topology.is_twisted

    def make(self, engine: str, cells: Cells, generation: int) -> Universe:
        if engine == "hashlife":
            if not self.topology.is_open:
                raise OptionError("HashLife needs the unbounded plane", Advice.USE_PLANE)
            loading.load(loading.HASHLIFE).result()
            return HashLife(cells, self.rule, generation, self.budget)
        if engine == "gpu":
            if self.topology.rect is None:
                raise OptionError("the GPU engine needs a bounded board", Advice.GIVE_SIZE)
            if not self.suits_gpu:
                raise OptionError("the GPU engine has dead or wrapping edges only", Advice.USE_AUTO)
            try:
                return self.on_gpu(cells, generation)
            except GpuError as error:
                raise GpuError(str(error), Advice.USE_CPU) from error
        universe = self.on_cpu(cells, generation)
        if engine == "numba":
            loading.load(self.numba_module).result()
            universe.use("numba")
        return universe

    def on_cpu(self, cells: Cells, generation: int) -> Board | Tube | Tiles:
        """On numpy."""
        rule, topology, budget = self.rule, self.topology, self.budget
        if topology.is_open:
            return Tiles(cells.blocks(budget, Advice.USE_HASHLIFE), rule, generation, budget)
        if topology.rect is None:
            return Tube(cells.blocks(budget, Advice.USE_PLANE), rule, topology, generation, budget)
        return Board(self._for_board(cells), rule, topology, topology.rect, generation)

    def on_gpu(self, cells: Cells, generation: int) -> Universe:
        from lifescope.engine.universes import gpu

        blocks, card = self._for_board(cells), gpu.open_card()
        gpu.check_driver(card, self.rule, self.topology.surface)
        return gpu.GpuBoard(card, blocks, self.rule, self.topology, generation)

    def _for_board(self, cells: Cells) -> Blocks:
        way_out = Advice.USE_PLANE
        Board.check_fits(self.topology.width, self.topology.height, self.rule, self.budget, way_out)
        return cells.blocks(self.budget, way_out)
