"""Every use of another library's private names, so that an upgrade has one place to check."""

from collections.abc import Callable
from typing import Any


def destroy_texture(texture: Any) -> None:
    """pygfx keeps a replaced texture's memory for ever (its issue 1283)."""
    if texture._wgpu_object is not None:
        texture._wgpu_object.destroy()


def use_plain_targets(renderer: Any, backdrop: Callable[[], tuple[float, ...]]) -> None:
    """Clears each frame to `backdrop()`, in linear light, with no pick or depth buffer."""
    blender = renderer._blender = type(renderer._blender)(enable_pick=False, enable_depth=False)
    attachments = blender.get_color_attachments

    def with_backdrop(pass_type: str) -> Any:
        (colour,) = attachments(pass_type)
        colour.clear_value = backdrop()
        return [colour]

    blender.get_color_attachments = with_backdrop


def glfw_window(canvas: Any) -> Any:
    return canvas._window
