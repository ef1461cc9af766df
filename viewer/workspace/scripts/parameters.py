"""The parameters of a script's function `run`, and the dialog fields that ask the user for them.

The first parameter, `selection`, receives the selected cells and has no field.
"""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from lifescope.engine.grid.geometry import Rect
from lifescope.engine.system import numbers
from lifescope.engine.system.errors import OptionError

_YES, _NO = "yes", "no"


@dataclass(frozen=True)
class PatternArgument:
    """The text that the user typed for a script's parameter of type `Pattern`.

    The child process that runs the script turns it into a `Pattern`.
    """

    text: str
    """A pattern's name, file path or RLE as the user typed it, or "" to use the clipboard."""


@dataclass(frozen=True)
class SelectedArea:
    """A placeholder for a script's `Rect` argument whose field the user left blank.

    The child process that runs the script replaces it by the selection's rectangle.
    """


def label_of(name: str) -> str:
    """Return the label of the dialog field that asks for a script's parameter `name`."""
    return name.replace("_", " ")


def _whole_number(text: str) -> int:
    text = text.strip()
    sign = -1 if text.startswith(("-", "−")) else 1
    return sign * numbers.count(text[1:] if text.startswith(("-", "−", "+")) else text)


_PARSERS: dict[str, Callable[[str], object]] = {
    "int": _whole_number,
    "float": numbers.number,
    "str": str,
    "Pattern": lambda text: PatternArgument(text.strip()),
    "Rect": lambda text: Rect(*numbers.region(text)) if text.strip() else SelectedArea(),
}
"""For each type of script parameter that has a text field, the function that parses its text."""
_HINTS = {
    "int": "a whole number",
    "float": "a number",
    "Pattern": "the clipboard, or a name, a file or RLE",
    "Rect": "the selection, or x,y,width,height",
}


@dataclass(frozen=True)
class ScriptParameter:
    """One parameter of a script's function `run`, and the dialog field that asks for its value."""

    name: str
    type_name: str
    first_text: str = ""
    """The initial text of the dialog field for a script's parameter."""
    default_source: str = ""
    """The source code of the script parameter's default value, or "" if it has no default."""
    choices: Mapping[str, object] = field(default_factory=dict)
    """The values that a drop-down list offers for a script's parameter, by their text.

    It is empty if the parameter has a text field instead.
    """

    @classmethod
    def of(cls, argument: ast.arg, default: ast.expr | None) -> "ScriptParameter":
        """Make the dialog field for a script's parameter, from its annotation or default value."""
        name, annotation, value = argument.arg, _plain(argument.annotation), _literal(default)
        source = ast.unparse(default) if default else ""
        type_name = _last_name(annotation) if annotation else type(value).__name__
        choices: dict[str, object] = {}
        if type_name == "bool":
            choices, value = {_NO: False, _YES: True}, _YES if value else _NO
        elif isinstance(annotation, ast.Subscript) and _last_name(annotation.value) == "Literal":
            items = getattr(annotation.slice, "elts", [annotation.slice])
            choices = {str(choice): choice for choice in map(_literal, items)}
        if choices:
            first = str(value) if str(value) in choices else next(iter(choices))
            return cls(name, type_name, first, source, choices)
        if type_name not in _PARSERS:
            raise OptionError(
                f'the dialog cannot ask for "{name}"',
                "annotate it as int, float, str, bool, Literal[...], ls.Pattern or ls.Rect",
            )
        return cls(name, type_name, "" if value is None else str(value), source)

    @property
    def label(self) -> str:
        return label_of(self.name)

    @property
    def hint(self) -> str:
        """The text that the dialog field for a script's parameter shows while it is blank."""
        return self.default_source if self._has_blank_default else _HINTS.get(self.type_name, "")

    @property
    def _has_blank_default(self) -> bool:
        """Whether leaving a script parameter's dialog field blank means using its default value.

        There are two exceptions among parameters that have a default. A blank `Pattern` field means
        the clipboard. A `str` field that opens with text in it gives "" if the user clears it.
        """
        is_erasable = self.type_name == "str" and self.first_text
        return bool(self.default_source) and not (is_erasable or self.type_name == "Pattern")

    def keyword(self, text: str) -> dict[str, object]:
        """Convert the `text` in a script parameter's dialog field to `{name: value}`.

        Return {} if the parameter's default applies.
        """
        if self.choices:
            return {self.name: self.choices[text]}
        if self._has_blank_default and not text.strip():
            return {}
        try:
            return {self.name: _PARSERS[self.type_name](text)}
        except OptionError as error:
            raise OptionError(f"{self.label}: {error}") from None


def _literal(node: ast.expr | None) -> object:
    """Return the value of a literal, or None for an expression that would have to be run."""
    try:
        return ast.literal_eval(node) if node else None
    except (ValueError, TypeError):
        return None


def _plain(annotation: ast.expr | None) -> ast.expr | None:
    """Return an annotation without its quotes, and without `| None` or `Optional`."""
    match annotation:
        case ast.Constant(str(text)):
            try:
                return _plain(ast.parse(text, mode="eval").body)
            except SyntaxError:
                return annotation
        case ast.BinOp(inner, ast.BitOr(), ast.Constant(None)):
            return _plain(inner)
        case ast.Subscript(outer, inner) if _last_name(outer) == "Optional":
            return _plain(inner)
    return annotation


def _last_name(node: ast.expr) -> str:
    """Return the last part of a dotted name, such as "Pattern" for `Pattern` or `ls.Pattern`."""
    return ast.unparse(node).rpartition(".")[2]
