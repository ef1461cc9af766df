"""The child process that has the card. `remote/process.py` starts it, and tells how they talk."""

import time
from collections.abc import Callable

from lifescope.engine.algorithms.gpu.child.board import GpuBoard
from lifescope.engine.algorithms.gpu.child.card import open_card
from lifescope.engine.algorithms.gpu.child.self_check import check_driver
from lifescope.engine.grid.bits import Words
from lifescope.engine.grid.blocks import Blocks
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.raster import Raster, StateColours
from lifescope.engine.grid.topology import Topology
from lifescope.engine.rules import Rule

_ASK_EVERY_SECONDS = 0.02


class Server:
    """What the parent may ask for. It knows each board by a number."""

    def __init__(self, shall_stop: Callable[[], bool]) -> None:
        self._shall_stop = shall_stop
        self._boards: dict[int, GpuBoard] = {}

    def describe(self) -> tuple[str, bool]:
        card = open_card()
        return card.name, card.is_hardware

    def check(self, rule: Rule, topology: Topology) -> None:
        check_driver(open_card(), rule, topology)

    def make(self, number: int, rule: Rule, topology: Topology) -> int:
        """An empty board. Gives its bytes."""
        self.check(rule, topology)
        self._boards[number] = GpuBoard(open_card(), Blocks.empty(), rule, topology, 0)
        return self._boards[number].nbytes

    def drop(self, number: int) -> None:
        self._boards.pop(number, None)

    def step(self, number: int, generation: int, generations: int) -> int:
        """The parent keeps the count, as it may have skipped some. Gives the generation reached."""
        asked = time.perf_counter()

        def stop() -> bool:
            nonlocal asked
            if time.perf_counter() - asked < _ASK_EVERY_SECONDS:
                return False
            asked = time.perf_counter()
            return self._shall_stop()

        board = self._boards[number]
        board.generation = generation
        board.step(generations, stop)
        return board.generation

    def population(self, number: int) -> int:
        return self._boards[number].population()

    def bounds(self, number: int) -> Rect | None:
        return self._boards[number].bounds()

    def raster(self, number: int, view: Rect, shift: int, palette: StateColours | None) -> Raster:
        return self._boards[number].raster(view, shift, palette)

    def read(self, number: int, top: int, bottom: int) -> Words:
        return self._boards[number]._rows(top, bottom)

    def write(self, number: int, top: int, words: Words) -> None:
        self._boards[number]._set_rows(top, words)
