"""Finds entries by the words of their names, folders, authors and comments, and ranks them.

Entries are taken a few hundred at a time. Each such *section* has its words in order, and for each
word the entries that have it, so all the words that start with what was typed lie together:

    words      gem     glide   glider        gliders   gosper
    entries    4       9       0  4  7  9    2  7      3          "glid" is one slice of these
    weights    1       1       8  1  8  1    1  1      4

A file that changes costs only its section, and no step of building one holds the GIL for long.
"""

import re
import struct
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from lifescope.viewer.workspace.library import entries as tree
from lifescope.viewer.workspace.library.entries import Entry

PATTERN_SUFFIXES = (".rle", ".mc", ".cells", ".lif", ".life", ".mcl", ".zip")

# What a word is worth in each place. That counts twice if it is the whole word that was typed.
_NAME, _FOLDER, _AUTHOR, _COMMENT = 8, 6, 4, 1
# And what the whole query is worth, with its words run together.
_IS_THE_NAME, _STARTS_THE_NAME, _IS_IN_THE_NAME = 1000, 4, 3
_BUILT_IN = 5
_SECTION = 400
_MOST_TERMS = 12
_PLACE = struct.Struct("hh")  # An entry, and what the word is worth in it.

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese, where each sign counts as a word.
_WORD = re.compile(rf"\d+|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+")
_IGNORED = re.compile("['\u2019\u0300-\u036f]")  # Apostrophes and accents.

Scores = NDArray[np.int32]


def words_of(text: str) -> list[str]:
    """So that "Kok's" is "koks", and "eater1" is "eater 1"."""
    return _WORD.findall(_IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold()))


def _stem(name: str) -> str:
    name = name.lower().removesuffix(".gz")
    return name.rpartition(".")[0] if name.endswith(PATTERN_SUFFIXES) else name


class _Section:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.names: list[str] = []
        """For each entry, its file's name and its title, each run together and between spaces."""
        self.lengths: list[int] = []
        # Bytes, since so many lists would bring on the garbage collector, which stops every thread.
        places: dict[str, bytes] = {}
        for number, entry in enumerate(entries):
            metadata = entry.metadata
            stem, title = words_of(_stem(entry.name)), words_of(metadata.title)
            self.names.append(f" {''.join(stem)} {''.join(title)} ")
            self.lengths.append(len(stem))
            weights = dict.fromkeys(metadata.words.split(), _COMMENT)
            weights |= dict.fromkeys(words_of(entry.name), _COMMENT)  # With its suffix.
            weights |= dict.fromkeys(words_of(metadata.author), _AUTHOR)
            weights |= dict.fromkeys(words_of(" ".join(entry.folders)), _FOLDER)
            weights |= dict.fromkeys(stem + title, _NAME)
            codes = {weight: _PLACE.pack(number, weight) for weight in set(weights.values())}
            for word, weight in weights.items():
                places[word] = places.get(word, b"") + codes[weight]
        self._words = sorted(places)
        runs = [places[word] for word in self._words]
        self._starts = np.fromiter(accumulate(map(len, runs), initial=0), np.int32) // _PLACE.size
        self._entries, self._weights = np.frombuffer(b"".join(runs), np.int16).reshape(-1, 2).T

    def score(self, term: str, scores: Scores) -> None:
        """Raises each entry's score to the most that the term is worth in it."""
        self._raise(scores, term, term, 2)
        if not term.isdigit():
            # "guns" is to find "gun" and "gun46", if not as well as it finds "Guns".
            if len(term) > 3 and term.endswith("s"):
                self._raise(scores, term[:-1], term[:-1], 1)
            self._raise(scores, term, term + "\U0010ffff", 1)

    def _raise(self, scores: Scores, first: str, last: str, factor: int) -> None:
        start = self._starts[bisect_left(self._words, first)]
        end = self._starts[bisect_right(self._words, last)]
        if start < end:
            worth = self._weights[start:end].astype(np.int32) * factor
            np.maximum.at(scores, self._entries[start:end], worth)


class Catalogue:
    """All the entries at one moment. It never changes, so any thread may search it."""

    def __init__(self, entries: Sequence[Entry], earlier: "Catalogue | None" = None) -> None:
        """The sections of `earlier` are used again where their entries are the same."""
        self.entries = entries
        self.roots, self.unopenable = tree.roots_of(entries), tree.unopenable(entries)
        known = earlier._sections if earlier else {}
        groups = (tuple(entries[at : at + _SECTION]) for at in range(0, len(entries), _SECTION))
        self._sections: dict[tuple[Entry, ...], _Section] = {
            group: known.get(group) or _Section(group) for group in groups
        }
        sections = self._sections.values()
        self._names = [name for section in sections for name in section.names]
        self._lengths = np.array([length for section in sections for length in section.lengths])
        self._head_start = np.array([0 if entry.file else _BUILT_IN for entry in entries])

    def search(self, query: str) -> list[Entry]:
        """Those that have every word of it. Of equally good ones, shorter names come first."""
        terms = words_of(query)
        if not terms:
            return list(self.entries)
        total = np.zeros(len(self.entries), np.int32)
        has_all = np.ones(len(self.entries), bool)
        for term in list(dict.fromkeys(terms))[:_MOST_TERMS]:
            scores = self._scores_for(term)
            total += scores
            has_all &= scores > 0

        whole = "".join(terms)
        starting, alone = f" {whole}", f" {whole} "
        named = self._named(whole) if len(whole) > 1 else []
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
        order = np.lexsort((self._lengths[found], -(total + self._head_start)[found]))
        return [self.entries[number] for number in found[order].tolist()]

    def _scores_for(self, term: str) -> Scores:
        scores = np.zeros(len(self.entries), np.int32)
        if len(term) > 2:
            scores[self._named(term)] = _IS_IN_THE_NAME  # As "gun" is in "gosperglidergun".
        for number, section in enumerate(self._sections.values()):
            section.score(term, scores[number * _SECTION :])
        return scores

    def _named(self, part: str) -> list[int]:
        return [number for number, name in enumerate(self._names) if part in name]
