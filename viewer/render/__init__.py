"""The cells as pygfx draws them, in the window and in pictures alike.

    scene.py     `Scene` draws `Pane`s, each a world in a rectangle of the canvas
    slot.py      what one pane keeps between frames: its texture and its materials
    placing.py   the small numbers that tell a shader where the cells are
    shading.py   how texels become colours
    atlas.py     a rule's icons, at the size of the cells
    masking.py   gives a world's masked cells a colour
    material.py  joins the shaders to pygfx
    device.py    finds the graphics adapter

pygfx draws on one thread only: the window's, or the one that asked for a picture.
"""

from lifescope.viewer.render.device import open_device, open_device_for
from lifescope.viewer.render.scene import Pane, Scene

__all__ = ["Pane", "Scene", "open_device", "open_device_for"]
