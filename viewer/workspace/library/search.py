"""Finds the library's entries by the words of their names, folders, authors and comments.

This is an inverted index, split into *sections* of a few hundred entries. A section keeps its words
sorted, and for each word the entries that have it and the word's weight in each. So all the words
that start with what was typed lie together:

    words      gem     glide   glider        gliders   gosper
    entries    4       9       0  4  7  9    2  7      3          "glid" is one slice of these
    weights    1       1       8  1  8  1    1  1      4

When a file changes only its section is rebuilt, and no step of building a section holds
the GIL for long.

SQLite's FTS5 would replace only `_Section`. It does not match inside a name ("gun" in
"gosperglidergun") or rank by these weights, and is half as fast on the slowest queries.
"""

import re
import struct
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from lifescope.engine.formats.catalogue import TEXT_SUFFIXES
from lifescope.viewer.workspace.library.entries import Entry, roots_of, unopenable

PATTERN_SUFFIXES = (*TEXT_SUFFIXES, ".zip")

# The weight of a word in each part of an entry. It doubles if the whole word was typed.
_NAME, _FOLDER, _AUTHOR, _COMMENT = 8, 6, 4, 1
# The scores for matching a name as one string, with the words of both run together.
_IS_THE_NAME, _STARTS_THE_NAME, _IS_IN_THE_NAME = 1000, 4, 3
_BUILT_IN_BONUS = 5
_SECTION_SIZE = 400
_MAX_TERMS = 12
_POSTING = struct.Struct("hh")  # A pattern's index in its `_Section`, and a word's weight in it.

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese, where each sign counts as a word.
_WORD = re.compile(rf"\d+|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+")
_IGNORED = re.compile("['\u2019\u0300-\u036f]")  # Apostrophes and accents.

Scores = NDArray[np.int32]


def words_of(text: str) -> list[str]:
    """Split `text` into words without case, accents or punctuation.

    "Kok's" gives ["koks"], and "eater1" gives ["eater", "1"].
    """
    return _WORD.findall(_IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold()))


def _stem(name: str) -> str:
    """Return a file's name in lower case, without ".gz" or the suffix of a pattern format."""
    name = name.lower().removesuffix(".gz")
    return name.rpartition(".")[0] if name.endswith(PATTERN_SUFFIXES) else name


class _Section:
    """An inverted index of the words in up to `_SECTION_SIZE` patterns' names and comments."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.names: list[str] = []
        """One string per pattern: its file name and then its title, each run into one word.

        An example is " gosperglidergun gospersgun ", with a space before, between and after them.
        """
        self.lengths: list[int] = []
        """The number of words in each pattern's file name; short names win ties in a search."""
        # These are bytes because so many lists would trigger the garbage collector, which stops
        # every thread.
        postings: dict[str, bytes] = {}
        for number, entry in enumerate(entries):
            metadata = entry.metadata
            stem, title = words_of(_stem(entry.name)), words_of(metadata.title)
            self.names.append(f" {''.join(stem)} {''.join(title)} ")
            self.lengths.append(len(stem))
            weights = dict.fromkeys(metadata.words.split(), _COMMENT)
            weights |= dict.fromkeys(words_of(entry.name), _COMMENT)  # Includes the suffix.
            weights |= dict.fromkeys(words_of(metadata.author), _AUTHOR)
            weights |= dict.fromkeys(words_of(" ".join(entry.folders)), _FOLDER)
            weights |= dict.fromkeys(stem + title, _NAME)
            codes = {weight: _POSTING.pack(number, weight) for weight in set(weights.values())}
            for word, weight in weights.items():
                postings[word] = postings.get(word, b"") + codes[weight]
        self._words = sorted(postings)
        runs = [postings[word] for word in self._words]
        self._starts = np.fromiter(accumulate(map(len, runs), initial=0), np.int32) // _POSTING.size
        self._entries, self._weights = np.frombuffer(b"".join(runs), np.int16).reshape(-1, 2).T

    def score(self, term: str, scores: Scores) -> None:
        """Score each pattern against the search word `term`, and update `scores` in place.

        Each element of `scores` keeps the larger of its old and new values. A pattern's
        best-matching word counts, weighted by whether that word is in the name, a folder's name,
        the author or the comments.
        """
        self._score_range(scores, term, term, 2)
        if not term.isdigit():
            # A plural also matches its singular, with less weight: "guns" finds "gun46".
            if len(term) > 3 and term.endswith("s"):
                self._score_range(scores, term[:-1], term[:-1], 1)
            self._score_range(scores, term, term + "\U0010ffff", 1)

    def _score_range(self, scores: Scores, first: str, last: str, factor: int) -> None:
        """Raise the search score of each library pattern whose text has a word in a given range.

        The range is alphabetical, from `first` to `last` inclusive. The pattern's entry in `scores`
        becomes at least `factor` times the word's weight, which depends on where the word appears:
        in the pattern's name, folder, author or comments.
        """
        start = self._starts[bisect_left(self._words, first)]
        end = self._starts[bisect_right(self._words, last)]
        if start < end:
            weights = self._weights[start:end].astype(np.int32) * factor
            np.maximum.at(scores, self._entries[start:end], weights)


