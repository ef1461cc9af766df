"""Which looks a rule has."""

from functools import lru_cache

from lifescope.engine.rules import Rule
from lifescope.engine.rules.extended import History, Investigator, Super
from lifescope.engine.rules.tables import TableRule, rule_file
from lifescope.viewer.view.appearance import built_in
from lifescope.viewer.view.appearance.looks import Looks
from lifescope.viewer.view.appearance.sections import read_colours, read_names
from lifescope.viewer.view.appearance.xpm import read_icons

# Of a section. All three sizes of 255 icons, with as many colours as XPM can name, take 40,000.
_MOST_LINES = 50_000


@lru_cache(maxsize=64)
def looks_of(rule: Rule) -> Looks:
    if isinstance(rule, TableRule):
        return _of_table(rule)
    if isinstance(rule, Super):
        return built_in.for_super()
    if isinstance(rule, Investigator):
        return built_in.for_investigator()
    return built_in.for_history() if isinstance(rule, History) else Looks()


def read_looks(definition: str, states: int, is_hexagonal: bool) -> Looks:
    """Nothing in them is an error, since a rule runs just as well without."""
    sections = rule_file.sections(definition)

    def lines_of(title: str) -> list[str]:
        lines = sections[title].lines if title in sections else []
        # Text from a web page may have no-break spaces.
        return [text.replace("\xa0", " ") for _, text in lines[:_MOST_LINES]]

    return Looks(
        read_colours(lines_of("COLORS"), states),
        read_names(lines_of("NAMES"), states),
        read_icons(lines_of("ICONS"), states, is_hexagonal),
    )


def _of_table(rule: TableRule) -> Looks:
    own = read_looks(rule.definition, rule.states, rule.is_hexagonal)
    ours = built_in.for_table(rule.name, rule.states)
    # The WireWorld that comes with Golly 3 calls its heads tails.
    is_misnamed = rule.name == "WireWorld" and "tail" in own.names.get(1, "")
    names = ours.names if is_misnamed or not own.names else own.names
    # Colours and icons are made for each other.
    drawn = own if own.colours or own.icons else ours
    return Looks(drawn.colours, names, drawn.icons)
