"""Every use of another library's private names, so that an upgrade has one place to check."""

from collections.abc import Callable
from typing import Any

_render_states: list[Any] = []


def destroy_texture(texture: Any) -> None:
    """pygfx's cache of bindings would keep its memory long after its last use."""
    if texture._wgpu_object is not None:
        texture._wgpu_object.destroy()


def destroy_targets(renderer: Any) -> None:
    """They are part of a cycle, and so would stay until the garbage is collected."""
    for texture in renderer._blender._textures.values():
        texture.destroy()


def keep_pipelines(renderer: Any) -> None:
    """For the next renderer. Their keys include a render state that goes with the last one, so
    each picture would compile its shaders again, and pygfx would cache every copy."""
    if renderer._renderstates_per_flush:
        _render_states[:] = renderer._renderstates_per_flush[0]


def use_plain_targets(renderer: Any, backdrop: Callable[[], tuple[float, ...]]) -> None:
    """Clears each frame to `backdrop()`, in linear light, with no pick or depth buffer."""
    blender = type(renderer._blender)(enable_pick=False, enable_depth=False)
    renderer._blender = blender
    attachments = blender.get_color_attachments

    def with_backdrop(pass_type: str) -> Any:
        (colour,) = attachments(pass_type)
        colour.clear_value = backdrop()
        return [colour]

    blender.get_color_attachments = with_backdrop


def surely_presents(adapter: Any, surface: Any) -> bool:
    """For an adapter that cannot, wgpu reports one mode of each kind, and aborts later."""
    capabilities = surface._wgpu_context._get_capabilities_screen(adapter)
    return len(capabilities["present_modes"]) > 1 or len(capabilities["alpha_modes"]) > 1


def glfw_window(canvas: Any) -> Any:
    return canvas._window


def pass_key(canvas: Any, modifiers: tuple[str, ...], *event: Any) -> None:
    """Gives the canvas GLFW's key event, and the modifiers that are really held."""
    canvas._key_modifiers = modifiers
    canvas._on_key(*event)


def pass_scroll(canvas: Any, *event: Any) -> None:
    """Gives the canvas GLFW's scroll event."""
    canvas._on_scroll(*event)


def font_folders() -> set[str]:
    """The system's. pygfx's own list of fonts leaves out collections, as most CJK fonts are."""
    from pygfx.utils.text._fontfinder import get_system_font_directories

    return set(get_system_font_directories())
