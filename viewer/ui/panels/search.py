"""The Search panel: the soup search's controls, its progress, and what it has found.

The search itself is run by `viewer/workspace/soup_search.py`.
"""

from imgui_bundle import imgui

from lifescope.engine.analysis import has_census
from lifescope.engine.search.findings import Findings
from lifescope.engine.search.soups import SYMMETRIES
from lifescope.viewer.ui.panels import object_list, paint, widgets
from lifescope.viewer.workspace import search_results, status_text
from lifescope.viewer.workspace.workspace import Workspace

_BUTTON_WIDTH = 82


class SearchPanel:
    """The side panel that starts and stops the soup search, and lists what it has found."""

    def __init__(self) -> None:
        self._code, self._sample = "", 0
        """The apgcode last clicked among a soup search's results, and a count of repeated clicks.

        The count picks which of the soups that produced that object is opened.
        """
        self._lists_objects = True
        self._kind = 0
        """The index in `search_results.KINDS` of the kind of object to list, such as spaceships."""

    def draw(self, workspace: Workspace) -> None:
        searcher, theme = workspace.searcher, workspace.theme
        if rule := workspace.report.rule:
            searcher.choose(rule, searcher.symmetry)
        if searcher.rule is None:
            text = "A search uses the rule of a world. Switch to a tab that shows a world."
            widgets.paragraph(text, theme.quiet_text)
            return
        if not has_census(searcher.rule):
            widgets.paragraph(
                status_text.describe_unsupported_rule("search", searcher.rule.name), theme.text
            )
            return
        _draw_controls(workspace)
        if searcher.error:
            widgets.paragraph(searcher.error, theme.warning)
        if searcher.findings and searcher.findings.soups:
            self._draw_findings(workspace, searcher.findings)
        elif searcher.is_running:
            widgets.paragraph("Starting… The first search is slow to start.", theme.quiet_text)
        else:
            text = "A search runs random soups, and counts the objects that they leave. "
            text += "The results are saved on this computer, and nothing is uploaded."
            widgets.paragraph(text, theme.quiet_text)

    def _draw_findings(self, workspace: Workspace, findings: Findings) -> None:
        searcher, theme = workspace.searcher, workspace.theme
        progress = status_text.count_with_noun(findings.soups, "soup")
        if searcher.rate:
            progress += f" · {searcher.rate:,.{int(searcher.rate < 10)}f} a second"
        if findings.unsettled:
            progress += f" · {findings.unsettled:,} did not settle"
        widgets.paragraph(progress, theme.text)

        if widgets.radio_button(f"Objects ({len(findings.objects):,})###rare", self._lists_objects):
            self._lists_objects = True
        widgets.tooltip("List the objects found, the rarest first")
        imgui.same_line(spacing=16)
        if widgets.radio_button("Longest-lived", not self._lists_objects):
            self._lists_objects = False
        if self._lists_objects:
            imgui.set_next_item_width(-1)
            kinds = search_results.KINDS
            if (chosen := widgets.drop_down("kind", kinds, kinds[self._kind])) is not None:
                self._kind = chosen
            widgets.tooltip("List only one kind of object")
        size = 0, -imgui.get_frame_height_with_spacing()
        imgui.begin_child("objects" if self._lists_objects else "soups", size)
        (self._draw_objects if self._lists_objects else _draw_longest_lived)(workspace, findings)
        imgui.end_child()
        if path := searcher.path:
            imgui.align_text_to_frame_padding()
            room = imgui.get_content_region_avail().x - 42
            imgui.text_disabled(paint.shortened(f"Saved as {path.name}", room, paint.FONT_SIZE))
            widgets.tooltip(str(path))
            imgui.same_line()
            object_list.copy_button(workspace, str(path))

    def _draw_objects(self, workspace: Workspace, findings: Findings) -> None:
        """List the objects that the soup search has found.

        Clicking an object opens a soup that produced it. Clicking again opens another.
        """
        hint = "Open a soup that leaves this object; click again for another soup"
        counts = search_results.of_kind(findings.objects, search_results.KINDS[self._kind])
        names, rule = findings.names, workspace.searcher.rule
        if not counts:
            widgets.paragraph("No such object has been found yet.", workspace.theme.quiet_text)
        if code := object_list.draw(
            workspace, counts, names, findings.rule, hint, self._code, rule
        ):
            samples = findings.samples[code]
            self._sample = self._sample + 1 if code == self._code else 0
            self._code = code
            if samples:
                workspace.open_soup(samples[self._sample % len(samples)])


def _draw_controls(workspace: Workspace) -> None:
    """Draw the soup search's Start or Stop button, its choice of symmetry, and its rule's name."""
    searcher = workspace.searcher
    assert searcher.rule
    start = "Resume" if searcher.findings and searcher.findings.soups else "Start"
    label = "Stopping…" if searcher.is_stopping else "Stop" if searcher.is_running else start
    if imgui.button(f"{label}###run", (_BUTTON_WIDTH, 0)):
        (searcher.stop if searcher.is_running else searcher.start)()
        workspace.services.mailbox.notify()
    imgui.same_line()
    imgui.set_next_item_width(_BUTTON_WIDTH)
    imgui.begin_disabled(searcher.is_running)
    chosen = widgets.drop_down("symmetry", SYMMETRIES, searcher.symmetry)
    imgui.end_disabled()
    widgets.tooltip("The soups' symmetry, as apgsearch names it. C1 means no symmetry")
    if chosen is not None:
        searcher.choose(searcher.rule, SYMMETRIES[chosen])
    imgui.same_line()
    room = imgui.get_content_region_avail().x
    imgui.text_unformatted(paint.shortened(searcher.rule.name, room, paint.FONT_SIZE))
    widgets.tooltip(searcher.rule.name)


def _draw_longest_lived(workspace: Workspace, findings: Findings) -> None:
    theme, canvas = workspace.theme, imgui.get_window_draw_list()
    for number, (soup, lifespan) in enumerate(findings.longest_lived):
        (left, top), width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
        if imgui.selectable(f"##{number}", False, size=(width, 36))[0]:
            workspace.open_soup(soup)
        widgets.tooltip("Open this soup")
        paint.text(
            canvas,
            left + 4,
            top + 9,
            status_text.count_with_noun(lifespan, "generation"),
            theme.text,
        )
        name = paint.shortened(soup, width - 8, paint.SMALL_SIZE)
        paint.text(canvas, left + 4, top + 27, name, theme.quiet_text, paint.SMALL_SIZE)
