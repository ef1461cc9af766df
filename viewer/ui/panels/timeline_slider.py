"""The toolbar's timeline: a slider over the generations reached so far.

    0          200       Generation 431      600          812     the numbers that fit
    ━━━━━━━━━━━━━━━━━━━━━━━━━━━●─────────────────────────────
    ▲       ▲ ▲                                 ▲                 marks for the user's changes

A generation may be far too large for a float, so `Scale` converts with whole numbers.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from imgui_bundle import imgui

from lifescope.engine.system.errors import describe_count
from lifescope.viewer.document.report import Report
from lifescope.viewer.document.timeline import Marks
from lifescope.viewer.ui.panels import paint, widgets
from lifescope.viewer.view.themes import Colour, Theme
from lifescope.viewer.workspace.workspace import Workspace

LABELS_Y, TRACK_Y = 9, 23
"""How far a slider's labels and track are centred below the top of their toolbar row, in pixels."""

_HANDLE_RADIUS = 6
_MARK_REACH = 4  # Half of a mark's width. A click this near to a mark goes to its generation.
_TICK_SPACING, _LABEL_GAP = 70, 14  # The least room between ticks, and between two labels.
# A generation below these limits is written in full, and any other with an exponent.
_EXACT_IN_LABELS, _EXACT_IN_TOOLTIP = 10**9, 10**33


