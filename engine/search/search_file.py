"""Saves a soup search's findings as JSON, which is also all that is needed to resume the search."""

import json
import os
import time
from collections import Counter
from dataclasses import replace
from typing import Any, BinaryIO

from lifescope.engine.formats.origin import Stamp, is_unchanged, stamp_of
from lifescope.engine.search.findings import (
    Findings,
    SearchSpec,
    SoupTotals,
    first_samples,
    longest_lifespans,
)
from lifescope.engine.system import atomic
from lifescope.engine.system.errors import FileError, quoted
from lifescope.engine.system.interrupt import deferred_interrupt

FORMAT = "lifescope search"
VERSION = 1
_SECONDS_BETWEEN_SAVES = 2.0
# How long another program may keep the file from being replaced before the search fails.
_SECONDS_IN_USE_WHILE_RUNNING = 60.0
_SECONDS_IN_USE_AT_THE_END = 6.0
_RETRY_SECONDS = 0.1
_BYTES_AT_EACH_END = 1 << 20
_ANOTHER_NAME = "choose another name"


class SearchFile:
    """The reader and writer of the file that holds one soup search's results.

    It refuses to overwrite a file that holds anything other than that search.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._name = atomic.expanded(path)
        atomic.check_destination(self._name)
        self._path = atomic.absolute(self._name)
        self._stamp: Stamp | None = None
        self._saved: SoupTotals | None = None
        self._next_save = 0.0
        self._in_use_since: float | None = None

    def resume(
        self, wanted: SearchSpec, soups: int, takes_any_root: bool
    ) -> tuple[SearchSpec, SoupTotals]:
        """Return a soup search's settings and totals from its results file, to carry on from.

        If nothing is saved, return the settings `wanted` and empty totals. Raise `FileError` if the
        file is not a search with those settings, or has more than `soups` soups. With
        `takes_any_root`, the file's root (the prefix of every soup's ID) replaces that of `wanted`.
        """
        saved = self._read()
        if saved is None:
            return wanted, SoupTotals()
        try:
            spec = replace(wanted, root=_text(saved["root"])) if takes_any_root else wanted
            self._check_spec(saved, spec)
            self._saved = totals = _parse_totals(saved, spec)
        except FileError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError):
            raise self._damaged() from None
        if totals.soups > soups:
            raise FileError(
                f"{self._name} has {totals.soups:,} soups already",
                f"ask for at least that many, or {_ANOTHER_NAME}",
            )
        return spec, totals

    def save_if_due(self, spec: SearchSpec, totals: SoupTotals) -> None:
        """Write a soup search's results so far to disk, unless that was done a moment ago.

        If another program has the results file open, the save is left to a later call.
        """
        now = time.monotonic()
        if now < self._next_save:
            return
        try:
            self._write(spec, totals)
            self._in_use_since = None
        except atomic.InUseError:
            self._in_use_since = self._in_use_since or now
            if now - self._in_use_since > _SECONDS_IN_USE_WHILE_RUNNING:
                raise
            self._next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES

    def save(self, spec: SearchSpec, totals: SoupTotals) -> None:
        """Write a soup search's final results to disk.

        If another program has the results file open, keep trying for a few seconds.
        """
        deadline = time.monotonic() + _SECONDS_IN_USE_AT_THE_END
        while True:
            try:
                return self._write(spec, totals)
            except atomic.InUseError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(_RETRY_SECONDS)

    def _write(self, spec: SearchSpec, totals: SoupTotals) -> None:
        if totals is self._saved:
            return
        started = time.monotonic()
        heading: dict[str, Any] = {"format": FORMAT, "version": VERSION}
        if spec.rule.definition:
            heading["definition"] = spec.rule.definition
        text = json.dumps(heading | Findings.of(spec, totals).as_json(), indent=1)
        with deferred_interrupt():
            with atomic.replacing(self._path) as file:
                file.write(text.encode() + b"\n")
                if self._path.exists() and not is_unchanged(self._path, self._stamp):
                    raise FileError(
                        f"something else has written {self._name} during the search",
                        "give each search a file of its own",
                    )
            self._stamp, self._saved = stamp_of(self._path), totals
        # Wait longer after a slow save, so that saving takes at most about 5% of the time.
        ended = time.monotonic()
        self._next_save = ended + max(_SECONDS_BETWEEN_SAVES, 20 * (ended - started))

    def _read(self) -> dict[str, Any] | None:
        """Return the JSON in a soup search's results file, or None if it is missing or empty."""
        try:
            with self._path.open("rb") as file:
                is_empty = not file.peek()
                if not is_empty and not _may_be_a_search(file):
                    raise self._foreign()
                self._stamp = stamp_of(self._path)
                if is_empty:
                    return None
                file.seek(0)
                saved = json.load(file)
        except FileNotFoundError:
            return None
        except FileError:
            raise
        except OSError as error:
            raise FileError(f"cannot read {self._name}: {error.strerror}", _ANOTHER_NAME) from None
        except (ValueError, RecursionError):
            raise self._damaged() from None
        if not isinstance(saved, dict) or saved.get("format") != FORMAT:
            raise self._foreign()
        if saved.get("version") != VERSION:
            raise FileError(
                f"{self._name} is a search of version {quoted(saved.get('version'))}",
                "resume it with a newer lifescope",
            )
        return saved

    def _check_spec(self, saved: dict[str, Any], spec: SearchSpec) -> None:
        wanted = {"root": spec.root, "rule": spec.rule.name, "symmetry": spec.symmetry}
        if differing := [key for key, value in wanted.items() if saved[key] != value]:
            theirs = " and ".join(f"{key} {quoted(_text(saved[key]))}" for key in differing)
            raise FileError(
                f"{self._name} holds a different search, with {theirs}",
                f"give the same settings to resume it, or {_ANOTHER_NAME}",
            )
        if saved.get("definition", "") != spec.rule.definition:
            raise FileError(
                f"{self._name} holds a search in a different rule that is also called "
                f"{spec.rule.name}",
                _ANOTHER_NAME,
            )

    def _damaged(self) -> FileError:
        return FileError(f"{self._name} is a search, but is damaged", _ANOTHER_NAME)

    def _foreign(self) -> FileError:
        return FileError(f"{self._name} already exists, and is not a search", _ANOTHER_NAME)


