"""Lets pickles from releases 0.1.0 and 0.2.0 find the classes that have moved since.

Those pickles name our internal classes by their modules, and `pickle` imports each module that it
finds named. The finder below supplies the modules that no longer exist. A pickle of a world that
is written today names only `lifescope.World`; see `formats/plain_data.py`.
"""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_PREFIX = "lifescope.engine."
_OLD_MODULES = [
    "cells",
    "cells.blocks",
    "cells.quadtree",
    "cells.ribbon",
    "cells.soup",
    "errors",
    "geometry",
    "grids",
    "memory",
    "pattern",
    "rules.binary",
    "rules.generations",
    "rules.history",
    "rules.investigator",
    "rules.marked",
    "rules.notation",
    "rules.ranged",
    "rules.ranged_shapes",
    "rules.table",
    "rules.tabulated",
    "rules.tabulated.rule",
    "search.tally",
    "space",
    "space.geometry",
    "space.georeference",
    "space.mask",
    "space.topology",
    "support",
    "support.atomic",
    "support.memory",
]


def _classes_by_old_name() -> dict[str, type]:
    from lifescope.engine.grid.blocks import Blocks
    from lifescope.engine.grid.geometry import Rect
    from lifescope.engine.grid.georeference import Georeference
    from lifescope.engine.grid.quadtree import Quadtree
    from lifescope.engine.grid.ribbon import Ribbon
    from lifescope.engine.grid.soup import Soup
    from lifescope.engine.grid.topology import Mask, Surface, Topology
    from lifescope.engine.pattern_data import Notes, PatternData
    from lifescope.engine.rules.binary import Binary
    from lifescope.engine.rules.extended import History, Investigator, Super
    from lifescope.engine.rules.generations import Generations
    from lifescope.engine.rules.larger_than_life import LargerThanLife
    from lifescope.engine.rules.larger_than_life import WeightedNeighbourhood as RangedNeighbourhood
    from lifescope.engine.rules.neighbourhoods import Neighbourhood
    from lifescope.engine.rules.notation import Spelling
    from lifescope.engine.rules.tables.table_rule import TableRule
    from lifescope.engine.search.findings import Findings, LongLived
    from lifescope.engine.system import errors
    from lifescope.engine.system.atomic import WriteError
    from lifescope.engine.system.memory import Budget

    return {
        **{f"errors.{name}": one for name, one in vars(errors).items() if isinstance(one, type)},
        "cells.blocks.Blocks": Blocks,
        "cells.quadtree.Quadtree": Quadtree,
        "cells.ribbon.Ribbon": Ribbon,
        "cells.soup.Soup": Soup,
        "geometry.Rect": Rect,
        "grids.Place": Georeference,
        "memory.Budget": Budget,
        "pattern.Notes": Notes,
        "pattern.Pattern": PatternData,
        "rules.binary.Binary": Binary,
        "rules.generations.Generations": Generations,
        "rules.history.History": History,
        "rules.investigator.Investigator": Investigator,
        "rules.marked.Super": Super,
        "rules.notation.Spelling": Spelling,
        "rules.ranged.Ranged": LargerThanLife,
        "rules.ranged_shapes.Neighbourhood": RangedNeighbourhood,
        "rules.table.Neighbourhood": Neighbourhood,
        "rules.tabulated.rule.TableRule": TableRule,
        "search.tally.Findings": Findings,
        "search.tally.LongLived": LongLived,
        "space.geometry.Rect": Rect,
        "space.georeference.Place": Georeference,
        "space.mask.Mask": Mask,
        "space.topology.Surface": Surface,
        "space.topology.Topology": Topology,
        "support.atomic.WriteError": WriteError,
        "support.memory.Budget": Budget,
    }


class OldModuleFinder:
    """An import hook that supplies the removed modules which old releases' pickles name.

    Each such module is filled with today's classes, under their old names.
    """

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name.startswith(_PREFIX) and name.removeprefix(_PREFIX) in _OLD_MODULES:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Return None, which tells the import system to create an ordinary empty module."""

    def exec_module(self, module: ModuleType) -> None:
        for old_name, todays_class in _classes_by_old_name().items():
            old_module, _, class_name = (_PREFIX + old_name).rpartition(".")
            if old_module == module.__name__:
                setattr(module, class_name, todays_class)


def install() -> None:
    """Install the import hook that lets old pickles find modules that have since moved.

    The hook goes at the end of `sys.meta_path`, so it is asked only about missing modules.
    """
    sys.meta_path.append(OldModuleFinder())
