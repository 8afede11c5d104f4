"""Keeping a crowd up with the edits of its world."""

import numpy as np

from pathplugin.crowd import commands, edits
from pathplugin.crowd.habitats import Habitat
from pathplugin.crowd.records import STALE, TimedLink
from pathplugin.crowd.roster import Roster, Slots
from pathplugin.topology.edits import Edit
from pathplugin.worlds.view import View


class Watcher:
    def __init__(self, roster: Roster) -> None:
        self._roster, self._views = roster, roster.world.views
        self._version = self._link_version = -1

    def look(self) -> None:
        """Deal with the edits since the last look."""
        if self._version == self._views.version:
            return
        roster = self._roster
        roster.habitats.mend()
        for habitat in list(roster.habitats.in_use.values()):
            if habitat.version != habitat.view.version:
                habitat.refresh_overlays()
                _check_walls(roster, habitat)
                opened = has_opened(habitat.view, habitat.version)
                check_ways(roster, habitat, habitat.version, roster.slots, opened)
                habitat.version = habitat.view.version
        self._time_links(self._views.plain)
        self._version = self._views.version

    def _time_links(self, view: View) -> None:
        links, version = view.link_details()
        if self._link_version != version:
            timed = [(*ends, details.duration) for ends, details in links.items()]
            self._roster.links.timed = np.array(timed, TimedLink.zeros(0).dtype)
            self._link_version = version


def check_ways(roster: Roster, habitat: Habitat, version: int, slots: Slots, opened: bool) -> None:
    """Have those of some units ask again whom a habitat's edits since a version concern."""
    changes = habitat.view.edits_since(version)
    if changes is None:
        commands.ask_again(roster.units, slots, STALE)
    elif changes:
        area = _area(roster, habitat, changes)
        edits.check_ways(roster.topology, roster.units, slots, habitat.ground, area, opened)


def has_opened(view: View, version: int) -> bool:
    changes = view.edits_since(version)
    return changes is None or any(edit.opened for edit in changes)


def _check_walls(roster: Roster, habitat: Habitat) -> None:
    changes = habitat.view.edits_since(habitat.version)
    if changes is None:
        edits.note_walls(roster.topology, roster.units, edits.EVERYWHERE)
    elif walls := [edit for edit in changes if edit.opened or edit.closed]:
        edits.note_walls(roster.topology, roster.units, _area(roster, habitat, walls))


def _area(roster: Roster, habitat: Habitat, changes: list[Edit]) -> edits.Area:
    if boxes := [edit.bounds for edit in changes if edit.bounds]:  # on a mesh
        left, low, right, high = zip(*boxes, strict=True)
        is_link = any(edit.undercuts for edit in changes)
        return (
            edits.EVERYWHERE if is_link else edits.Area(min(left), max(right), min(low), max(high))
        )
    nodes = np.concatenate([edit.around for edit in changes])
    return edits.Area(*edits.area_of(roster.topology, habitat.ground, nodes))
