"""Every generation of a pattern in turn."""

from collections.abc import Iterator

from lifescope.engine.cells.blocks import Blocks
from lifescope.engine.universes import auto


def history(factory: auto.UniverseFactory, cells: Blocks, generation: int) -> Iterator[Blocks]:
    """Starts with the cells as they are given."""
    # Every generation is looked at, so HashLife and the GPU have nothing to offer.
    chooser = auto.AutoChooser(factory, factory.make("numpy", cells, generation))
    while True:
        yield chooser.lead.universe.snapshot().blocks(factory.budget).unpacked(factory.budget)
        generation += 1
        while chooser.lead.universe.generation < generation:
            chooser.advance(auto.Request(generation, lambda: False))
