"""What an edit tells the tables and the searches."""

from typing import NamedTuple

from pathplugin.topology.numbering import Nodes


class Edit(NamedTuple):
    """What one edit changed in one topology."""

    changed: Nodes
    worsened: Nodes  # those that it blocked or made dearer; for an edge, both ends
    around: Nodes  # every node that has, or had, a step that it changed
    eased: bool  # some cost fell, perhaps from infinity
    opened: bool
    closed: bool
    undercuts: bool  # it lowered `min_cost` or eased a link, so that a heuristic may be too high
