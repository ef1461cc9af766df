"""Draws the renderer's scene with no display, for tests of its pixels."""

import numpy as np
from rendercanvas.offscreen import RenderCanvas

from lifescope.engine.world import automaton_of
from lifescope.viewer.render import Pane, Scene, open_device
from lifescope.viewer.view.drawable import Drawable
from lifescope.viewer.view.themes import THEMES
from lifescope.viewer.view.viewport import Viewport, middle_of


class SceneDriver:
    """A scene on an offscreen canvas. Each method draws a frame and returns its red channel."""

    def __init__(self, width, height, marks_tens=True):
        open_device()
        self.canvas = RenderCanvas(size=(width, height))
        self.scene = Scene(self.canvas, marks_tens)

    def draw(self, world, scale, grid=True, seen_at=None):
        view = Viewport(*self.canvas.get_physical_size(), scale=scale).centred(
            *middle_of(automaton_of(world).extent)
        )
        taken = seen_at or view
        drawable = Drawable.of(
            automaton_of(world), automaton_of(world).raster(taken.visible(), taken.shift)
        )
        return self.draw_one(drawable, view, THEMES[0], grid)

    def draw_one(self, drawable, view, theme, grid=True):
        return self.show([Pane(drawable, view)], theme, grid)

    def show(self, panes, theme=THEMES[0], grid=True):
        self.canvas.request_draw(lambda: self.scene.draw(panes, theme, grid))
        return np.asarray(self.canvas.draw())[..., 0].astype(int)


def pane_of(world, width, height, left=0, top=0):
    automaton = automaton_of(world)
    lattice = Drawable.of(automaton).lattice
    view = Viewport(width, height).fitted(lattice.layout_rect(automaton.extent), fill=0.8)
    seen = lattice.cells_under(view.visible())
    return Pane(Drawable.of(automaton, automaton.raster(seen, view.shift)), view, left, top)
