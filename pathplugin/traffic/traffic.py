"""`Traffic`, and the job that takes one turn."""

import copy
import operator
from collections.abc import Set
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from pathplugin.engine.workspace import Workspace
from pathplugin.runtime import checks
from pathplugin.runtime.tasks import LONGEST_SLICE, Meter, Steps, Task, run_to_end
from pathplugin.topology.numbering import NO_NODES, Nodes
from pathplugin.traffic import moves, saving, sweeps
from pathplugin.traffic.planner import Planner
from pathplugin.traffic.records import Mover
from pathplugin.worlds.cell_world import CellWorld
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.stored import Stored
from pathplugin.worlds.world import World, check_world


class _Pending(Protocol):
    def done(self) -> bool: ...


class Traffic(Stored):
    """Agents that each stand on a node and take a step a turn, without ever meeting.

    The game keeps their positions. A traffic remembers, by their places in the arrays, their ways
    and who has waited longest. Making one compiles or loads its kernels.
    """

    def __init__(self, world: World, *, profile: Profile | None = None, seed: int = 0) -> None:
        check_world(world)
        if not (world.is_graph or isinstance(world, CellWorld)):
            raise TypeError(
                "a Traffic needs nodes to stand on, and a NavMesh has none: use a Crowd on it, "
                "or a Grid, a HexGrid or a Graph"
            )
        seed = checks.whole("seed", seed, 0)
        self._world, self._profile, self._view = world, profile, world.views.casual(profile)
        while not self._view.is_filled:
            self._view.fill(LONGEST_SLICE)
        self._planner = Planner(self._view.topology, seed % 0xFFFFFFFB)
        self._version = self._view.version
        self._edited: list[Nodes] = []  # of which the guides have yet to hear
        self._kept: list[int] | None = None  # of the last turn's agents, once one is removed
        self._pending: _Pending | None = None

    @property
    def world(self) -> World:
        return self._world

    @property
    def profile(self) -> Profile | None:
        return self._profile

    def step(self, positions: ArrayLike, goals: ArrayLike, *, fixed: ArrayLike = ()) -> Nodes:
        """Every agent's next node, which is its own or a neighbour, as a new array.

        No two agents share a node, swap, or cross diagonals. `goals` has a node for each agent, or
        is one node for all. `fixed` nodes are not entered, and an agent on one stays put.
        """
        turn = self.begin_turn(positions, goals, fixed)
        while turn.result is None:
            turn.advance(LONGEST_SLICE)
        return turn.result

    def remove(self, index: int) -> None:
        """Forget an agent, as `del positions[index]` does: those after it move up."""
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there is no agent {index}: the traffic has {len(self)}")
        self._kept = self._kept or [*range(len(self))]
        del self._kept[index]

    def begin_turn(self, positions: ArrayLike, goals: ArrayLike, fixed: ArrayLike) -> "Turn":
        """For the library's own use: check a step's arguments, and return the job that takes it."""
        if self._pending is not None and not self._pending.done():
            raise RuntimeError("this traffic's last step is still pending: await it, or cancel it")
        nodes, ends, barred = self._check(positions, goals, fixed)
        planner, board = self._planner, self._planner.board
        planner.fit(len(nodes))
        movers = board.array("movers") if self._kept is None else board.array("movers")[self._kept]
        known = min(len(movers), len(nodes))
        if len(nodes) != len(movers):
            movers = np.concatenate([movers[:known], Mover.zeros(len(nodes) - known)])
        self._kept, self._pending, board.movers = None, None, movers
        sweeps.admit(board, known, nodes, ends, barred)
        board.fixed, board.order = barred, np.argsort(-movers["priority"], kind="stable")
        return Turn(self, nodes)

    def wait_for(self, request: _Pending) -> None:
        """For the library's own use: refuse further steps until a request has settled."""
        self._pending = request

    def __len__(self) -> int:
        return len(self._planner.board.array("movers") if self._kept is None else self._kept)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<Traffic of {len(self)} agents>"

    def to_data(self) -> dict[str, Any]:
        self._note_edits()
        own = {"edited": self._edited, "kept": copy.copy(self._kept)}
        return {"world": self._world, "profile": self._profile, **own, **saving.save(self._planner)}

    def from_data(self, **data: Any) -> None:
        Traffic.__init__(self, data["world"], profile=data["profile"])
        saving.restore(self._planner, data)
        self._edited, self._kept = data["edited"], data["kept"]
        if data["has_landmarks"] and not (self._edited or self._planner.board.has_opened):
            run_to_end(self._planner.place_landmarks)

    def _check(self, positions: Any, goals: Any, fixed: Any) -> tuple[Nodes, Nodes, Nodes]:
        numbering = self._world.numbering
        if isinstance(positions, Set) or isinstance(goals, Set):
            raise TypeError("positions and goals must be in the order of the agents, not in a set")
        nodes, ends = numbering.indices(positions), numbering.indices(goals)
        if len(nodes) != operator.length_hint(positions, -1):
            raise ValueError(
                f"positions must be an array of nodes, not of the shape {np.shape(positions)}"
            )
        if len(ends) == 1 and numbering.is_one(goals):
            ends = ends.repeat(len(nodes))
        if len(ends) != len(nodes):
            raise ValueError(
                f"got {len(nodes)} positions and {len(ends)} goals: give one goal, or one each"
            )
        ordered = np.sort(nodes)
        if len(shared := ordered[1:][ordered[1:] == ordered[:-1]]):
            one, other = np.flatnonzero(nodes == shared[0])[:2]
            node = numbering.nodes(shared[:1])[0].tolist()
            raise ValueError(
                f"agents {one} and {other} are both on {tuple(node) if np.ndim(node) else node}: "
                "give each a node of its own"
            )
        if operator.length_hint(fixed, 1) == 0:
            return nodes, ends, NO_NODES
        return nodes, ends, numbering.indices(list(fixed) if isinstance(fixed, Set) else fixed)

    def _note_edits(self) -> None:
        view, board = self._view, self._planner.board
        if self._version != view.version:
            edits = view.edits_since(self._version)
            board.has_eased |= edits is None or any(edit.eased for edit in edits)
            board.has_opened |= edits is None or any(edit.opened for edit in edits)
            board.scale = min(board.scale, view.topology.min_cost)
            self._edited = self._edited + [edit.around for edit in edits or ()]
            self._version = view.version

    def _take_turn(self, meter: Meter, result: Nodes) -> Steps[None]:
        planner = self._planner
        planner.fit(0)
        self._note_edits()
        if self._edited or planner.board.has_eased:
            yield from planner.hear(meter, self._edited)
            self._edited = []
        yield from planner.take_turn(meter, result)


