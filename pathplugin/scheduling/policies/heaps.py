"""Skew heaps, from which any member can be removed. See Sleator and Tarjan (1986).

Many heaps share one array of nodes. A heap is the index of its root, and 0 if it is empty.
"""

from pathplugin.jit import Int32, Span, Struct, kernel, side_routine, struct


@struct
class HeapNode(Struct):
    key: float
    order: int  # breaks ties
    left: Int32
    right: Int32
    parent: Int32


@kernel
def push(nodes: Span[HeapNode], root: int, index: int, key: float, order: int) -> int:
    """Returns the new root."""
    node = nodes[index]
    node.key, node.order, node.left, node.right = key, order, 0, 0
    return _meld(nodes, root, index)


@side_routine
def remove(nodes: Span[HeapNode], root: int, index: int) -> int:
    """Returns the new root."""
    node = nodes[index]
    rest, above = _meld(nodes, node.left, node.right), nodes[node.parent]
    nodes[rest].parent = node.parent
    if above.left == index:
        above.left = rest
    else:
        above.right = rest
    return rest if index == root else root


@side_routine
def _meld(nodes: Span[HeapNode], one: int, other: int) -> int:
    above = 0  # that node stands in for the root's parent, and for missing children
    while one and other:
        first, second = nodes[one], nodes[other]
        if second.key < first.key or (second.key == first.key and second.order < first.order):
            one, other, first = other, one, second
        nodes[above].left, first.parent = one, above
        above, one, first.right = one, first.right, first.left
    nodes[above].left, nodes[one + other].parent = one + other, above
    return nodes[0].left
