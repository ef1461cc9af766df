"""A pattern in the library, and the facts that are known of it."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lifescope.engine import create, formats
from lifescope.engine.formats import library
from lifescope.engine.pattern_data import PatternData
from lifescope.engine.rules import LIFE, Rule
from lifescope.engine.rules.tables.rule_folders import rule_folders_near
from lifescope.engine.system.memory import Budget


class Facts(NamedTuple):
    """All are text, so that they pass through a pipe and the cache as they are."""

    title: str = ""
    author: str = ""
    comments: str = ""
    """The first few pages."""
    words: str = ""
    """Each word of all the comments once, as the search spells it."""
    summary: str = ""
    """Its size and its rule."""
    miniature: str = ""
    problem: str = ""
    """Why it cannot be opened."""
    member: str = ""
    """Its path in a zip that holds several patterns."""


@dataclass(frozen=True, eq=False, slots=True)
class Entry:
    name: str
    root: str
    """The library's folder that it lies in. Empty for a built-in pattern."""
    folders: tuple[str, ...]
    """From the root's own label down. A zip of several patterns is one too."""
    file: str
    """Empty for a built-in pattern."""
    facts: Facts

    @property
    def key(self) -> tuple[str, ...]:
        """It stays the same when the file is read again."""
        return self.file or self.name, self.facts.member

    @property
    def path(self) -> Path | None:
        """It may lead through a zip."""
        return Path(self.file, self.facts.member) if self.file else None

    @property
    def description(self) -> str:
        """In one line."""
        facts = self.facts
        lines = facts.problem, *facts.comments.split("\n", 3)[:3], facts.title
        # Many files begin by giving their own name.
        return next((line for line in lines if line.strip() not in self.name), facts.summary)

    def read(self, budget: Budget, default_rule: Rule = LIFE) -> PatternData:
        if not self.file:
            context = formats.Context(self.name, budget, default_rule)
            return formats.read(io.BytesIO(library.contents(self.name)), context)
        path, member = Path(self.file), self.facts.member or None
        nearby = rule_folders_near(path.parent)
        context = formats.Context(path.name, budget, default_rule, nearby=nearby, member=member)
        with create.opened(path) as file:
            return formats.read(file, context)