class Turn:
    """A job for a scheduler. It keeps its progress when released, so slicing changes no move."""

    wants_tables = False
    space: Workspace | None = None

    def __init__(self, traffic: Traffic, nodes: Nodes) -> None:
        self._traffic, self._nodes = traffic, nodes
        self._moves = traffic.world.numbering.nodes(nodes)
        self._task: Task[None] | None = None
        self._version = traffic._view.version
        self.result: Nodes | None = None

    def advance(self, budget: int) -> int:
        view, planner = self._traffic._view, self._traffic._planner
        task, self._task = self._task, None  # it is put back only if nothing interrupts
        if not view.is_filled:
            return view.fill(budget)
        if task is None or view.topology.size > len(planner.board.array("spots")):
            task = Task(self._traffic._take_turn, self._moves)
        work = 0 if task.done else task.advance(budget)
        if task.done:
            if self._version != view.version:
                work += self._halt_illegal()
            self.result = self._moves
        self._task = task
        return work

    def estimate_work(self) -> float:
        return 8.0 * len(self._nodes)

    def release(self) -> int:
        return 0

    def _halt_illegal(self) -> int:
        view, board = self._traffic._view, self._traffic._planner.board
        edits = view.edits_since(self._version)
        suspects = [edit.around for edit in edits or ()]
        if edits is None or sum(len(nodes) + 32 for nodes in suspects) > len(self._nodes):
            suspects = [self._nodes]
        for nodes in suspects:
            moves.halt_illegal(view.topology, board, nodes, self._moves)
        return sum(map(len, suspects)) // 4
