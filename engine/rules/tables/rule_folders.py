"""Finds a rule's file by the rule's name, and reads it.

The folders are searched in this order:

    1. the pattern's own zip and folder
    2. lifescope's folder for the user's rules, and then Golly's
    3. the `Rules` folder of each Golly that is installed or unpacked
    4. the rules that come with lifescope

A rule from `make_rule` is looked for between steps 1 and 2. A `.table` or `.tree` file takes its
colours from any `.colors` file of the same name beside it.
"""

import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, NamedTuple

from lifescope.engine.rules.names import look_up
from lifescope.engine.rules.tables import rule_file, von_neumann
from lifescope.engine.rules.tables.rule_file import Section
from lifescope.engine.rules.tables.table_rule import TableRule, made_rules
from lifescope.engine.system.errors import LifescopeError, RuleError, quoted

SUFFIXES = ".rule", ".table", ".tree"

_APPEARANCE_SECTIONS = "COLORS", "ICONS", "NAMES"
_BUILT_IN = Path(__file__).with_name("built_in")
_USER_RULES = re.compile(r"^user_rules=(.+)", re.MULTILINE)
_COLOUR_LINE = re.compile(r"\s*(?:colou?r|gradient)\s*=\s*(\d.*)", re.IGNORECASE)
_MOST_COLOUR_BYTES = 100_000
_SETTLED_SECONDS = 3  # A folder's time stamp may be this coarse, so newer folders are not cached.


class RuleFile(NamedTuple):
    """A rule's file, on disk or in a zip."""

    location: str
    """The rule file's path, as it is shown in messages to the user."""
    open: Callable[[], IO[bytes]]
    open_colours: Callable[[], IO[bytes]] | None = None
    """A function that opens the `.colors` file beside a `.table` or `.tree`, if there is one."""


def colours_file_for(name: str) -> str | None:
    """Return the name of the `.colors` file for a `.table` or `.tree` file, or None for others."""
    stem, _, suffix = name.rpartition(".")
    return f"{stem}.colors" if suffix.lower() in ("table", "tree") else None


class RuleFolder(NamedTuple):
    """A folder or a zip that may hold rule files."""

    location: str
    """The path or description of a folder of rule files, as it is shown in messages to the user."""
    files: Callable[[], Mapping[str, RuleFile]]
    """A function that returns a folder's rule files, keyed by file name, including the suffix."""
    is_users: bool = True
    """Whether this folder's rule files are the user's own, rather than an installed program's.

    Only the user's files may override a built-in rule name like Coral.
    """

    @classmethod
    def of(cls, folder: Path, is_users: bool = True) -> "RuleFolder":
        return cls(str(folder), partial(_rule_files_in, folder), is_users)


def rule_folders_near(folder: Path) -> tuple[RuleFolder, ...]:
    """Return the folders to search first for the rule of a pattern file that is in `folder`.

    The first is `folder` itself. If `folder` lies within `X/Patterns`, as in an unzipped copy of
    Golly, `X/Rules` comes next.
    """
    collections = (one for one in (folder, *folder.parents) if one.name.lower() == "patterns")
    rules = (one.with_name("Rules") for one in collections)
    return RuleFolder.of(folder), *(
        RuleFolder.of(one, False)
        for one in rules
        if os.path.isdir(one)  # noqa: PTH112
    )


def _rule_files_in(folder: Path) -> Mapping[str, RuleFile]:
    """List a folder's rule files, with caching, since loading each pattern may need the list."""
    with suppress(OSError):
        changed = folder.stat().st_mtime
        is_settled = time.time() - changed > _SETTLED_SECONDS
        return (_listing if is_settled else _listing.__wrapped__)(folder, changed)
    return {}


@lru_cache(maxsize=16)
def _listing(folder: Path, _changed: float) -> Mapping[str, RuleFile]:
    """List a folder's rule files. Its time stamp, `_changed`, only serves as a cache key."""
    paths = [folder / name for name in os.listdir(folder) if name.lower().endswith(SUFFIXES)]  # noqa: PTH208
    return {path.name: _on_disk(path) for path in paths if path.is_file()}


def _on_disk(path: Path) -> RuleFile:
    file = RuleFile(str(path), lambda: path.open("rb"))
    colours = colours_file_for(str(path))
    if colours and os.path.isfile(colours):  # noqa: PTH113 (never raises)
        return file._replace(open_colours=lambda: Path(colours).open("rb"))
    return file


