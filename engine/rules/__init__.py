"""Rules: what each one does, and how it is written as text. Read `rule.py` first.

    rule.py              `Rule`, the base class of every family of rules
    notation.py          parses text into a rule and a grid, and spells them back
    names.py             the rules that people know by name, such as HighLife
    unsupported.py       recognises the families that lifescope lacks, to refuse them by name
    binary.py            two-state rules (B3/S23, MAP and Wolfram), and how B0 is handled
    generations.py       Generations rules, whose cells die through several states
    extended.py          History, Super and Investigator: a two-state rule with extra states
    larger_than_life.py  Larger than Life rules, which see beyond the nearest neighbours
    tables/              rules from Golly's `.rule` files and from Python functions
    conversion.py        converts cells for a rule with fewer states
    neighbourhoods.py    numbers the 512 neighbourhoods of 3×3 cells; Hensel's letters
    circuit.py           a rule as boolean gates, which every engine can run
    synthesis.py         turns a truth table into a small circuit
    lookup.py            lookup tables, for rules that would need too many gates

A rule is an immutable value, so any thread may use it.

To add a family of rules on the 3×3 neighbourhood (`generations.py` is a complete example):

1. Write a file here with a frozen dataclass that subclasses `Rule`. It must define `name`,
   `states`, `is_hexagonal` and `next_planes`; the docstring of `Rule` lists what is optional.
2. In that file, write `parse_<family>(text)`. The text has no spaces and no grid, and may be in
   any case. Return None if it is not this family's notation. If it is, but is invalid, raise
   `RuleError` with the rest of a sentence that starts with the rule: "has 300 states, but...".
3. Add the function to `_PARSERS` in `notation.py`. Every engine, file format and panel then takes
   the rule. (A suffix for two-state rules, like History, goes in `_EXTENSIONS` there instead.)
   For the rule to be noticed in prose above a pasted pattern, add the way that its spelling starts
   to `_MAY_BE_A_RULE` in `formats/rules_in_text.py`.
4. List the file above, describe the rule in docs/rules.md, and add it to `SPELLINGS` in
   tests/helpers/rule_samples.py. If Golly has the family, add it to `FAMILIES` in
   tests/helpers/strategies.py, which checks it against `bgolly`. Otherwise write its definition in
   tests/helpers/reference.py, and add an instance to `BY_GATES` in
   tests/engine/algorithms/test_against_reference.py. Then have `caveat` in `formats/writing.py`
   warn that Golly cannot open its files.
5. Run `scripts/test tests/engine/rules tests/engine/algorithms/test_against_reference.py`.

A soup has only states 0 and 1, in any rule. States get the theme's colours, unless
`viewer/view/appearance/` gives the family its own.
"""

from lifescope.engine.rules.notation import LIFE, RuleRequest, parse_rule, parse_with_grid, spell
from lifescope.engine.rules.rule import Rule

__all__ = ["LIFE", "Rule", "RuleRequest", "parse_rule", "parse_with_grid", "spell"]
