"""The policies' heaps, against sorted lists."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pathplugin.scheduling.policies import heaps

NODES = 40


@given(seed=st.integers(0, 2**32))
def test_heaps_that_share_their_nodes_each_give_their_lowest(seed):
    random, array = np.random.default_rng(seed), heaps.HeapNode.zeros(NODES)
    nodes = (heaps.HeapNode * NODES).from_buffer(array)
    roots, members = [0, 0], [{}, {}]
    for order in range(200):
        index = int(random.integers(1, NODES))
        heap, member = index % 2, members[index % 2]
        if member.pop(index, None):
            roots[heap] = heaps.remove(nodes, roots[heap], index)
        else:
            member[index] = float(random.integers(5)), order
            roots[heap] = heaps.push(nodes, roots[heap], index, *member[index])
        assert roots[heap] == min(member, key=member.get, default=0)