def user_rules_folder() -> Path:
    """Return lifescope's folder for the user's own rule files, which may not exist yet."""
    import platformdirs

    return platformdirs.user_config_path("lifescope", appauthor=False) / "rules"


def golly_installations() -> list[Path]:
    """Return the folder of each installed Golly, which holds `Rules` and maybe `Patterns`."""
    import shutil

    import platformdirs

    programs = filter(None, map(shutil.which, ("golly", "Golly", "bgolly")))
    folders = [Path(program).resolve().parent for program in programs]
    folders += sorted(Path("/Applications").glob("[Gg]olly*"), reverse=True)
    shared = platformdirs.site_data_dir("golly", appauthor=False, multipath=True)
    folders += map(Path, shared.split(os.pathsep))
    return [folder for folder in dict.fromkeys(folders) if os.path.isdir(folder / "Rules")]  # noqa: PTH112


def _golly_user_folder(installations: list[Path]) -> Path:
    """Return Golly's folder for the user's rules, which its preferences may have moved."""
    import platformdirs

    data = Path(os.path.expanduser("~/.golly"))  # noqa: PTH111 (never raises)
    if sys.platform in ("darwin", "win32"):
        data = platformdirs.user_data_path("Golly", appauthor=False, roaming=True)
    for folder in (*installations, data):
        with suppress(OSError):
            preferences = (folder / "GollyPrefs").read_text("utf-8", "replace")
            if moved := _USER_RULES.search(preferences):
                return [*installations, folder][0] / moved[1].strip()
    return data / "Rules"


def _standard_folders() -> list[RuleFolder]:
    """Return the standard folders of `.rule` files, in the order in which they are searched.

    A pattern file's own folder is searched before any of these.
    """
    installations = golly_installations()
    return [
        RuleFolder.of(user_rules_folder()),
        RuleFolder.of(_golly_user_folder(installations)),
        *(RuleFolder.of(folder / "Rules", is_users=False) for folder in installations),
        RuleFolder.of(_BUILT_IN, is_users=False)._replace(location="the built-in rules"),
    ]


def built_in_names() -> list[str]:
    return [*sorted(path.stem for path in _BUILT_IN.glob("*.rule")), *von_neumann.NAMES]


def findable_names() -> list[str]:
    """Return the names of the rule tables that can be found without searching a pattern's folder.

    Files that only give colours or icons to other rules are left out, as are built-in rule names.
    """
    stems = {Path(name).stem for folder in _standard_folders() for name in folder.files()}
    own = {stem for stem in stems if not (stem.endswith(("-shared", "History")) or look_up(stem))}
    return sorted(
        {*own, *(rule.name for rule in made_rules.values()), *von_neumann.NAMES}, key=str.lower
    )


def find_rule(
    name: str, nearby: Sequence[RuleFolder] = (), only_users: bool = False
) -> TableRule | None:
    """Return the rule that a `.rule` file or `make_rule` defines under this name, or None.

    The folders `nearby` are searched first. Case is ignored unless some file matches exactly. With
    `only_users`, only the user's folders are searched. Pass that for a name that lifescope knows
    already, since only a user's file may override such a name.
    """
    name = re.sub(r"[/\\]", "_", name)
    beside = [folder for folder in nearby if folder.is_users]
    near = [folder.files() for folder in beside]
    if name in made_rules and not only_users and not any(_files_named(name, near, str)):
        return made_rules[name]
    # An installed Golly's rules come after all of the user's, wherever it is.
    others = [folder for folder in (*nearby, *_standard_folders()) if folder not in beside]
    others.sort(key=lambda folder: not folder.is_users)
    everywhere = near + [folder.files() for folder in others if folder.is_users or not only_users]
    for normalise in (str, str.lower):
        sections: dict[str, Section] = {}
        for stem, file in _files_named(name, everywhere, normalise):
            # A file may hold only colours or icons. The transitions then come from a later one.
            sections |= {key: part for key, part in _sections(file).items() if key not in sections}
            if "TABLE" in sections or "TREE" in sections:
                return _with_shared_appearance(stem, sections, file.location, everywhere)
    built_in = von_neumann.canonical(name)
    return TableRule.built_in(built_in) if built_in else None


