"""Wraps each use of a private name in pygfx, wgpu or rendercanvas, to be checked on an upgrade."""

from collections.abc import Callable
from typing import Any

_render_states: list[Any] = []


def destroy_texture(texture: Any) -> None:
    """Free a texture's memory at once. pygfx's cache of bindings would keep it long after use."""
    if texture._wgpu_object is not None:
        texture._wgpu_object.destroy()


def destroy_targets(renderer: Any) -> None:
    """Free a renderer's target textures, which a reference cycle would keep until collected."""
    for texture in renderer._blender._textures.values():
        texture.destroy()


def keep_pipelines(renderer: Any) -> None:
    """Keep a closing renderer's compiled shaders usable by the next renderer.

    pygfx caches pipelines under keys that include a render-state object, and frees that object with
    the last renderer. Without this function, each exported image would compile its shaders again,
    and pygfx would cache every copy.
    """
    if renderer._renderstates_per_flush:
        _render_states[:] = renderer._renderstates_per_flush[0]


def use_plain_targets(renderer: Any, backdrop: Callable[[], tuple[float, ...]]) -> None:
    """Turn off a pygfx renderer's pick and depth buffers, and set its background colour.

    The renderer clears each frame to the colour that `backdrop()` returns, as RGBA in linear light.
    """
    blender = type(renderer._blender)(enable_pick=False, enable_depth=False)
    renderer._blender = blender
    attachments = blender.get_color_attachments

    def with_backdrop(pass_type: str) -> Any:
        (colour,) = attachments(pass_type)
        colour.clear_value = backdrop()
        return [colour]

    blender.get_color_attachments = with_backdrop


def imgui_backend(device: Any, target_format: str, fragment_shader: str) -> Any:
    """Return wgpu's back end for imgui, made with `fragment_shader` in place of its own."""
    from wgpu.utils.imgui import imgui_backend as module

    usual, module.FRAGMENT_SHADER_SRC = module.FRAGMENT_SHADER_SRC, fragment_shader
    try:
        return module.ImguiWgpuBackend(device, target_format)
    finally:
        module.FRAGMENT_SHADER_SRC = usual


def surely_presents(adapter: Any, surface: Any) -> bool:
    """Return whether a graphics adapter is certain to be able to draw on a window's surface.

    For an adapter that cannot, wgpu reports just one present mode and one alpha mode, and later
    aborts the process.
    """
    capabilities = surface._wgpu_context._get_capabilities_screen(adapter)
    return len(capabilities["present_modes"]) > 1 or len(capabilities["alpha_modes"]) > 1


def glfw_window(canvas: Any) -> Any:
    """Return the GLFW window behind a desktop canvas."""
    return canvas._window


def pass_key(canvas: Any, modifiers: tuple[str, ...], *event: Any) -> None:
    """Forward a GLFW key event to a window's canvas, with the modifier keys that are held.

    `modifiers` overwrites the canvas's own record, which goes wrong if it misses a key's release.
    """
    canvas._key_modifiers = modifiers
    canvas._on_key(*event)


def pass_size(canvas: Any, width: int, height: int) -> None:
    """Tell a window's canvas that GLFW has resized it to `width` by `height` pixels.

    The canvas then asks X11 for the size itself, and may get the old one, since a window manager
    can announce a size just before it applies it. GLFW reports each size only once, so a wrong size
    is overwritten here.
    """
    canvas._on_size_change()
    if canvas.get_physical_size() != (width, height):
        canvas._size_info.set_physical_size(width, height, canvas.get_pixel_ratio())


def pass_scroll(canvas: Any, *event: Any) -> None:
    """Forward a GLFW scroll event to a window's canvas."""
    canvas._on_scroll(*event)
