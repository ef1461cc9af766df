"""The graphics adapter."""

import os
from contextlib import suppress
from functools import cache
from typing import Any

import pygfx  # noqa: F401 (tells wgpu which features the device needs)
import wgpu

from lifescope.engine.system.drivers import DRIVER_ADVICE, is_hardware, quiet_drivers, reason_for
from lifescope.engine.system.errors import DisplayError
from lifescope.viewer.render.private_api import surely_presents


class NoAdapter(DisplayError):
    """There is nothing to draw with."""


@cache
def draws_on_gpu() -> bool:
    """Whether drawing would be done by hardware. Asking opens no device."""
    with quiet_drivers(), suppress(RuntimeError):
        return is_hardware(wgpu.gpu.request_adapter_sync())
    return False


def use_software_adapter() -> None:
    """For a process of our own, before it has looked for any adapter."""
    # Containers often name the card's driver as the only one, which hides Mesa's.
    for name in ("VK_ICD_FILENAMES", "VK_DRIVER_FILES"):
        if named := os.environ.pop(name, None):
            os.environ["VK_ADD_DRIVER_FILES"] = named
    with quiet_drivers():
        for adapter in wgpu.gpu.enumerate_adapters_sync():
            if not is_hardware(adapter):
                wgpu.preconfigure_default_device("lifescope", adapter=adapter)
                return
    raise NoAdapter("there is no software adapter")


def open_device() -> Any:
    """The one that pygfx draws with. The first call settles it, for the life of the process."""
    try:
        with quiet_drivers():
            return wgpu.get_default_device()
    except RuntimeError as error:
        if draws_on_gpu():
            raise NoAdapter(
                f"the graphics card could not be opened ({reason_for(error)})"
            ) from None
        raise NoAdapter(f"there is no graphics adapter to draw with; {DRIVER_ADVICE}") from None


def open_device_for(canvas: Any) -> Any:
    """The fastest card may not be wired to this window's screen, and wgpu aborts if it tries."""
    with quiet_drivers():
        try:
            surface = canvas.get_context("wgpu")
            # Tried first, as wgpu would keep a surface that suits nothing for all later drawing.
            adapter = wgpu.gpu.request_adapter_sync(canvas=surface)
        except RuntimeError:
            raise DisplayError(
                f"no graphics adapter can draw in the window; {DRIVER_ADVICE}"
            ) from None
        if adapter.info["backend_type"] == "OpenGL":
            raise DisplayError(
                f"only OpenGL is available, which cannot open the window; {DRIVER_ADVICE}"
            )
        # It is too late for this once anything has been drawn.
        with suppress(RuntimeError):
            wgpu.preconfigure_default_device("lifescope", canvas=surface)
    device = open_device()
    if device.adapter.info != adapter.info and not surely_presents(device.adapter, surface):
        raise DisplayError(
            f"{device.adapter.info['device']} was chosen earlier, and cannot draw in the window",
            "call show before drawing anything else",
        )
    return device