class Catalogue:
    """All the library's patterns at one moment, as a folder tree and as a search index.

    A catalogue never changes, so any thread may use it.
    """

    def __init__(self, entries: Sequence[Entry], earlier: "Catalogue | None" = None) -> None:
        """Build a search index of the patterns in `entries`.

        `earlier` is the previous `Catalogue`, whose unchanged parts (`_Section`s) are reused.
        """
        self.entries = entries
        self.roots, self.unopenable = roots_of(entries), unopenable(entries)
        known = earlier._sections if earlier else {}
        groups = (
            tuple(entries[at : at + _SECTION_SIZE]) for at in range(0, len(entries), _SECTION_SIZE)
        )
        self._sections: dict[tuple[Entry, ...], _Section] = {
            group: known.get(group) or _Section(group) for group in groups
        }
        sections = self._sections.values()
        self._names = [name for section in sections for name in section.names]
        self._lengths = np.array([length for section in sections for length in section.lengths])
        self._bonuses = np.array([0 if entry.file else _BUILT_IN_BONUS for entry in entries])

    def search(self, query: str) -> list[Entry]:
        """Return the library's patterns that match every word of `query`, best first.

        A pattern also matches if its name contains the query with the words run together. Among
        equally good matches, shorter names come first.
        """
        terms = words_of(query)
        if not terms:
            return list(self.entries)
        total = np.zeros(len(self.entries), np.int32)
        has_all = np.ones(len(self.entries), bool)
        for term in list(dict.fromkeys(terms))[:_MAX_TERMS]:
            scores = self._scores_for(term)
            total += scores
            has_all &= scores > 0

        whole = "".join(terms)
        starting, alone = f" {whole}", f" {whole} "
        named = self._names_containing(whole) if len(whole) > 1 else []
        names = [self._names[number] for number in named]
        has_all[named] = True
        total[named] += np.array(
            [
                _IS_THE_NAME if alone in name else _STARTS_THE_NAME if starting in name else 0
                for name in names
            ],
            np.int32,
        )

        found = np.flatnonzero(has_all)
        order = np.lexsort((self._lengths[found], -(total + self._bonuses)[found]))
        return [self.entries[number] for number in found[order].tolist()]

    def _scores_for(self, term: str) -> Scores:
        """Return an array with a score for how well each library pattern matches the word `term`.

        A higher score is a better match, and 0 is no match.
        """
        scores = np.zeros(len(self.entries), np.int32)
        if len(term) > 2:
            # A term also matches inside a name, as "gun" does in "gosperglidergun".
            scores[self._names_containing(term)] = _IS_IN_THE_NAME
        for number, section in enumerate(self._sections.values()):
            section.score(term, scores[number * _SECTION_SIZE :])
        return scores

    def _names_containing(self, part: str) -> list[int]:
        """Return the indices of the library's patterns whose file name or title contains `part`."""
        return [number for number, name in enumerate(self._names) if part in name]
