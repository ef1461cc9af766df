"""Rules, and how they are spelled.

`rule.py` says what a `Rule` is, and each family has a file that parses and defines it.
`notation.py` tries the families in turn. `circuit.py` and `synthesis.py` turn a rule into gates.
"""

from lifescope.engine.rules.notation import LIFE, parse_rule, parse_with_grid, spell
from lifescope.engine.rules.rule import Rule

__all__ = ["LIFE", "Rule", "parse_rule", "parse_with_grid", "spell"]
