"""Keys and commands that users are told to type must work on every platform."""

import ast
import re

from helpers.paths import ROOT

from lifescope.engine.system import numbers


def texts_for_users(*folders):
    """Yield every constant in the folders' code, apart from docstrings, as a string."""
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in docstrings:
                yield str(node.value)


def test_no_sentence_names_ctrl_alone():
    """A key that stands by itself goes through `KeyConventions.hints`."""
    naming = [text for text in texts_for_users("viewer") if "Ctrl+" in text and " " in text]
    assert [text for text in naming if "Cmd" not in text] == []


def test_powers_are_quoted_in_examples_for_a_shell():
    """Unquoted, cmd.exe makes 2^100 into 2100, and zsh takes 2**100 for a pattern of files."""
    assert numbers.count("2**100") == numbers.count("2^100") == 2**100
    texts = list(texts_for_users("lifescope/cli", "engine/system"))
    assert [text for text in texts if re.search(r'(?<![\d"])\d+(\^|\*\*)\d', text)] == []
    pages = [*ROOT.glob("examples/*"), *ROOT.glob("lifescope/cli/*.py")]
    pages += [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    lines = [
        line for page in pages if page.is_file() for line in page.read_text("utf-8").split("\n")
    ]
    after_an_option = r"(?<!\w)--?[a-z-]+[ =]\d+(\^|\*\*)\d"
    assert [line for line in lines if re.search(after_an_option, line)] == []
