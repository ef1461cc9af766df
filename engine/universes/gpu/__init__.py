"""A board whose cells stay on the graphics card. Importing this loads wgpu."""

from lifescope.engine.universes.gpu.board import GpuBoard
from lifescope.engine.universes.gpu.card import Card, open_card
from lifescope.engine.universes.gpu.self_check import check_driver

__all__ = ["Card", "GpuBoard", "check_driver", "open_card"]
