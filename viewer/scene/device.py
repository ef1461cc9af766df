"""The graphics adapter."""

import sys
from typing import Any

import pygfx  # noqa: F401 (tells wgpu which features the device needs)
import wgpu

from lifescope.engine.drivers import quiet_drivers
from lifescope.engine.errors import DisplayError

_WAY_OUT = (
    "install a Vulkan driver (on Debian or Ubuntu, mesa-vulkan-drivers)"
    if sys.platform == "linux"
    else "update the graphics driver"
)


def open_device(for_window: bool) -> Any:
    try:
        with quiet_drivers():
            device = wgpu.get_default_device()
    except RuntimeError:
        raise DisplayError(f"there is no graphics adapter to draw with; {_WAY_OUT}") from None
    if for_window and device.adapter.info["backend_type"] == "OpenGL":
        raise DisplayError(f"only OpenGL is available, which cannot open the window; {_WAY_OUT}")
    return device
