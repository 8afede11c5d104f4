"""Requests and agents, as policies see them. Both are numbered from 1."""

from pathplugin.jit import Int32, Span, Struct, kernel, struct

ABSENT, WAITING, SEATED = range(3)  # an agent's place in a round robin


@struct
class Ticket(Struct):
    """A request."""

    estimate: float
    spent: int
    number: int  # rises with time
    # Those with the same plan and view differ only in their ends. These two are addresses.
    plan: int
    view: int
    start: Int32
    goal: Int32
    share: Int32
    is_waiting: bool  # to be chosen: it has neither finished nor gone away with a worker
    is_seated: bool  # it has had a turn, and so holds its agent's place in memory
    is_parked: bool  # it holds a place of its own

    @kernel
    def describe(self, plan: int, view: int, start: int, goal: int) -> None:
        self.plan, self.view, self.start, self.goal = plan, view, start, goal


@struct
class Share(Struct):
    """An agent that has requests."""

    priority: float
    weight: float  # the priority with which a round robin has counted it
    credit: float
    served: float  # since it last had none waiting, in the units of estimates
    oldest: Int32  # these two are heaps of its tickets
    nearest: Int32
    place: Int32
    is_ranked: bool


@struct
class Books(Struct):
    tickets: Span[Ticket]
    shares: Span[Share]

    def __init__(self) -> None:
        self.tickets, self.shares = Ticket.zeros(0), Share.zeros(0)
