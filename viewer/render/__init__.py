"""Draws cells with pygfx, for the window and for pictures alike.

Read `scene.py` first. A *pane* is a world or a model in a rectangle of the canvas. The shaders
themselves are in `shaders/`.

    scene.py        `Scene` draws `Pane`s, each a world or a model in a rectangle of the canvas
    placement.py    the uniforms that tell a shader where the cells are
    shading.py      how texels become colours: palettes, shades and masked cells
    atlas.py        a rule's icons as one image, at the size of the cells
    resources.py    the textures and materials that a pane keeps between frames
    material.py     joins the shaders to pygfx, and lists their uniforms
    device.py       chooses and opens the graphics adapter
    private_api.py  every use of a private name in pygfx, wgpu or rendercanvas

pygfx draws on one thread only: the window's, or the one that asked for a picture.
"""

from lifescope.viewer.render.device import open_device, open_device_for
from lifescope.viewer.render.scene import Pane, Scene

__all__ = ["Pane", "Scene", "open_device", "open_device_for"]
