"""A board whose cells stay on the graphics card. Importing this loads wgpu."""

from lifescope.engine.gpu.board import GpuBoard
from lifescope.engine.gpu.card import Card, open_card
from lifescope.engine.gpu.trust import check_driver

__all__ = ["Card", "GpuBoard", "check_driver", "open_card"]
