"""What a generation is bound to go on doing. Its populations say which proof is worth trying."""

from lifescope.engine.analysis.ash import Ash
from lifescope.engine.analysis.growth import Source, source_at
from lifescope.engine.analysis.populations import linear_code, steady_lag
from lifescope.engine.analysis.settling import Run, ash_at
from lifescope.engine.grid.algebra import same
from lifescope.engine.grid.bits import Integers
from lifescope.engine.grid.blocks import SIDE
from lifescope.engine.grid.geometry import Rect

_SHORT_SPAN, _USUAL_SPAN, _LONGEST_SPAN = 4, 32, 4096
_SPAN_WORK = 200_000  # In generations of blocks.
_FEW_CELLS, _PATCHES, _PATCH_PERIOD = 1000, 8, 120


def fate_at(run: Run, generation: int, counts: Integers) -> Ash | Source | None:
    """`counts` are the populations that lead up to that generation, and end with its own."""
    lag = steady_lag(counts)
    if lag is None:
        return None
    if counts[-1] != counts[-1 - lag]:
        can_grow = run.ground.topology.is_open and counts[-1] > counts[-1 - lag]
        return source_at(run, generation, lag) if can_grow else None
    return settled(run, generation, lag)


def settled(run: Run, generation: int, lag: int = _PATCH_PERIOD) -> Ash | None:
    """Short spans go first. They cost less, and keep a ship clear of what it has just left."""
    blocks = max(1, run.history.at(generation).block_count)
    # A period may hide from the population, so longer ones are tried as the run gets longer.
    # A run of the default length gets as far as the longest span.
    longest = max(2 * lag, (generation - run.history.start) // 24)
    longest = min(longest, _LONGEST_SPAN, _SPAN_WORK // blocks)
    spans = [_SHORT_SPAN] if _SHORT_SPAN % lag == 0 else []
    spans += [_USUAL_SPAN, longest] if longest > _USUAL_SPAN else [_USUAL_SPAN]
    return next(filter(None, (ash_at(run, generation, span) for span in spans)), None)


def may_be_ash(run: Run, generation: int) -> bool:
    """A quick look, before a long proof: whether the cells are few, or patches of them recur."""
    cells = run.history.at(generation)
    if cells.population <= _FEW_CELLS:
        return True
    corners = SIDE * cells.keys[:: max(1, cells.block_count // _PATCHES)]
    rects = [Rect(x + cells.x, y + cells.y, SIDE, SIDE) for x, y in corners.tolist()]
    patches = [cells.cropped(rect) for rect in rects]
    # A block with next to nothing in it may be a ship on its way, or recur by chance.
    waiting = [pair for pair in zip(rects, patches, strict=True) if pair[1].population > 20]
    allowed = len(waiting) // 2
    for time in range(1, _PATCH_PERIOD + 1):
        if len(waiting) <= allowed:
            return True
        later = run.history.at(generation + time)
        waiting = [(rect, old) for rect, old in waiting if not same(later.cropped(rect), old)]
    return False


def growth_code(source: Source, counts: Integers) -> str | None:
    """Of the source alone. `counts` are as `fate_at` had them."""
    debris = [source.debris.population(time) for time in range(1 - len(counts), 1)]
    return linear_code(counts - debris)
