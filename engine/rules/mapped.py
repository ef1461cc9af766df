"""MAP rules: the whole table, in base64."""

import base64
import re

import numpy as np

from lifescope.engine.rules.binary import Binary
from lifescope.engine.rules.table import ALL, CENTRE, Neighbourhood
from lifescope.engine.system.errors import RuleError

_SPELLING = re.compile(r"(?i:map)([A-Za-z0-9+/]*)=*")
LENGTHS = {86: Neighbourhood.MOORE, 22: Neighbourhood.HEXAGONAL, 6: Neighbourhood.VON_NEUMANN}


def parse(text: str) -> Binary | None:
    match = _SPELLING.fullmatch(text)
    if not match:
        return None
    neighbourhood = LENGTHS.get(len(match[1]))
    if neighbourhood is None:
        raise RuleError(f"has {len(match[1])} characters after MAP, where 86, 22 or 6 belong")
    data = base64.b64decode(match[1] + "==")
    entries = np.unpackbits(np.frombuffer(data, np.uint8)).astype(bool)
    # The entries are in order of neighbourhood number, leaving out the cells that do not count.
    _, entry = np.unique(ALL & (neighbourhood.mask | CENTRE), return_inverse=True)
    name = "MAP" + base64.b64encode(data).decode().rstrip("=")
    return Binary(name, entries[entry].tobytes(), neighbourhood)
