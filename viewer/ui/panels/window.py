"""What imgui draws round and over the cells, a file for each panel, on the window's thread.

imgui keeps no widgets. In every frame each panel reads the workspace and describes itself anew, and
a widget's function says whether it has just been clicked.
"""

from typing import Any

from imgui_bundle import imgui, implot
from wgpu.utils.imgui import ImguiWgpuBackend

from lifescope.viewer.ui.panels import (
    colour_bar,
    dialogs,
    fonts,
    imgui_input,
    menus,
    overlays,
    side,
    style,
    tab_bar,
    toolbar,
)
from lifescope.viewer.ui.panels.status_bar import StatusBar
from lifescope.viewer.workspace.workspace import Workspace

_ABOVE_TABS = menus.BAR_HEIGHT + toolbar.HEIGHT


class Panels:
    """Each viewer has imgui contexts of its own, so several can live in one process."""

    def __init__(self, device: Any, canvas: Any, workspace: Workspace) -> None:
        self._device, self._canvas, self._workspace = device, canvas, workspace
        self._context = imgui.create_context()
        imgui.set_current_context(self._context)
        self._plots = implot.create_context()
        self._surface = canvas.get_context("wgpu")
        self._backend = ImguiWgpuBackend(device, self._surface.get_preferred_format(device.adapter))
        self._io = imgui.get_io()
        self._io.set_ini_filename("")
        # After an exception in a panel, imgui is to close what was left open, and say nothing.
        self._io.config_error_recovery_enable_assert = False
        self._io.config_error_recovery_enable_debug_log = False
        imgui_input.share_clipboard(workspace.services.clipboard)
        style.set_up()
        self._fonts = fonts.FallbackFonts(workspace.services.mailbox)
        self._status_bar = StatusBar()
        self._side = side.SidePanelFrame()
        self._colour_bar = colour_bar.ColourBar()
        self._dialogs = dialogs.Dialogs()
        self._theme: object = None
        self._last_appearance: object = None
        self._last_frame: float | None = None
        self._input_was_waiting = False
        self._is_unsettled = self._closes_popups = self.has_popup = self.is_typing = False

    @property
    def has_queued_input(self) -> bool:
        return len(self._context.input_events_queue) > 0

    def feed(self, event: dict[str, Any]) -> None:
        imgui_input.feed(self._io, event)

    def close_popups(self) -> None:
        self._closes_popups = True

    def focus_field(self, key: str) -> bool:
        return self._side.focus_field(key)

    def view_area(self) -> tuple[int, int, int]:
        """The top, width and height of the cells, in physical pixels."""
        (width, height), ratio = self._canvas.get_physical_size(), self._canvas.get_pixel_ratio()
        beside = side.width(self._workspace.panel, width / ratio)
        beside += colour_bar.width(self._workspace)
        top = min(round((_ABOVE_TABS + tab_bar.height(self._workspace)) * ratio), height - 1)
        below = round(StatusBar.height(width / ratio) * ratio)
        return top, max(1, width - round(beside * ratio)), max(1, height - top - below)

    def pixel_in_view(self, x: float, y: float) -> tuple[tuple[float, float], bool]:
        (top, width, height), ratio = self.view_area(), self._canvas.get_pixel_ratio()
        x, y = x * ratio, y * ratio - top
        return (x, y), 0 <= x < width and 0 <= y < height

    def draw(self, now: float) -> bool:
        """Says whether it needs another frame to look right."""
        imgui.set_current_context(self._context)
        implot.set_current_context(self._plots)
        io, ratio, workspace = self._io, self._canvas.get_pixel_ratio(), self._workspace
        io.display_size = self._canvas.get_logical_size()
        io.display_framebuffer_scale = imgui.ImVec2(ratio, ratio)
        # A long pause must not pass for a held key, nor a short one for a double click.
        # Clicks wait their turn for some frames, which must not part two that came together.
        is_brief = imgui.is_any_item_active() or self._input_was_waiting
        io.delta_time = max(1e-3, min(now - (self._last_frame or now), 0.05 if is_brief else 1))
        self._last_frame = now
        if workspace.theme is not self._theme:
            self._theme = workspace.theme
            style.apply(workspace.theme)

        self._fonts.add_found()
        imgui.new_frame()
        self._input_was_waiting = self.has_queued_input or workspace.input_is_waiting
        try:
            self._lay_out(ratio)
            self._fonts.seek_missing()
        finally:
            imgui.render()
        encoder = self._device.create_command_encoder()
        target = self._surface.get_current_texture().create_view()
        over = encoder.begin_render_pass(
            color_attachments=[{"view": target, "load_op": "load", "store_op": "store"}]
        )
        self._backend.render(imgui.get_draw_data(), over)
        over.end()
        self._device.queue.submit([encoder.finish()])
        before, self._last_appearance = self._last_appearance, self._appearance()
        return self._is_unsettled or before != self._last_appearance

    def _appearance(self) -> object:
        """What imgui takes a second frame to lay out, or a click changes too late for this one."""
        tabs = [(one.latest.name, one.latest.past.is_unsaved) for one in self._workspace.tabs.open]
        workspace = self._workspace
        return (
            workspace.panel,
            workspace.notices.dialog,
            workspace.theme,
            id(workspace.active),
            workspace.active.colours,
            tabs,
            self.has_popup,
        )

    def close(self) -> None:
        implot.destroy_context(self._plots)
        imgui.destroy_context(self._context)

    def _lay_out(self, ratio: float) -> None:
        workspace, (width, height) = self._workspace, self._io.display_size
        if self._closes_popups:
            self._closes_popups = False
            imgui.internal.close_popups_except_modals()
        top, view_width, view_height = (pixels / ratio for pixels in self.view_area())
        overlays.draw_editing_marks(workspace, top, ratio)
        overlays.draw_captions(workspace, top, ratio)
        self._status_bar.draw(workspace, width, height)
        overlays.draw_notices(workspace, view_width, top + view_height)
        self._colour_bar.draw(workspace, view_width, top, view_height)
        left = view_width + colour_bar.width(workspace)
        self._side.draw(workspace, left, top, width - left, view_height)
        tab_bar.draw(workspace, _ABOVE_TABS, width)
        toolbar.draw(workspace, menus.BAR_HEIGHT, width)
        menus.draw_menu_bar(workspace)
        self._is_unsettled = self._dialogs.draw(workspace, width, height)
        if workspace.shows_help:
            menus.draw_help(workspace.theme, workspace.conventions, width, height)
        self.has_popup = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        self.is_typing = self._io.want_text_input