def other_version(rule: TableRule, nearby: Sequence[RuleFolder]) -> str | None:
    """Return the path of a user's `.rule` file with the name of `rule` but other transitions.

    Return None if no file has that name, or if the file's transitions are the same as the rule's.
    """

    def transitions(sections: dict[str, Section]) -> list[str]:
        return [sections[key].text(key) for key in ("TABLE", "TREE") if key in sections]

    listings = [folder.files() for folder in (*nearby, RuleFolder.of(user_rules_folder()))]
    for _, file in _files_named(rule.name, listings, str):
        with suppress(LifescopeError):
            if theirs := transitions(_sections(file)):
                is_same = theirs == transitions(rule_file.sections(rule.definition))
                return None if is_same else file.location
    return None


def not_found_error(
    name: str, nearby: Sequence[RuleFolder], other_names: Iterable[str]
) -> RuleError:
    """Return the error for a missing rule, naming the folders searched and any similar rule."""
    import difflib

    *folders, built_in = dict.fromkeys(
        folder.location for folder in (*nearby, *_standard_folders())
    )
    known = {one.lower(): one for one in (*other_names, *findable_names())}
    close = difflib.get_close_matches(name[:100].lower(), known, 1, cutoff=0.85)
    way_out = f"put {name[:48].removesuffix('.rule')}.rule in one of those folders"
    return RuleError(
        f"rule {quoted(name)} was not found in {', '.join(folders)} or {built_in}",
        f"did you mean {known[close[0]]}? If not, {way_out}" if close else way_out,
    )


def read_rule(path: Path) -> TableRule:
    """Read a rule from a file.

    As in Golly, the rule takes its file's name, without a browser's suffix such as " (1)".
    """
    name = re.sub(r"(?<=\S) ?\(\d+\)$", "", path.stem)
    listings = [folder.files() for folder in (RuleFolder.of(path.parent), *_standard_folders())]
    return _with_shared_appearance(name, _sections(_on_disk(path)), str(path), listings)


def _files_named(
    name: str, listings: Sequence[Mapping[str, RuleFile]], normalise: Callable[[str], str]
) -> Iterator[tuple[str, RuleFile]]:
    """Yield (file name without suffix, file) for each rule file in `listings` named `name`.

    The listings are searched in order. Two names match if `normalise` makes them equal.
    """
    for files in listings:
        for suffix in SUFFIXES:
            for file_name in sorted(files):
                if normalise(file_name) == normalise(name + suffix):
                    yield file_name[: -len(suffix)], files[file_name]


def _with_shared_appearance(
    name: str,
    sections: dict[str, Section],
    location: str,
    listings: Sequence[Mapping[str, RuleFile]],
) -> TableRule:
    """Make a rule from the sections of its `.rule` file, adding any shared colours and icons.

    As in Golly, `Foo-bar` takes any missing `@COLORS`, `@ICONS` or `@NAMES` from `Foo-shared`.
    """
    family, hyphen, _ = name.rpartition("-")
    if hyphen and (shared := next(_files_named(f"{family}-shared", listings, str), None)):
        appearance = _sections(shared[1])
        sections |= {
            key: appearance[key]
            for key in _APPEARANCE_SECTIONS
            if key in appearance and key not in sections
        }
    return TableRule.of_sections(name, sections, location)


def _sections(file: RuleFile) -> dict[str, Section]:
    """Read a rule's file and split it into sections."""
    try:
        with file.open() as stream:
            data = stream.read(rule_file.MAX_CHARACTERS + 1)
    except OSError as error:
        raise RuleError(f"cannot read {file.location}: {error.strerror}") from None
    if b"\0" in data[:100]:
        raise RuleError(f"{file.location} is not UTF-8 text; save the rule as UTF-8")
    # Latin-1 has a character for each byte, so a file that was cut short above is still too long.
    text = data.decode("utf-8" if len(data) <= rule_file.MAX_CHARACTERS else "latin-1", "replace")
    sections = rule_file.sections(text, file.location)
    if "COLORS" not in sections and (lines := _colour_lines(file)):
        sections["COLORS"] = Section(file.location, 0, lines)
    return sections


def _colour_lines(file: RuleFile) -> tuple[tuple[int, str], ...]:
    """Return the numbered lines of the `.colors` file beside `file`, as `@COLORS` has them.

    So `color = 1 255 0 0` becomes `1 255 0 0`. A rule runs without its colours, so a file that
    cannot be read gives no lines.
    """
    if file.open_colours is None:
        return ()
    try:
        with file.open_colours() as stream:
            text = stream.read(_MOST_COLOUR_BYTES).decode("utf-8-sig", "replace")
    except (OSError, LifescopeError):
        return ()
    matches = enumerate(map(_COLOUR_LINE.match, text.splitlines()), 1)
    return tuple((number, " ".join(match[1].split())) for number, match in matches if match)
