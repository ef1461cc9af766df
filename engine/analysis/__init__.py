"""Finding out what a pattern is.

    identify.py   steps it until a generation comes round again
    identity.py   the answer, and its wording
    schedule.py   the few generations that need looking at
    likeness.py   whether two are alike
    codes.py      whether what was found has an apgcode, which census/codes.py then spells
    measures.py   its name, heat, volatility and mod; rule_range.py has the rules in which it works
    spreading.py  ash, guns and puffers, which never come round, by the proofs of census/

It works on a snapshot, in universes of its own, so any thread may run it.

Splitting what a pattern settles into, and counting the objects by apgcode.

    census.py        runs a pattern until its fate is known, within a bound
    fate.py          picks the proof to try, by populations.py
    settling.py      proves that the cells are `ash.py`: objects that never meet
    growth.py        proves that they are a gun or a puffer
    courses.py       whether things that move can meet
    separation.py    the objects of cells that repeat
    cycles.py        cells that repeat
    codes.py         an object's canonical apgcode; names.py has what people call it
    history.py       any generation, on request
    rim.py           the objects beside an edge, a seam or a mask
    shapes.py        whether cells are the same but moved; torus.py does that round a torus
    ground.py        edges and seams
    live.py          the live cells of a pattern that also has trails and marks
    law.py           what all this needs of a rule
    points.py        cells as a list of numbers

It works on a snapshot, in universes of its own, so any thread may run it.
"""

from lifescope.engine.analysis.census import Census, take_census
from lifescope.engine.analysis.names import name_of
from lifescope.engine.analysis.replay import Stopped
from lifescope.engine.analysis.rule_table import has_census
from lifescope.engine.analysis.separation import objects_of

__all__ = ["Census", "Stopped", "has_census", "name_of", "objects_of", "take_census"]
