"""Parses a script, without running it, for its tooltip, keyboard shortcut and parameters."""

import ast
import codecs
import re
import warnings
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from lifescope.engine.system.errors import OptionError, quoted
from lifescope.viewer.workspace.scripts.parameters import ScriptParameter

_MODIFIERS = {"CTRL": "Ctrl", "CONTROL": "Ctrl", "CMD": "Ctrl", "ALT": "Alt", "SHIFT": "Shift"}
# Keyboards use Ctrl+Alt and Shift+digit to type other characters, and desktops use Alt+F4.
_USABLE_KEY = re.compile(
    r"(Ctrl\+|Alt\+)?((Shift\+)?[A-Z]|[0-9])|(Ctrl\+)?(Shift\+)?F([1-9]|1[0-2])"
)


@dataclass(frozen=True)
class ScriptFile:
    """What the Scripts menu knows about one script."""

    path: Path
    hint: str = ""
    """The script's tooltip, which is the first paragraph of its module docstring."""
    key: str = ""
    """The script's shortcut, spelled as in `Action.keys`, or "" if it has none."""
    parameters: tuple[ScriptParameter, ...] = ()
    """The parameters of the script's function `run`, after the first, which takes the selection."""
    error: str = ""
    """The message that says why the script cannot run, or "" if it can."""
    key_error: str = ""
    """The message that says why the shortcut in the script's `KEY` variable is unusable, or "".

    The script can still be run from the menu.
    """

    @property
    def name(self) -> str:
        """The script's name in its menu and in messages: "Change state" for change_state.py."""
        words = self.path.stem.replace("_", " ")
        return words[0].upper() + words[1:]


def read_script(path: Path) -> ScriptFile:
    """Parse a script's file for its tooltip, shortcut and parameters, without running it.

    A fault in the file is not raised, but put in the returned `ScriptFile`'s `error`.
    """
    try:
        return _describe(path, path.read_bytes())
    except OSError as error:
        return ScriptFile(path, error=f"cannot read {path}: {error.strerror}")


def _place(path: Path, line: int | None) -> str:
    return f"{path.name}, line {line}" if line else path.name


@lru_cache(maxsize=1024)
def _describe(path: Path, source: bytes) -> ScriptFile:
    try:
        tree = _parse(path, source)
    except OptionError as error:
        return ScriptFile(path, error=str(error))
    hint = " ".join((ast.get_docstring(tree) or "").partition("\n\n")[0].split())
    key = key_error = run_error = ""
    parameters: tuple[ScriptParameter, ...] = ()
    try:
        key = _key_in(path, tree)
    except OptionError as error:
        key_error = str(error)
    try:
        parameters = _parameters_in(path, tree)
    except OptionError as error:
        run_error = str(error)
    return ScriptFile(path, hint, key, parameters, run_error, key_error)


def _parse(path: Path, source: bytes) -> ast.Module:
    """Parse a file's bytes as Python does, which allows a byte-order mark or a coding line."""
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise OptionError(f"{path.name} is in UTF-16, which Python cannot read", "save it as UTF-8")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError as error:
        way_out = "save the file as UTF-8" if "utf-8" in error.msg.lower() else ""
        raise OptionError(f"{_place(path, error.lineno)}: {error.msg}", way_out) from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise OptionError(f"{path.name} cannot be read as Python: {error}") from None


def _key_in(path: Path, tree: ast.Module) -> str:
    """Return the shortcut that a script assigns to `KEY`, or "" if it assigns none."""
    for statement in reversed(tree.body):
        match statement:
            case ast.Assign([ast.Name("KEY")], value) | ast.AnnAssign(ast.Name("KEY"), _, value):
                return _spelled(value, _place(path, statement.lineno))
    return ""


def _spelled(value: ast.expr | None, place: str) -> str:
    """Return a script's shortcut such as "shift + alt + t" in standard spelling: "Alt+Shift+T"."""
    match value:
        case None | ast.Constant(None | ""):
            return ""
        case ast.Constant(str(text)):
            *held, last = (part.strip() for part in text.upper().split("+"))
            modifiers = sorted(_MODIFIERS.get(name, "?") for name in held)
            if _USABLE_KEY.fullmatch(key := "+".join([*modifiers, last])):
                return key
            cause = f"{quoted(text)} is not a key that a script can have"
        case _:
            cause = "KEY is not a plain string"
    raise OptionError(f"{place}: {cause}", 'write it like "Alt+T", "Alt+Shift+J" or "Shift+F2"')


def _parameters_in(path: Path, tree: ast.Module) -> tuple[ScriptParameter, ...]:
    """Return the parameters of a script's function `run`, except the first (the selected cells)."""
    runs = [one for one in tree.body if isinstance(one, ast.FunctionDef) and one.name == "run"]
    if not runs:
        raise OptionError(
            f'{path.name} has no "def run(selection)"',
            'add one, or start the file\'s name with "_" to keep it out of the menu',
        )
    place, signature = _place(path, runs[-1].lineno), runs[-1].args
    positional = [*signature.posonlyargs, *signature.args]
    if not positional or len(signature.posonlyargs) > 1:
        raise OptionError(
            f"{place}: run must take the selection, and any further parameters by name",
            'write it like "def run(selection, copies=3)"',
        )
    defaults = [*[None] * (len(positional) - len(signature.defaults)), *signature.defaults]
    pairs = zip(positional + signature.kwonlyargs, defaults + signature.kw_defaults, strict=True)
    try:
        return tuple(ScriptParameter.of(*pair) for pair in list(pairs)[1:])
    except OptionError as error:
        raise OptionError(f"{place}: {error}") from None
