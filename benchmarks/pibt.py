"""The peer for traffic: PIBT as its papers give it, with a full table of distances to each goal.

It is for 4-way grids of one cost. `swaps` adds the swap of Okumura's "Improving LaCAM" (2023).
"""

import copy

import numba
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path


class Pibt:
    def __init__(self, is_open, starts, goals):
        self.cells = np.argwhere(is_open)[:, ::-1]
        numbers = np.full(np.add(is_open.shape, 2), -1)
        numbers[1:-1, 1:-1][is_open] = np.arange(len(self.cells))
        x, y = self.cells.T + 1
        sides = [numbers[y, x + 1], numbers[y + 1, x], numbers[y, x - 1], numbers[y - 1, x]]
        self.around = np.column_stack(sides)
        self.now, self.goals = (numbers[at[:, 1] + 1, at[:, 0] + 1] for at in (starts, goals))
        node, side = np.nonzero(self.around >= 0)
        graph = csr_array((np.ones(len(node)), (node, self.around[node, side])), (len(x),) * 2)
        self.tables = shortest_path(graph, unweighted=True, indices=self.goals).astype(np.int32)
        self.lengths = self.tables[np.arange(len(starts)), self.now]
        self.first_priorities = self.lengths / len(x)

    def begin(self, swaps):
        """A run from the starts, which shares the tables."""
        run = copy.copy(self)
        run.priorities, run.swaps = self.first_priorities, swaps
        _seed(0)
        return run

    def step(self, positions=None, goals=None):
        order = np.argsort(-self.priorities)
        self.now = _step(self.around, self.tables, self.now, order, self.swaps)
        is_home = self.now == self.goals
        self.priorities = np.where(is_home, self.first_priorities, self.priorities + 1)
        return self.cells[self.now]


@numba.njit(cache=True)
def _seed(seed):
    np.random.seed(seed)


@numba.njit(cache=True)
def _step(around, tables, now, order, swaps):
    count = len(now)
    then, here, there = np.full(count, -1), np.full(len(around), -1), np.full(len(around), -1)
    here[now] = np.arange(count)
    choices, tried, partners = (
        np.full((count, 6), -1),
        np.zeros(count, np.int64),
        np.full(count, -1),
    )
    for first in order:
        chain = [first] if then[first] < 0 else [first][:0]
        while chain:
            agent = chain[-1]
            if tried[agent] == 0:
                nodes = np.append(around[now[agent]][around[now[agent]] >= 0], now[agent])
                nodes = nodes[np.argsort(tables[agent][nodes] + np.random.random(len(nodes)))]
                if swaps:
                    partners[agent] = _partner(around, tables, now, then, here, agent, nodes[0])
                choices[agent, : len(nodes)] = nodes[::-1] if partners[agent] >= 0 else nodes
            node = choices[agent, tried[agent]]
            tried[agent] += 1
            if node < 0:
                then[agent], there[now[agent]] = now[agent], agent
                chain.pop()
            elif there[node] < 0 and (here[node] < 0 or then[here[node]] != now[agent]):
                then[agent], there[node] = node, agent
                if here[node] >= 0 and then[here[node]] < 0:
                    chain.append(here[node])
                    continue
                while chain:
                    agent = chain.pop()
                    other = partners[agent]
                    if other >= 0 and tried[agent] == 1 and then[other] < 0 > there[now[agent]]:
                        then[other], there[now[agent]] = now[agent], other
    return then


@numba.njit(cache=True)
def _partner(around, tables, now, then, here, agent, wish):
    node, ahead = now[agent], here[wish]
    if wish == node or not _can_swap(around, tables, here, wish, node):
        return -1
    if (
        ahead >= 0
        and then[ahead] < 0
        and _must_swap(around, tables, here, agent, ahead, node, wish)
    ):
        return ahead
    for beside in around[node]:
        other = here[beside] if beside >= 0 and beside != wish else -1
        if other >= 0 and _must_swap(around, tables, here, other, agent, node, wish):
            return other
    return -1


@numba.njit(cache=True)
def _exits(around, tables, here, before, node):
    """How many ways lead on, and one of them. An alcove whose owner is at home is none."""
    count, onward = 0, -1
    for beside in around[node]:
        if beside >= 0 and beside != before:
            is_home = here[beside] >= 0 and tables[here[beside], beside] == 0
            if not (is_home and (around[beside] >= 0).sum() == 1):
                count, onward = count + 1, beside
    return count, onward


@numba.njit(cache=True)
def _must_swap(around, tables, here, pusher, other, behind, ahead):
    ours, theirs = tables[pusher], tables[other]
    while ours[ahead] < ours[behind]:
        count, onward = _exits(around, tables, here, behind, ahead)
        if count > 1:
            return False
        if count == 0:
            break
        behind, ahead = ahead, onward
    return theirs[behind] < theirs[ahead] and (ours[behind] == 0 or ours[ahead] < ours[behind])


@numba.njit(cache=True)
def _can_swap(around, tables, here, before, node):
    first = before
    while node != first:
        count, onward = _exits(around, tables, here, before, node)
        if count != 1:
            return count > 1
        before, node = node, onward
    return False
