"""Every use of another library's private names, so that an upgrade has one place to check."""

from typing import Any


def destroy_texture(texture: Any) -> None:
    """pygfx keeps a replaced texture's memory for ever (its issue 1283)."""
    if texture._wgpu_object is not None:
        texture._wgpu_object.destroy()


def glfw_window(canvas: Any) -> Any:
    return canvas._window
