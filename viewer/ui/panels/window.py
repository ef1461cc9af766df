"""`Panels`: sets imgui up, and lays out and draws everything but the cells in each frame.

    ┌──────────────────────────────────────┐
    │ menu bar                             │
    │ toolbar                              │
    │ tab bar, if there are several tabs   │
    │ palette, if there are over 2 states  │
    ├─────────────────┬────────┬───────────┤
    │ the cells, with │ their  │ side      │
    │ overlays on top │ legend │ panel     │
    ├─────────────────┴────────┴───────────┤
    │ status bar                           │
    └──────────────────────────────────────┘

imgui measures in logical pixels, and the cells are drawn in physical pixels. Throughout this
package, `ratio` is the number of physical pixels to a logical one. It includes the user's text
size, so at 200% the panels' logical pixels are twice as large as the canvas's.
"""

from typing import Any

from imgui_bundle import imgui, implot

from lifescope.shaders import load_shader
from lifescope.viewer.render.private_api import imgui_backend
from lifescope.viewer.ui.panels import (
    dialogs,
    fonts,
    help_sheet,
    imgui_input,
    legends,
    menus,
    overlays,
    palette,
    readout,
    side,
    style,
    tab_bar,
    toolbar,
    widgets,
)
from lifescope.viewer.ui.panels.paint import Box
from lifescope.viewer.ui.panels.selection_bar import SelectionBar
from lifescope.viewer.ui.panels.status_bar import StatusBar
from lifescope.viewer.workspace.workspace import Workspace


