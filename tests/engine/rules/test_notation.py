import platform
import re

import pytest
from helpers import reference
from helpers.rule_samples import SPELLINGS

import lifescope as ls
from lifescope.engine.algorithms.dense.kernel import rows_kernel
from lifescope.engine.algorithms.hashlife.kernel import leaf_kernel
from lifescope.engine.algorithms.tiles.kernel import tile_kernel
from lifescope.engine.rules import parse_rule
from lifescope.engine.rules.names import NAMES


@pytest.mark.parametrize("canonical", SPELLINGS)
def test_every_spelling_is_written_back_canonically(canonical):
    for spelling in [canonical, *SPELLINGS[canonical].split()]:
        assert ls.parse("o!", rule=spelling).rule == canonical
        assert ls.parse(f"x = 1, y = 1, rule = {spelling}\no!").rule == canonical


@pytest.mark.parametrize("name", NAMES)
def test_names_work_in_a_header_in_any_case(name):
    for spelling in (name, name.upper(), name.lower()):
        assert ls.parse(f"x = 1, y = 1, rule = {spelling}\no!").rule == NAMES[name]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("B9/S23", "counts 9 neighbours, but a cell has 8"),
        ("B5/S2V", "a cell has 4"),
        ("B7/S2H", "a cell has 6"),
        ("B1a/S", "1 takes ce"),
        ("B2a/S2H", "letters"),
        ("B2a2-c/S", "minus"),
        ("W31", "even number"),
        ("W256", "even number"),
        ("23/3/1", "2 to 256"),
        ("23/3/257", "2 to 256"),
        ("23/03/4", "B0"),
        ("B03/S23History", "B0"),
        ("/2/3History", "more than two states"),
        ("MAPAAAA", "86, 22 or 6"),
        ("r5b34t45s34t58", "Larger than Life"),
        ("WireWold", "did you mean WireWorld?"),
        ("B03/S23Super", "B0"),
        ("/2/3Investigator", "more than two states"),
        *(
            (rule, "not a rule")
            for rule in ("", "3", "B3_S23", "B2a-c", "B2o/S2m34H", "B3/S23L", "B3/B3")
        ),
        *(
            (f"B3/S23:{grid}", "grid")
            for grid in ("T30x20", "P8+1,8", "T8+1,8+1", "T0+1,8", "K8*,8*")
        ),
        *(
            (f"B3/S23:{grid}", "grid")
            for grid in ("K8*,8+1", "K0,8", "C8+1,8", "S8,9", "T8*,8", "Q8")
        ),
    ],
)
def test_other_rules_are_refused_with_the_cause(rule, cause):
    with pytest.raises(ls.RuleError, match=re.escape(cause)):
        ls.parse("o!", rule=rule)


def test_a_hexagonal_map_is_read_in_the_same_order_as_the_others(engine):
    # The upper half of the entries has the first cell, north-west, alive.
    world = ls.parse("o!", rule="MAPAAAAAAAAAAD//////////w", engine=engine)
    assert reference.cells_of(world.step(3)) == {(3, 3): 1}


@pytest.mark.parametrize("rule", ["B3/S23", "B3/S2-i34q", "345/2/256", "LifeHistory", "B01/S2"])
@pytest.mark.parametrize("make", [rows_kernel, tile_kernel, leaf_kernel])
def test_kernels_are_made_of_vector_instructions(rule, make):
    circuit = parse_rule(rule).circuit
    arm = platform.machine().lower() in ("aarch64", "arm64")
    vector = (
        r"\b(?:and|orr|orn|eor3?|bic|bsl|bi[tf]|bcax)(?:\.16b)?\s+[vz]\d"
        if arm
        else r"\b(?:v?p(?:andn?|x?or|ternlog)[dq]?|v?(?:andn?|x?or)ps)\s.*%[xyz]mm"
    )
    assert len(re.findall(vector, make(circuit).assembly())) >= circuit.gates / 4
