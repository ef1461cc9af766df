"""Finds a rule that the text round a pattern names, for a pattern that has none in its header.

    B3/S2-i34q                          a line of its own, perhaps after "Rule:"
    4, B3/S2-i34q, 1, 0, 5, 3o$bo!      a row of a collection of ships
    This one works in HighLife:         prose

A name that is also an ordinary word, such as Maze or Replicator, counts only after "in" or "rule".
"""

import re
from collections.abc import Iterable, Iterator

from lifescope.engine.rules import Rule
from lifescope.engine.rules.names import NAMES
from lifescope.engine.rules.notation import family_of
from lifescope.engine.system.errors import RuleError

_LABEL_AT_START = re.compile(r"rule(?:string)?\s*[:=]\s*(.*\S)", re.IGNORECASE)
_LABEL_IN_PROSE = re.compile(r"(?:\brule\s*=\s*|^@RULE\s+)([\w/:,+*-]*[\w+*-])", re.IGNORECASE)
_PUNCTUATION = ".,;:!?()[]{}\"'`*_"
# The start of B3/S23, S23/B3, b3s23, g3b2s, R2,C0,... or MAP..., or a name like HighLife.
_MAY_BE_A_RULE = re.compile(
    r"[bs][\w-]*/[bs]|b\d[\w-]*s\d|g\d+b|(?-i:R\d+,C|MAP)|\w+life|life(?:history|super)",
    re.IGNORECASE,
)
# "Life" or "Maze" alone is no mention, as it may be part of "still life" or a pattern's name.
_NAME_IN_PROSE = re.compile(
    r"\b(?:[Ii]n|rule) (?:Conway\S* |regular |normal |the )?(?:Game of )?"
    rf"({'|'.join(map(re.escape, sorted(NAMES, key=len, reverse=True)))})(?![\w-])"
    r"|\brule (\d*/\d*(?:/\d+)?)(?![\w/])"
)


def stated_in(line: str) -> str | None:
    """Return the rule if the line is nothing but a rule, or if it starts with a label for one."""
    if not (label := _LABEL_AT_START.fullmatch(line.strip())):
        word = line.strip().strip(_PUNCTUATION)
        return word if " " not in word and _is_rule(word) else None
    text = label[1].strip(_PUNCTUATION)
    # A single word may be the name of a table.
    return text if " " not in text or _meaning_of(text) else next(_rules_among(text), None)


def mentioned_in(lines: Iterable[str], other_than: Rule | None = None) -> list[str]:
    """List the different rules that the lines mention, each as it is first spelled."""
    found: dict[object, str] = {}
    for line in lines:
        names = map("".join, _NAME_IN_PROSE.findall(line))
        texts = [*_LABEL_IN_PROSE.findall(line), *_rules_among(line), *names]
        for text in [stated] if (stated := stated_in(line)) else texts:
            found.setdefault(_meaning_of(text) or text, text)
    return [text for meaning, text in found.items() if meaning != other_than]


def _rules_among(line: str) -> Iterator[str]:
    for word in (one.strip(_PUNCTUATION) for one in line.split()):
        # Commas split a row of a collection, unless they belong to a grid or to Larger than Life.
        fields = [word] if re.search(r":|^R\d+,C", word) else word.split(",")
        yield from filter(_is_rule, fields)


def _is_rule(word: str) -> bool:
    return bool(_MAY_BE_A_RULE.match(word) and _meaning_of(word))


def _meaning_of(text: str) -> object:
    """Return a value that is equal for two spellings of a rule, or None if this is not a rule."""
    try:
        return family_of(text.partition(":")[0])
    except RuleError:
        # A rule with a slip in it is still meant as one, and is refused when it is parsed.
        return text if re.search("[/,]", text) else None
