import heapq

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathplugin.engine.frontier import Frontier, clear, pop, push
from tests.scenes import seeds

# How a new key differs from the last that was popped.
RISES = {
    "ties": lambda random: random.choice([0, 0, 0, 1, 2**0.5]),
    "small": lambda random: random.random(),
    "beyond the ring": lambda random: 10.0 ** random.uniform(-6, 9),
    "falling too": lambda random: random.normal(),
}


@pytest.mark.parametrize("rise", RISES.values(), ids=RISES)
@given(seed=seeds, buckets_per_cost=st.sampled_from([0.01, 16.0, 512.0]))
def test_keys_come_out_in_the_order_that_heapq_gives(rise, seed, buckets_per_cost):
    random, frontier = np.random.default_rng(seed), Frontier()
    for _ in range(2):  # the second time, it is cleared with entries left in it
        clear(frontier, buckets_per_cost, False)
        heap, keys, last = [], {}, 5.0
        for node in range(80):
            if heap and random.random() < 0.45:
                last, popped = pop(frontier)
                assert last == keys.pop(popped) == pytest.approx(heapq.heappop(heap), rel=1e-11)
            else:
                keys[node] = max(last + float(rise(random)), 0.0)
                push(frontier, keys[node], node)
                heapq.heappush(heap, keys[node])
            assert frontier.count == len(heap)


def test_ties_come_out_last_in_first_out():
    frontier = Frontier()
    clear(frontier, 16.0, False)
    for node in range(2000):
        frontier.make_room(1)
        push(frontier, 3.0, node)
    assert [pop(frontier)[1] for _ in range(2000)] == [*range(2000)][::-1]
