"""The cells as pygfx draws them, in the window and in pictures alike."""

from lifescope.viewer.scene.device import open_device
from lifescope.viewer.scene.scene import Scene

__all__ = ["Scene", "open_device"]