@dataclass(frozen=True)
class Scale:
    """A mapping between generations and x positions on the timeline slider.

    Generation `first` is at x = `left`, and generation `last` is at x = `right`.
    """

    first: int
    last: int
    left: float
    right: float

    def x_of(self, generation: int) -> float:
        share = (generation - self.first) / max(1, self.last - self.first)
        return self.left + share * (self.right - self.left)

    def generation_at(self, x: float) -> int:
        share = min(max((x - self.left) / (self.right - self.left), 0), 1)
        return self.first + round(Fraction(share) * (self.last - self.first))

    def goal_at(self, x: float, marks: Sequence[Marks]) -> int:
        """Return the generation that a click at `x` on the timeline slider goes to.

        The click snaps to any nearby generation in `marks`, where the user made a change.
        """
        plain = self.generation_at(x)
        beside: list[int] = []
        for _, generations in marks:
            index = bisect_left(generations, plain)
            beside += generations[max(0, index - 1) : index + 1]
        near = [
            one
            for one in beside
            if self.first <= one <= self.last and abs(self.x_of(one) - x) <= _MARK_REACH
        ]
        is_at_an_end = not self.left < x < self.right
        return plain if is_at_an_end else min(near, key=lambda one: abs(one - plain), default=plain)

    def spaced(self, generations: Sequence[int]) -> Iterator[int]:
        """Yield the sorted `generations` that lie on the timeline slider, far enough apart to see.

        The time taken depends on the slider's length, and hardly on the number of generations.
        """
        least_apart = max(1, self.generation_at(self.left + _MARK_REACH) - self.first)
        index = bisect_left(generations, self.first)
        while index < len(generations) and generations[index] <= self.last:
            yield generations[index]
            index = bisect_left(generations, generations[index] + least_apart)

    def round_numbers(self) -> range:
        """Return the generations to label on the timeline slider, evenly spaced and not crowded.

        They are the multiples of one interval, which is 1, 2 or 5 times a power of ten.
        """
        least = max(1, self.generation_at(self.left + _TICK_SPACING) - self.first)
        # 0.30102 is just under log10(2), so `power` starts at no more than `least`.
        power = 10 ** ((least.bit_length() - 1) * 30102 // 100000)
        while 10 * power < least:
            power *= 10
        step = next(times * power for times in (1, 2, 5, 10) if times * power >= least)
        return range(self.first - self.first % step + step, self.last, step)

    def describe(self, generation: int) -> str:
        """Return a short label for a generation on the timeline slider.

        If the slider's range is short and starts at a huge generation, only the last digits show.
        """
        for digits in (6, 9, 12):
            if self.last - self.first < 10**digits <= self.first // 1000:
                return f"…{generation % 10**digits:0{digits + digits // 3 - 1},}"
        return describe_count(generation, _EXACT_IN_LABELS).replace(".000e", "e")


def unit_of(report: Report) -> str:
    return "frame" if report.frames else "generation"


def draw(workspace: Workspace, box: paint.Box) -> None:
    """Draw the timeline slider in `box`, and go to any generation that the user picks on it."""
    report, theme = workspace.report, workspace.theme
    first, last, marks = report.past.first, report.last_position, report.past.marks
    scale = Scale(first, max(first, last), box.left + _HANDLE_RADIUS, box.right - _HANDLE_RADIUS)
    if scale.right <= scale.left:
        return
    present = min(max(report.position, scale.first), scale.last)
    imgui.set_cursor_screen_pos((box.left, box.top))
    imgui.invisible_button("timeline", (box.width, box.height))
    _draw_labels(scale, present, unit_of(report).capitalize(), box, theme)
    y = box.top + TRACK_Y
    _draw_track(scale, present, marks, y, theme)

    # A drag's last move may come in the same frame as its release.
    is_dragged = imgui.is_item_active() or imgui.is_item_deactivated()
    if imgui.is_item_hovered() or is_dragged:
        io, canvas = imgui.get_io(), imgui.get_window_draw_list()
        goal = scale.goal_at(io.mouse_pos.x, marks)
        canvas.add_circle(
            (scale.x_of(goal), y), _HANDLE_RADIUS - 1, paint.packed(theme.accent), 0, 2
        )
        if imgui.is_item_activated() or (is_dragged and io.mouse_delta.x):
            workspace.player.scrub(goal, imgui.is_item_activated())
        widgets.tooltip(describe_goal(goal, report))


def describe_goal(goal: int, report: Report) -> str:
    """Return the timeline slider's tooltip for the generation `goal`.

    It mentions any change that the user made in that generation.
    """
    sentences = [f"Go to {unit_of(report)} {describe_count(goal, _EXACT_IN_TOOLTIP)}"]
    for remark, generations in report.past.marks:
        index = bisect_left(generations, goal)
        if goal in generations[index : index + 1]:
            sentences.append(remark)
    return ". ".join(sentences)


def _draw_track(scale: Scale, present: int, marks: Sequence[Marks], y: float, theme: Theme) -> None:
    canvas, accent, x = (
        imgui.get_window_draw_list(),
        paint.packed(theme.accent),
        scale.x_of(present),
    )
    canvas.add_rect_filled((scale.left, y - 2), (scale.right, y + 2), paint.packed(theme.grid), 2)
    canvas.add_rect_filled((scale.left, y - 2), (x, y + 2), accent, 2)
    canvas.add_circle_filled((x, y), _HANDLE_RADIUS, accent)
    tip, base, colour = y + 5, y + 11, paint.packed(theme.quiet_text)
    for _, generations in marks:
        for at in map(scale.x_of, scale.spaced(generations)):
            canvas.add_triangle_filled(
                (at, tip), (at + _MARK_REACH, base), (at - _MARK_REACH, base), colour
            )


def _draw_labels(scale: Scale, present: int, unit: str, box: paint.Box, theme: Theme) -> None:
    """Label the timeline slider with the present, first and last generations, and round numbers.

    A label that would overlap an earlier one is left out.
    """
    canvas, size = imgui.get_window_draw_list(), paint.SMALL_SIZE
    taken: list[tuple[float, float]] = []

    def draw_label(generation: int, text: str, colour: Colour) -> bool:
        width = paint.width_of(text, size)
        left = max(box.left, min(scale.x_of(generation) - width / 2, box.right - width))
        right = left + width
        if any(left < end + _LABEL_GAP and start < right + _LABEL_GAP for start, end in taken):
            return False
        taken.append((left, right))
        paint.text(canvas, left, box.top + LABELS_Y, text, colour, size)
        return True

    named = f"{unit} {scale.describe(present)}"
    is_roomy = paint.width_of(named, size) < 0.6 * box.width
    draw_label(present, named if is_roomy else scale.describe(present), theme.text)
    for end in scale.last, scale.first:
        draw_label(end, scale.describe(end), theme.quiet_text)
    for number in scale.round_numbers():
        if draw_label(number, scale.describe(number), theme.quiet_text):
            x, y = round(scale.x_of(number)), box.top + TRACK_Y
            canvas.add_rect_filled((x, y - 6), (x + 1, y - 2), paint.packed(theme.edge))
