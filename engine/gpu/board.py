"""The universe for a finite grid with dead or wrapping edges, on the card."""

from lifescope.engine.cells import bits
from lifescope.engine.cells.bits import States
from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.cells.raster import BLANK, Raster
from lifescope.engine.geometry import Rect
from lifescope.engine.gpu.bands import Bands
from lifescope.engine.gpu.card import Card, Runner
from lifescope.engine.gpu.kernel import TileShape
from lifescope.engine.gpu.stepper import Stepper
from lifescope.engine.gpu.survey import Survey
from lifescope.engine.rules import Rule
from lifescope.engine.topology import Surface, Topology
from lifescope.engine.universe import Stop


class GpuBoard:
    engine = "gpu"

    def __init__(
        self,
        card: Card,
        cells: Blocks,
        rule: Rule,
        topology: Topology,
        generation: int,
        shape: TileShape | None = None,
    ) -> None:
        self.generation = generation
        self._rule, self._rect = rule, Rect.centred(topology.width, topology.height)
        self._bands = Bands(card, topology.width, topology.height, rule.planes)
        for top, words in cells.dense_bands(self._rect):
            self._bands.write(top, rule.encode(words))
        runner, wrap = Runner(card), topology.surface is Surface.TORUS
        shape = shape or TileShape.default(card, rule.planes)
        self._stepper = Stepper(self._bands, runner, rule.circuit, wrap, shape)
        self._survey = Survey(self._bands, runner, rule)
        self._census: tuple[int, Rect | None] | None = None

    def step(self, generations: int, stop: Stop) -> None:
        self._census = None
        self.generation += self._stepper.step(self.generation, generations, stop)

    def population(self) -> int:
        return self._counted()[0]

    def bounds(self) -> Rect | None:
        local = self._counted()[1]
        return local and local.moved(self._rect.x, self._rect.y)

    def read(self, rect: Rect) -> States:
        local = rect.moved(-self._rect.x, -self._rect.y)
        words = bits.crop(self._bands.read(local.y, local.bottom), local.x, local.width)
        return bits.unpack(self._rule.decode(words), local.width)

    def raster(self, view: Rect, shift: int) -> Raster:
        rect = self._rect
        if (seen := view.overlap(rect)) is None:
            return BLANK
        area = seen.moved(-rect.x, -rect.y).coarsened(shift)
        texels = self._survey.texels(area, shift)
        return Raster(texels, rect.x + (area.x << shift), rect.y + (area.y << shift), shift)

    def snapshot(self) -> Blocks:
        return Blocks.from_bands(
            self._rect,
            self._rule.state_bits,
            lambda rows: self._rule.decode(self._bands.read(rows.start, rows.stop)),
        )

    def _counted(self) -> tuple[int, Rect | None]:
        self._census = self._census or self._survey.census()
        return self._census