class Panels:
    """All of one window's menus, bars, dialogs and side panels.

    Each instance has its own imgui contexts, so that one process can have several windows. The
    methods for input are described by `PanelInput` in `controls.py`.
    """

    def __init__(self, device: Any, canvas: Any, workspace: Workspace) -> None:
        self._device, self._canvas, self._workspace = device, canvas, workspace
        self._context = imgui.create_context()
        imgui.set_current_context(self._context)
        self._plot_context = implot.create_context()
        self._surface = canvas.get_context("wgpu")
        target_format = self._surface.get_preferred_format(device.adapter)
        self._backend = imgui_backend(device, target_format, load_shader("panels"))
        self._io = imgui.get_io()
        self._io.set_ini_filename("")
        # If a panel raises an exception, imgui should silently close whatever the panel left open.
        self._io.config_error_recovery_enable_assert = False
        self._io.config_error_recovery_enable_debug_log = False
        imgui_input.share_clipboard(workspace.services.clipboard)
        style.set_up()
        self._fonts = fonts.FallbackFonts(workspace.services.mailbox)
        self._status_bar = StatusBar()
        self._side = side.SidePanelFrame()
        self._legends = legends.Legends()
        self._selection_bar = SelectionBar()
        self._dialogs = dialogs.DialogWindow()
        self._theme: object = None
        self._last_layout_state: object = None
        self._last_frame: float | None = None
        self._input_was_waiting = False
        self._dialog_needs_frame = self._closes_popups = self.has_popup = self.is_typing = False

    @property
    def ratio(self) -> float:
        """The number of physical pixels to one of the panels' logical pixels."""
        return float(self._canvas.get_pixel_ratio()) * self._text_scale

    @property
    def _text_scale(self) -> float:
        return self._workspace.text_size.percent / 100

    @property
    def has_queued_input(self) -> bool:
        return len(self._context.input_events_queue) > 0

    def feed(self, event: dict[str, Any]) -> None:
        imgui_input.feed(self._io, event, self._workspace.conventions, self._text_scale)

    def close_popups(self) -> None:
        self._closes_popups = True

    def focus_field(self, key: str) -> bool:
        return self._side.focus_field(key)

    def view_area(self) -> tuple[int, int, int]:
        """Return the top, width and height of the part of the window in which cells are drawn.

        They are in physical pixels, and exclude the bars above and below and any side panel.
        """
        (width, height), ratio = self._canvas.get_physical_size(), self.ratio
        beside = side.width(self._workspace.panel, width / ratio)
        top = min(round(self._bar_bottoms(width / ratio, height / ratio)[-1] * ratio), height - 1)
        below = round(StatusBar.height(width / ratio) * ratio)
        return top, max(1, width - round(beside * ratio)), max(1, height - top - below)

    def _bar_bottoms(self, width: float, height: float) -> tuple[int, int, int]:
        """Return the y of the lower edges of the toolbar, the tab bar and the palette of states.

        `width` and `height` are the window's. All are in logical pixels.
        """
        under_toolbar = menus.BAR_HEIGHT + toolbar.height(self._workspace, width)
        under_tabs = under_toolbar + tab_bar.height(self._workspace)
        return (
            under_toolbar,
            under_tabs,
            under_tabs + palette.height(self._workspace, width, height),
        )

    def legend_width(self) -> int:
        """Return how many physical pixels must be left free beside each pane, for its legends."""
        ratio = self.ratio
        return int(legends.strip_width(self._workspace, self.view_area()[1] / ratio) * ratio)

    def pixel_in_view(self, x: float, y: float) -> tuple[tuple[float, float], bool]:
        (top, width, height), ratio = self.view_area(), self._canvas.get_pixel_ratio()
        is_on_legend = self._legends.covers(x / self._text_scale, y / self._text_scale)
        is_on_bar = self._selection_bar.covers(
            self._workspace, x / self._text_scale, y / self._text_scale
        )
        x, y = x * ratio, y * ratio - top
        return (x, y), 0 <= x < width and 0 <= y < height and not (is_on_legend or is_on_bar)

    def draw(self, now: float) -> bool:
        """Draw the panels over the current frame, and return whether they need another frame."""
        imgui.set_current_context(self._context)
        implot.set_current_context(self._plot_context)
        io, ratio, workspace = self._io, self.ratio, self._workspace
        # The back end rounds `display_size * ratio` down, which must not lose the last pixel.
        width, height = ((pixels + 0.01) / ratio for pixels in self._canvas.get_physical_size())
        io.display_size = imgui.ImVec2(width, height)
        io.display_framebuffer_scale = imgui.ImVec2(ratio, ratio)
        # imgui times held keys and double clicks by `delta_time`. It is kept short while a widget
        # is in use, or a long gap between frames would count as a held key; and while input is
        # queued, or slow frames would split a double click. Otherwise it may reach a second, so
        # that two separate clicks do not count as a double click.
        is_interacting = imgui.is_any_item_active() or self._input_was_waiting
        io.delta_time = max(
            1e-3, min(now - (self._last_frame or now), 0.05 if is_interacting else 1)
        )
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
        render_pass = encoder.begin_render_pass(
            color_attachments=[{"view": target, "load_op": "load", "store_op": "store"}]
        )
        self._backend.render(imgui.get_draw_data(), render_pass)
        render_pass.end()
        self._device.queue.submit([encoder.finish()])
        before, self._last_layout_state = self._last_layout_state, self._layout_state()
        return self._dialog_needs_frame or before != self._last_layout_state

    def _layout_state(self) -> object:
        """Return the UI state (open panel, tabs and so on) whose change needs one more redraw.

        imgui takes two frames to lay out some widgets, and a click can change a widget that has
        already been drawn in the current frame. A menu or a tooltip is hidden in its first frame,
        while imgui measures it.
        """
        tabs = [(one.latest.name, one.latest.past.is_unsaved) for one in self._workspace.tabs.open]
        workspace = self._workspace
        return (
            workspace.panel,
            workspace.notices.dialog,
            workspace.shows_help,
            workspace.theme,
            self.ratio,
            id(workspace.active),
            [document.colours for document in workspace.layout.panes],
            self.legend_width(),
            tabs,
            [popup.popup_id for popup in self._context.open_popup_stack],
            [window.id_ for window in self._context.windows if window.active and window.hidden],
        )

    def close(self) -> None:
        implot.destroy_context(self._plot_context)
        imgui.destroy_context(self._context)

    def _lay_out(self, ratio: float) -> None:
        """Make this frame's imgui calls for every menu, bar, overlay, side panel and dialog."""
        workspace, (width, height) = self._workspace, self._io.display_size
        if self._closes_popups:
            self._closes_popups = False
            imgui.internal.close_popups_except_modals()
        top, view_width, view_height = (pixels / ratio for pixels in self.view_area())
        overlays.draw_editing_marks(workspace, top, ratio)
        strip = self.legend_width() / ratio
        overlays.draw_captions(workspace, top, ratio, strip)
        self._status_bar.draw(workspace, width, height)
        self._legends.draw(workspace, top, ratio, strip)
        no_inputs = imgui.WindowFlags_.no_inputs
        with widgets.fixed_window("over the legends", 0, 0, width, height, no_inputs):
            readout.draw(workspace, Box(0, top, view_width, top + view_height), ratio)
            overlays.draw_notices(workspace, view_width, top + view_height)
        self._side.draw(workspace, view_width, top, width - view_width, view_height)
        self._selection_bar.draw(workspace, top, ratio)
        under_toolbar, under_tabs, _ = self._bar_bottoms(width, height)
        palette.draw(workspace, under_tabs, width, height)
        tab_bar.draw(workspace, under_toolbar, width)
        toolbar.draw(workspace, menus.BAR_HEIGHT, width)
        menus.draw_menu_bar(workspace)
        self._dialog_needs_frame = self._dialogs.draw(workspace, width, height)
        if workspace.shows_help and not workspace.notices.dialog:
            help_sheet.draw(workspace, width, height)
        self.has_popup = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        self.is_typing = self._io.want_text_input
