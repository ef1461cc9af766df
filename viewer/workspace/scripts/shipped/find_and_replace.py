"""Replace each free-standing copy of a pattern, in any orientation and phase. The replacement's top
left corner goes dx cells to the right of the original's top left corner, and dy cells below it.
"""

import lifescope as ls

KEY = "Alt+R"


def run(
    selection: ls.Pattern, find: ls.Pattern, replace_with: ls.Pattern, dx: int = 0, dy: int = 0
) -> ls.Pattern | str:
    if not selection.find(find):
        return "Found no copy of that pattern with the same states, and with empty cells all round"
    return selection.replace(find.at_origin(), replace_with.at_origin().shift(dx, dy))
