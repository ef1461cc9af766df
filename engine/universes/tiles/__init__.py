"""The unbounded plane, in 64×64 tiles that sleep once they settle."""

from lifescope.engine.universes.tiles.tiles import Tiles

__all__ = ["Tiles"]
