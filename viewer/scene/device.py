"""The graphics adapter."""

from typing import Any

import pygfx  # noqa: F401 (tells wgpu which features the device needs)
import wgpu

from lifescope.engine.errors import DisplayError
from lifescope.engine.support.drivers import DRIVER_ADVICE, quiet_drivers


def open_device(for_window: bool) -> Any:
    try:
        with quiet_drivers():
            device = wgpu.get_default_device()
    except RuntimeError:
        raise DisplayError(f"there is no graphics adapter to draw with; {DRIVER_ADVICE}") from None
    if for_window and device.adapter.info["backend_type"] == "OpenGL":
        raise DisplayError(
            f"only OpenGL is available, which cannot open the window; {DRIVER_ADVICE}"
        )
    return device
