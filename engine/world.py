"""The public `World`: cells, a rule and a generation.

Every public name of the class is in the manual. The work is done by its `Automaton`.
"""

# Without this, `help` would spell `ArrayLike` out over several lines.
from __future__ import annotations

import os
from collections import Counter
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from lifescope import hooks
from lifescope.engine import formats, series
from lifescope.engine.automaton import Automaton
from lifescope.engine.formats import plain_data
from lifescope.engine.grid import arrays
from lifescope.engine.grid.bits import States
from lifescope.engine.grid.geometry import Rect
from lifescope.engine.grid.georeference import Georeference
from lifescope.engine.grid.soup import Soup
from lifescope.engine.indexing import parse_region, picked
from lifescope.engine.pattern_data import PatternData, PatternValue
from lifescope.engine.rules.notation import GivenRule, RuleRequest, spell_for_user
from lifescope.engine.system import atomic, notices
from lifescope.engine.system.choices import IDENTIFY_GENERATIONS
from lifescope.engine.system.errors import GpuError, OptionError, describe_value, quoted
from lifescope.engine.system.memory import Budget
from lifescope.engine.system.numbers import whole_number

if TYPE_CHECKING:
    from lifescope.engine.analysis.identity import Identity


class World:
    """The cells of a cellular automaton, with their rule and generation.

    Make one with `load`, `parse`, `soup`, `from_array` or `from_grid`, and not by calling the
    class. One thread at a time may use it.

    ``world[row, column]`` reads and writes cells. A board is indexed like its array, and the plane
    by y and x. Worlds can be pickled, and compared with ``==``.

    Examples
    --------
    >>> import lifescope as ls
    >>> world = ls.parse("3o!")
    >>> world[10:12, 10:12] = 1
    >>> world.step(100).population
    7
    """

    # Slots make `world.edges = "dead"` an error, and not a new attribute that does nothing.
    __slots__ = "__weakref__", "_automaton"
    # Pickles name the class by this module, which stays the same when the source moves.
    __module__ = "lifescope"

    def __init__(
        self,
        pattern: PatternData,
        name: str,
        engine: str,
        budget: Budget,
        soup: Soup | None = None,
        georeference: Georeference | None = None,
        is_copy: bool = False,
    ) -> None:
        """Start a world from a pattern. This is internal; use `load` and the like.

        If the GPU cannot take the cells, raise `GpuError`. But a world that is being copied or
        unpickled (`is_copy`) falls back to the CPU instead.
        """
        current = plain_data.upgrade_old_pattern(pattern)
        try:
            self._automaton = Automaton(current, name, engine, budget, soup, georeference)
        except GpuError as error:
            is_old_pickle = current is not pattern
            if not (is_copy or is_old_pickle):
                raise
            self._automaton = Automaton(current, name, "numba", budget, soup, georeference)
            notices.tell(f"{error.cause}; opening {quoted(name)} on the CPU")

    def _parts(self) -> plain_data.WorldParts:
        own = self._automaton
        return plain_data.WorldParts(
            own.snapshot(), own.name, own.wanted_engine, own.budget, own.soup, own.georeference
        )

    def __getstate__(self) -> dict[str, Any]:
        return plain_data.describe_world(self._parts())

    def __setstate__(self, fields: dict[str, Any]) -> None:
        World.__init__(self, *plain_data.read_world(fields), is_copy=True)

    def copy(self) -> World:
        """Return an equal world that steps independently of this one.

        Examples
        --------
        >>> import lifescope as ls
        >>> world = ls.load("glider")
        >>> world.copy().step(4).generation, world.generation
        (4, 0)
        """
        return World(*self._parts(), is_copy=True)

    @property
    def generation(self) -> int:
        """The number of generations that the world has run, as an exact integer.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.load("blinker").step(3).generation
        3
        """
        return self._automaton.generation

    @property
    def population(self) -> int:
        """The number of cells in any state but 0.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.load("glider").population
        5
        """
        return self._automaton.population

    @property
    def bounds(self) -> Rect | None:
        """The smallest `Rect` round the cells in any state but 0, or None if there are none.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.load("r-pentomino").step(1103).bounds
        Rect(x=-240, y=-258, width=501, height=525)
        """
        return self._automaton.bounds

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns in the array that `to_array` returns.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.soup(40, 30).shape
        (30, 40)
        """
        extent = self._automaton.extent
        return (extent.height, extent.width) if extent else (0, 0)

    @property
    def mask(self) -> NDArray[np.bool_] | None:
        """A new array that is True where cells stay dead, or None if the world has no mask.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.from_array([[1, 1, 1]], mask=[[False, False, True]]).mask
        array([[False, False,  True]])
        """
        topology = self._automaton.topology
        if not (topology.mask and topology.rect):
            return None
        arrays.check_size(topology.rect, self._automaton.budget)
        return topology.mask.read(topology.rect)

    @property
    def rule(self) -> str:
        """The rule's canonical spelling, with the bounded grid if there is one.

        Setting it keeps the cells and the generation. It keeps the grid too, unless the new text
        names one. If the new rule has fewer states, History and Super cells become their live
        cells, and other cells that do not fit are cleared, with a logged warning.

        Examples
        --------
        >>> import lifescope as ls
        >>> world = ls.soup(40, 30)
        >>> world.rule = "HighLife"
        >>> world.rule
        'B36/S23:T40,30'
        """
        return spell_for_user(self._automaton.rule, self._automaton.topology)

    @rule.setter
    def rule(self, rule: GivenRule) -> None:
        if rule is None:
            raise OptionError('a rule must be text like "B3/S23", not None')
        if notice := self._automaton.set_rule(RuleRequest.of(rule), keeps_true_cells=True):
            notices.tell(notice)

    @property
    def engine(self) -> str:
        """The engine that is stepping the world now: "numpy", "numba", "gpu" or "hashlife".

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.load("glider", engine="numpy").engine
        'numpy'
        """
        return self._automaton.engine

    @property
    def soup(self) -> Soup | None:
        """The settings that drew the world's first cells, or None if it did not begin as a soup.

        They are the attributes `width`, `height`, `density`, `seed` and `symmetry`.

        Examples
        --------
        >>> import lifescope as ls
        >>> world = ls.soup(64)
        >>> world == ls.soup(64, seed=world.soup.seed)
        True
        """
        return self._automaton.soup

    def step(self, generations: int = 1) -> Self:
        """Advance by `generations`, and return the world.

        After Ctrl-C or an error, the world is still usable, at the generation that it had reached.

        Parameters
        ----------
        generations : int, default 1
            How many generations to run. It may be huge, as in ``2**100``.

        Returns
        -------
        World
            This same world, so that calls can be chained.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.load("r-pentomino").step(1103).population
        116
        """
        self._automaton.run(whole_number(generations, "the number of generations", least=0))
        return self

    def paste(self, pattern: PatternValue) -> Self:
        """Add a pattern's cells to the world where they lie, and return the world.

        Each of the pattern's cells that is not 0 replaces the world's. Masked cells stay dead.

        Parameters
        ----------
        pattern : Pattern
            The cells to add, in the world's rule. They are placed by x and y, as in `bounds`, so on
            a board (0, 0) is the middle. They must all lie on the board.

        Returns
        -------
        World
            This same world, so that calls can be chained.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.load("block").paste(ls.Pattern("glider").shift(20, 0)).population
        9
        """
        if not isinstance(pattern, PatternValue):
            raise OptionError(
                f"paste takes a Pattern, not {describe_value(pattern)}", "make one with ls.Pattern"
            )
        self._automaton.paste(pattern._data())
        return self

    def populations(self, generations: int) -> NDArray[np.int64]:
        """Advance by `generations`, and return the population of each generation on the way.

        Parameters
        ----------
        generations : int
            How many generations to run.

        Returns
        -------
        ndarray of int64
            ``generations + 1`` populations, starting with the one before the first step.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.load("r-pentomino").populations(4).tolist()
        [5, 6, 7, 9, 8]
        """
        count = whole_number(generations, "the number of generations", least=0)
        return series.populations(self._automaton, count)

    def history(
        self, generations: int, every: int = 1, region: tuple[int, int, int, int] | None = None
    ) -> States:
        """Advance by `generations`, and return the cells of the generations on the way.

        Parameters
        ----------
        generations : int
            How many generations to run.
        every : int, default 1
            The number of generations between frames.
        region : (int, int, int, int), optional
            The (x, y, width, height) of the cells to record. By default it is the whole board, or
            on the plane the smallest rectangle that holds the cells of every frame.

        Returns
        -------
        ndarray of uint8
            ``generations // every + 1`` frames, indexed ``[frame, row, column]``. The first is the
            generation before the first step.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.soup(40, 30).history(100, every=10).shape
        (11, 30, 40)
        """
        own = self._automaton
        return series.history(
            own,
            whole_number(generations, "the number of generations", least=0),
            whole_number(every, "every", least=1),
            None if region is None else parse_region(region, own.topology),
        )

    def identify(self, max_generations: int = IDENTIFY_GENERATIONS) -> Identity:
        """Find what the cells settle into. The world is left unchanged.

        Parameters
        ----------
        max_generations : int, default 10000
            The most generations to try. A large pattern is given up sooner.

        Returns
        -------
        Identity
            The kind of pattern, with its period, speed, apgcode and measures.

        Examples
        --------
        >>> import lifescope as ls
        >>> identity = ls.load("pulsar").identify()
        >>> identity.kind, identity.period
        ('oscillator', 3)
        """
        from lifescope.engine.analysis.identify import identify

        limit = whole_number(max_generations, "the number of generations", least=1)
        return identify(self._automaton.snapshot(), self._automaton.budget, limit)

    def census(self) -> Counter[str]:
        """Count the objects that the cells settle into. The world is left unchanged.

        Returns
        -------
        collections.Counter
            The number of each object, by apgcode.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.load("r-pentomino").census()["xq4_153"]  # gliders
        6
        """
        from lifescope.engine.analysis import take_census

        return take_census(self._automaton.snapshot(), self._automaton.budget).objects

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the world to a file. If writing fails, any old file stays as it was.

        Parameters
        ----------
        path : str or path-like
            The file to write. Its ending chooses the format: .rle, .mc, .cells, .lif, .npy, .npz or
            .tif.

        Examples
        --------
        >>> import lifescope as ls
        >>> world = ls.load("acorn").step(100)
        >>> world.save("acorn.rle")
        >>> ls.load("acorn.rle") == world
        True
        """
        own = self._automaton
        target = atomic.expanded(path)
        formats.save(target, own.snapshot(), own.georeference, own.budget)
        if caveat := formats.caveat(target, own.rule, own.topology, own.notes):
            notices.tell(caveat)

    def to_array(self) -> States:
        """Return a copy of the cells in the board or, on the plane, in the pattern's bounding box.

        Returns
        -------
        ndarray of uint8
            The state of each cell, indexed ``[row, column]``.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.parse("bo$2bo$3o!").to_array()
        array([[0, 1, 0],
               [0, 0, 1],
               [1, 1, 1]], dtype=uint8)
        """
        return self._automaton.read(self._automaton.extent or Rect(0, 0, 0, 0))

    def to_grid(self) -> Any:
        """Return the cells as a GridKit grid. This needs the extra `gridkit`.

        Returns
        -------
        gridkit.BoundedRectGrid or gridkit.BoundedHexGrid
            A grid with the shape, dtype, bounds and CRS of the one that was given to `from_grid`.
            Masked cells hold its nodata value.

        Examples
        --------
        >>> import lifescope as ls
        >>> ls.soup(40, 30).to_grid().data.shape
        (30, 40)
        """
        states = self.to_array()
        georeference = self._automaton.georeference
        if not states.size:
            raise OptionError("there are no cells to make a grid of; give the world a size")
        if not (georeference and georeference.fits(self._automaton.topology)):
            georeference = Georeference(states.shape, states.dtype)
        if (masked := self.mask) is not None:
            georeference = georeference.with_usable_nodata(self._automaton.rule.states)
        return georeference.to_grid(states, masked)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a World holds its cells as bits, so an array of them is a copy")
        return np.asarray(self.to_array(), dtype)

    # Python would otherwise iterate by indexing, which never ends on the plane.
    __iter__ = None

    @overload
    def __getitem__(self, key: tuple[int, int]) -> int: ...
    @overload
    def __getitem__(self, key: Any) -> Any: ...
    def __getitem__(self, key: Any) -> Any:
        """Return a copy of some cells, or the state of one cell.

        A finite grid is indexed like `to_array()`, and an infinite grid by the coordinates y and x.
        A `Rect`, such as `bounds`, indexes any world by x and y.
        """
        own = self._automaton
        rect, key = own.locate(key)
        chosen = picked(own.read(rect), key)
        return chosen if chosen.ndim else int(chosen)

    def __setitem__(self, key: Any, cells: ArrayLike) -> None:
        """Set the cells that `world[key]` reads, broadcasting as numpy does."""
        own = self._automaton
        states = arrays.white_as_alive(arrays.to_states(cells), own.rule.states)
        own.write(*own.locate(key), states)

    def __eq__(self, other: object) -> bool:
        """Return whether two worlds have the same rule, grid, generation and cells.

        Any mask, which marks the cells that must stay dead, has to match too.
        """
        if not isinstance(other, World):
            return NotImplemented
        return self._automaton.snapshot().same_as(other._automaton.snapshot())

    # A world cannot be hashed, because what it equals changes as it steps.
    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        state = f"generation {self.generation:,}, population {self.population:,}"
        return f"<World {self._automaton.name!r}, {self.rule}, {state}, on {self.engine}>"

    def _repr_png_(self) -> bytes | None:
        return hooks.draw_world(self)


def automaton_of(world: World) -> Automaton:
    """Return the `Automaton` inside a world, which holds its cells and rule and steps them."""
    return world._automaton
