"""Keeps graphics drivers' harmless complaints from the user, and shortens their errors."""

import logging
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

DRIVER_ADVICE = (
    "install a Vulkan driver (on Debian or Ubuntu, mesa-vulkan-drivers)"
    if sys.platform == "linux"
    else "update the graphics driver"
)


def is_hardware(adapter: Any) -> bool:
    """Return whether a wgpu adapter is known to be a real GPU."""
    # OpenGL does not say what kind a device is, so an unknown one may well be software.
    return adapter.info["adapter_type"] in ("DiscreteGPU", "IntegratedGPU", "VirtualGPU")


def reason_for(error: Exception) -> str:
    """Return the last line of a wgpu error's message, which is the one that says the most."""
    return str(error).strip().rpartition("\n")[2].strip() or "no reason"


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Filter out software adapters' warnings that they lack features which we do not use."""
    return "downlevel" not in record.getMessage().lower()


@contextmanager
def quiet_drivers() -> Iterator[None]:
    """Silence wgpu and the graphics drivers while the `with` block looks for a GPU.

    The caller reports any failure itself, in one line.
    """
    logger = logging.getLogger("wgpu")
    logger.addFilter(_is_worth_logging)
    with ExitStack() as undo:
        undo.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        # Mesa looks for Wayland, whose library prints an error unless this is set.
        if "XDG_RUNTIME_DIR" not in os.environ:
            os.environ["XDG_RUNTIME_DIR"] = undo.enter_context(tempfile.TemporaryDirectory())
            undo.callback(os.environ.pop, "XDG_RUNTIME_DIR")
        yield
