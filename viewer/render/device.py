"""Chooses and opens the graphics adapter: a GPU, or a software adapter that draws on the CPU."""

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
    """No graphics adapter could be opened, so nothing can be drawn."""


@cache
def draws_on_gpu() -> bool:
    """Return whether wgpu's default graphics adapter is a GPU. Asking opens no device."""
    with quiet_drivers(), suppress(RuntimeError):
        return is_hardware(wgpu.gpu.request_adapter_sync())
    return False


def use_software_adapter() -> None:
    """Make this process draw on the CPU. Call it before anything has looked for an adapter.

    It changes environment variables, so it is only for lifescope's own child processes.
    """
    # Containers often name the GPU's driver as the only one, which hides Mesa's software adapter.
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
    """Return the wgpu device that pygfx draws with. The first call fixes it for the process."""
    try:
        with quiet_drivers():
            return wgpu.get_default_device()
    except RuntimeError as error:
        if draws_on_gpu():
            raise NoAdapter(f"the GPU could not be opened ({reason_for(error)})") from None
        raise NoAdapter(f"there is no graphics adapter to draw with; {DRIVER_ADVICE}") from None


def open_device_for(canvas: Any) -> Any:
    """Return a device that can draw in a window's canvas, or raise `DisplayError`.

    The fastest GPU may not be wired to this window's screen, and wgpu aborts if it draws with that.
    """
    with quiet_drivers():
        try:
            surface = canvas.get_context("wgpu")
            # Ask before configuring the default device: wgpu would keep a surface that no adapter
            # suits, and all later drawing would fail.
            adapter = wgpu.gpu.request_adapter_sync(canvas=surface)
        except RuntimeError:
            raise DisplayError(
                f"no graphics adapter can draw in the window; {DRIVER_ADVICE}"
            ) from None
        if adapter.info["backend_type"] == "OpenGL":
            raise DisplayError(
                f"only OpenGL is available, which cannot open the window; {DRIVER_ADVICE}"
            )
        # This fails if anything has been drawn already, and the earlier device then stays.
        with suppress(RuntimeError):
            wgpu.preconfigure_default_device("lifescope", canvas=surface)
    device = open_device()
    if device.adapter.info != adapter.info and not surely_presents(device.adapter, surface):
        raise DisplayError(
            f"{device.adapter.info['device']} was chosen earlier, and cannot draw in the window",
            "call show before drawing anything else",
        )
    return device
