"""The compiled inner loops use vector instructions for every kind of rule."""

import platform
import re
from functools import partial

import pytest

from lifescope.engine.algorithms.dense.kernel import rows_kernel
from lifescope.engine.algorithms.hashlife.kernel import leaf_kernel
from lifescope.engine.algorithms.tiles.kernel import tile_kernel
from lifescope.engine.rules import parse_rule


@pytest.mark.parametrize("rule", ["B3/S23", "B3/S2-i34q", "345/2/256", "LifeHistory", "B01/S2"])
@pytest.mark.parametrize(
    "make", [rows_kernel, partial(rows_kernel, is_interleaved=True), tile_kernel, leaf_kernel]
)
def test_kernels_are_made_of_vector_instructions(rule, make):
    circuit = parse_rule(rule).circuit
    arm = platform.machine().lower() in ("aarch64", "arm64")
    vector = (
        r"\b(?:and|orr|orn|eor3?|bic|bsl|bi[tf]|bcax)(?:\.16b)?\s+[vz]\d"
        if arm
        else r"\b(?:v?p(?:andn?|x?or|ternlog)[dq]?|v?(?:andn?|x?or)ps)\s.*%[xyz]mm"
    )
    assert len(re.findall(vector, make(circuit).assembly())) >= circuit.gates / 4
