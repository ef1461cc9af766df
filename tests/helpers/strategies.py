"""Random rules and grids for property tests."""

import base64

from hypothesis import strategies as st

from helpers import reference

seeds = st.integers(0, 2**32)
awkward_sides = st.sampled_from([1, 2, 3, 17, 63, 64, 65, 127, 128, 129, 257])


@st.composite
def reference_rules(draw):
    """Draw a Life-like, Generations or History rule that `reference.step` can run."""
    suffix = draw(st.sampled_from(["", "", "", "H", "V"]))
    most = len(reference.NEIGHBOURS[suffix])
    birth = draw(st.frozensets(st.integers(1, most), min_size=1))
    survival = draw(st.frozensets(st.integers(0, most)))
    if draw(st.integers(0, 5)) == 5:
        return reference.Rule(birth, survival, suffix, 7, history=True)
    states = draw(st.sampled_from([2, 2, 2, 2, 2, 3, 4, 5, 6, 9, 10, 129, 256]))
    return reference.Rule(birth, survival, suffix, states)


def _counts(random, low, high):
    return "".join(str(count) for count in range(low, high + 1) if random.random() < 0.4)


def _shapes(random, low):
    letters = ["", "ce", "aceikn", "aceijknqry", "aceijknqrtwyz"]
    terms = []
    for count in map(int, _counts(random, low, 8)):
        some = "".join(one for one in letters[min(count, 8 - count)] if random.random() < 0.4)
        terms.append(f"{count}{random.choice(['', '-']) if some else ''}{some}")
    return "".join(terms)


def _map(random, size, b0=False):
    table = bytearray(random.randbytes(size))
    table[0] = table[0] & 0x7F | b0 << 7
    return "MAP" + base64.b64encode(table).decode()


def _states(random):
    return random.choice([2, 3, 4, 5, 7, 18, 33, 256])


FAMILIES = {
    "life-like": lambda r: f"B{_counts(r, 1, 8)}/S{_counts(r, 0, 8)}",
    "von-neumann": lambda r: f"B{_counts(r, 0, 4)}/S{_counts(r, 0, 4)}V",
    "hexagonal": lambda r: f"B{_counts(r, 0, 6)}/S{_counts(r, 0, 6)}H",
    "isotropic": lambda r: f"B{_shapes(r, 0)}/S{_shapes(r, 0)}",
    "b0": lambda r: f"B0{_counts(r, 1, 8)}/S{_counts(r, 0, 8)}",
    "map": lambda r: _map(r, r.choice([64, 4]), b0=r.random() < 0.3),
    "wolfram": lambda r: f"W{2 * r.randrange(128)}",
    "generations": lambda r: f"{_counts(r, 0, 8)}/{_counts(r, 1, 8)}/{_states(r)}",
    "generations-suffixed": lambda r: (
        f"{_counts(r, 0, 4)}/{_counts(r, 1, 4)}/{_states(r)}{r.choice('VH')}"
    ),
    "generations-isotropic": lambda r: f"{_shapes(r, 0)}/{_shapes(r, 1)}/{_states(r)}",
    "generations-map": lambda r: f"{_map(r, r.choice([64, 16, 4])).rstrip('=')}/{_states(r)}",
    "history": lambda r: "LifeHistory",
}
"""For each family, a function from a `random.Random` to the text of a rule that bgolly can run."""

GRIDS = [
    "",
    ":P{w},{h}",
    ":T{w},{h}",
    ":T{w}{shift:+},{h}",
    ":T{w},{h}{shift:+}",
    ":K{w}*,{h}",
    ":K{w},{h}*",
    ":K{w}*+1,{h}",
    ":K{w},{h}*+1",
    ":C{w},{h}",
    ":S{w}",
    ":T0,{h}",
    ":T{w},0",
    ":P0,{h}",
    ":P{w},0",
]
"""Every kind of grid, as a rule's suffix with `w`, `h` and `shift` to fill in."""
