"""Tells the user when a pattern's text says that it should run otherwise than it will."""

import re

from lifescope.engine.formats import rule_mentions
from lifescope.engine.formats.source import Source
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.system.errors import quoted

_MOST_LINES = 200  # At most this many lines of comments are searched for a rule.
# These match one of LifeViewer's scripts, and the quoted text of a label within a script.
_SCRIPT = re.compile(r"\[\[(?=\s)(.*?)(?:\s\]\]|\Z)", re.DOTALL)
_STRING = re.compile(r'"[^"]*"')
_CHANGES_CELLS = re.compile(r"(?<!\S)(?:PASTE|RANDOMI[ZS]E|KILLGLIDERS)(?!\S)", re.IGNORECASE)


def warn_of_ignored_text(source: Source, pattern: PatternData) -> None:
    lines = [*pattern.notes.all_comments, *source.text_after]
    if source.lacks_rule and source.context.forced_rule is None:
        _tell_of_rule(source, pattern, [pattern.notes.name, *lines[:_MOST_LINES]])
    scripts = _STRING.sub("", " ".join(_SCRIPT.findall("\n".join([*source.text_before, *lines]))))
    if commands := dict.fromkeys(map(str.upper, _CHANGES_CELLS.findall(scripts))):
        source.tell(
            f"has a LifeViewer script with {' and '.join(commands)}, which is not run, so the "
            "cells will differ from LifeViewer's"
        )


def _tell_of_rule(source: Source, pattern: PatternData, comments: list[str]) -> None:
    if mentioned := rule_mentions.mentioned_in(source.text_before):
        is_stated = any(map(rule_mentions.stated_in, source.text_before))
        if not is_stated and pattern.rule != source.context.default_rule:
            source.tell(f"runs in {quoted(mentioned[0])}, which the text before it names")
    elif others := rule_mentions.mentioned_in(comments, other_than=pattern.rule):
        source.tell(
            f"names no rule of its own, so it runs in {pattern.rule.name}, although its text "
            f"mentions {quoted(others[0])}"
        )
