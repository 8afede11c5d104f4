"""What every question begins with.

A world whose nodes have no numbers brings its own answers, as `World.questions`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin.runtime import checks
from pathplugin.runtime.tasks import LONGEST_SLICE
from pathplugin.topology.numbering import Nodes
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.view import View
from pathplugin.worlds.world import World, check_world


def own_answers(world: World) -> Any:
    try:
        return world.questions
    except AttributeError:
        check_world(world)
        raise


def view_of(world: World, profile: Profile | None) -> View:
    """One that can be read at once."""
    view = world.views.casual(profile)
    while not view.is_filled:
        view.fill(LONGEST_SLICE)
    return view


def shaped_indices(world: World, nodes: Any) -> Nodes:
    """Check an array of nodes, and give each one's index in its place."""
    if type(nodes) is list and nodes and not world.is_graph and world.numbering.is_one(nodes[0]):
        return world.numbering.indices(nodes)
    array = checks.numbers("nodes", list(nodes) if isinstance(nodes, set | frozenset) else nodes)
    indices = world.numbering.indices(array)
    return indices.reshape(array.shape if world.is_graph else array.shape[:-1] or -1)


def paired(one: NDArray[Any], other: NDArray[Any]) -> list[NDArray[Any]]:
    """Two contiguous arrays of one shape, as by broadcasting."""
    if one.shape == other.shape and one.flags.c_contiguous and other.flags.c_contiguous:
        return [one, other]
    try:
        shape = np.broadcast_shapes(one.shape, other.shape)
    except ValueError:
        raise ValueError(
            f"arrays of the shapes {one.shape} and {other.shape} do not pair up: "
            "give as many of each, or just one for either"
        ) from None
    return [np.broadcast_to(array, shape).copy() for array in (one, other)]
