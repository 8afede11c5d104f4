"""Taking in a *trip*: a request with default options, which needs no job until it is paused."""

from pathplugin.accelerators.lower_bound import LowerBound
from pathplugin.accelerators.tables import Records
from pathplugin.jit import Struct, entry, struct
from pathplugin.scheduling.policies.policy import Policy
from pathplugin.search.between_slices import likely_work
from pathplugin.search.options import Plan
from pathplugin.search.rules import Rulebook
from pathplugin.search.stages import prefetch_node
from pathplugin.topology.base import Topology


@struct
class Intake(Struct):
    policy: Policy
    plan: int  # as in a `Ticket`
    view: int
    book: Rulebook
    scratch: LowerBound

    def __init__(self, plan: Plan) -> None:
        self.held = plan
        self.plan, self.view, self.book, self.scratch = id(plan), id(None), plan.book, LowerBound()


@entry
def add_trip(
    world: Topology, tables: Records, intake: Intake,
    slot: int, share: int, priority: float, start: int, goal: int,
) -> None:  # fmt: skip
    prefetch_node(world, tables, start)
    prefetch_node(world, tables, goal)
    estimate = likely_work(world, intake.book, tables, intake.scratch, start, goal)
    intake.policy.enter(slot, share, priority, estimate, 0)
    intake.policy.books.tickets[slot].describe(intake.plan, intake.view, start, goal)