def _may_be_a_search(file: BinaryIO) -> bool:
    """Return whether a file looks like a soup search's saved results, without parsing it.

    It must be a JSON object that names that format (`FORMAT`) near its start or its end. We write
    the name first, but a tool may have sorted or reversed the keys.
    """
    start = file.read(_BYTES_AT_EACH_END)
    file.seek(max(file.seek(0, os.SEEK_END) - _BYTES_AT_EACH_END, 0))
    return b"{" in start[:16] and json.dumps(FORMAT).encode() in start + file.read()


def _parse_totals(saved: dict[str, Any], spec: SearchSpec) -> SoupTotals:
    """Return the `SoupTotals` in a saved search's JSON. An exception means the JSON is damaged."""
    before_number = spec.name_of(0).removesuffix("0")

    def number_of(soup: str) -> int:
        number = int(soup.removeprefix(before_number))
        if not 0 <= number < saved["soups"]:
            raise ValueError(soup)
        return number

    return SoupTotals(
        _count(saved["soups"]),
        _count(saved["unsettled"]),
        _count(saved["generations"]),
        Counter({_text(code): _count(count) for code, count in saved["objects"].items()}),
        {code: first_samples(map(number_of, saved["samples"][code])) for code in saved["objects"]},
        longest_lifespans(
            (_count(one["lifespan"]), number_of(one["soup"])) for one in saved["longest_lived"]
        ),
    )


def _count(value: object) -> int:
    if type(value) is not int or value < 0:
        raise ValueError(value)
    return value


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.isprintable():
        raise ValueError(value)
    return value
