"""Reads the examples out of the manual."""

import re

from helpers.paths import ROOT


def snippets(page="python.md"):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
