"""A field's flood. Each function returns its export, and whether that is up to date."""

import numpy as np

from pathplugin.engine import flood as engine
from pathplugin.engine.exports import Export, export
from pathplugin.engine.flood import Flood
from pathplugin.engine.workspace import Workspace
from pathplugin.runtime.tasks import CALL_WORK, Meter, Steps
from pathplugin.search.goals import GoalSet
from pathplugin.search.repairs import Repairs, merged
from pathplugin.worlds.view import View


def flood(
    meter: Meter, space: Workspace, view: View, problem: Flood, roots: GoalSet
) -> Steps[tuple[Export, bool]]:
    """No edit may land meanwhile."""
    world = view.topology
    engine.start(space, world, problem, engine.advance)
    if len(roots.indices) == 1 and not roots.reach:  # for a small range, each call counts
        engine.list_roots(world, problem, space.search, roots.indices)
        meter.left -= CALL_WORK
    else:
        for batch, work in roots.members(world):
            yield from engine.add_roots(meter, space, batch)
            yield from meter.spend(work)
    yield from space.drain(meter)
    return (yield from export(meter, space)), True


def flood_through_edits(
    meter: Meter, space: Workspace, view: View, problem: Flood, roots: GoalSet
) -> Steps[tuple[Export, bool]]:
    world, version = view.topology, view.version
    problem.changed = changed = np.zeros(world.page_count, np.bool_)
    seen, _ = yield from flood(meter, space, view, problem, roots)
    changed[:] = False
    repairs = Repairs(meter, view, version)
    may_be_blocked = roots.indices[: 0 if problem.backward else 1]
    while not repairs.is_outrun:
        if repairs.is_current:
            yield from view.await_tick()
        if repairs.is_current:
            break
        begun = yield from repairs.doubt(space, engine.doubt, may_be_blocked)
        if begun and not roots.is_changed_by(world, begun.edits):
            yield from begun.doubts.reopen(meter, space)
            opened = [edit.changed for edit in begun.edits if edit.opened]
            # A root with an extra cost may have been outdone by a label that is now forgotten.
            for nodes in merged(opened if roots.extra is None else [roots.indices]):
                yield from engine.add_roots(meter, space, roots.among(world, nodes))
                yield from meter.spend(len(nodes) // 8)
            yield from space.drain(meter)
            seen = yield from export(meter, space, seen, changed)
            changed[:] = False
        elif repairs.is_outrun:
            return seen, False
        else:
            repairs.start_afresh()
            seen, _ = yield from flood(meter, space, view, problem, roots)
    yield from view.await_tick()
    return seen, repairs.is_current
