"""All the views of one world, and who may change their tables.

The state of the tables decides on which tick a scheduled result arrives. For replays to be exact,
a direct search must leave no trace in it. So the views that a scheduler can use are *kept* apart
from the *casual* ones that direct searches make, and direct searches only read the kept ones while
the world has a scheduler.
"""

import threading
import weakref
from collections import deque
from collections.abc import Callable, Collection

from pathplugin.topology.base import Topology
from pathplugin.topology.numbering import Nodes
from pathplugin.worlds.profile import PLAIN, Profile, ProfileKey
from pathplugin.worlds.view import View

_UNUSED_VIEWS_KEPT = 2  # so that a profile written out at each call is not built anew each time
_making = threading.RLock()


class _Pool:
    """A view lives as long as a profile that has used it."""

    def __init__(self, make: Callable[[ProfileKey], View], schedulers: Collection[object]) -> None:
        self._make, self._schedulers = make, schedulers
        self.by_key: weakref.WeakValueDictionary[ProfileKey, View] = weakref.WeakValueDictionary()
        self._recent: deque[View] = deque(maxlen=_UNUSED_VIEWS_KEPT)

    def get(self, profile: Profile, key: ProfileKey) -> View:
        view: View | None = profile.pins.get(self)
        if view is None:
            with _making:
                view = self.by_key.get(key)
                if view is None:
                    view = self._make(key)
                    view.schedulers = self._schedulers
                    self.by_key[key] = view
                    self._recent.append(view)
            profile.pins[self] = view
        return view


class Views:
    def __init__(self, plain: View, make: Callable[[ProfileKey], View]) -> None:
        self.plain, self._make = plain, make
        self.version = 0  # counts the edits that could change any view, even one yet to be made
        self._schedulers: set[object] = set()
        plain.schedulers = self._schedulers
        self._pools: tuple[_Pool, _Pool] | None = None  # kept and casual

    def kept(self, profile: Profile | None) -> View:
        """The view for a scheduler, or to prepare."""
        if profile is None or (key := self._key_of(profile)) is None:
            return self.plain
        kept, casual = self._pools or self._make_pools()
        view = kept.get(profile, key)
        profile.pins.pop(casual, None)
        return view

    def casual(self, profile: Profile | None) -> View:
        """The view for a direct search."""
        if profile is None or (key := self._key_of(profile)) is None:
            return self.plain
        kept, casual = self._pools or self._make_pools()
        view = kept.by_key.get(key)
        return view if view is not None and view.is_filled else casual.get(profile, key)

    def topology(
        self, key: ProfileKey | None, nodes: Callable[[], Nodes] | None = None
    ) -> Topology:
        """For a result, which keeps no view alive: one that has the steps from `nodes()`."""
        if key is None:
            return self.plain.topology
        for pool in self._pools or ():
            if (view := pool.by_key.get(key)) is not None and view.is_filled:
                return view.topology
        passing = self._make(key)
        if nodes is not None:
            passing.fill_around(nodes())
        return passing.topology

    def version_for(self, key: ProfileKey | None) -> int:
        return self.plain.version if key is None else self.version

    def all_kept(self) -> list[View]:
        return [self.plain, *self._pools[0].by_key.values()] if self._pools else [self.plain]

    def of_profiles(self) -> list[View]:
        return [view for pool in self._pools or () for view in pool.by_key.values()]

    def invalidate(self) -> None:
        self.version += 1
        for view in (self.plain, *self.of_profiles()):
            view.invalidate()

    def claim(self, scheduler: object) -> Callable[[], object]:
        """Reserve the kept views' tables, until the scheduler dies or calls what is returned."""
        if not self._schedulers:  # undo whatever direct searches have done to them
            for view in self.all_kept():
                if view.tables.is_edited or not view.is_prepared:
                    view.tables.discard()
                if view.is_prepared:
                    view.prepare()
                view.tables.forget_searches()
        token = object()
        release = weakref.finalize(scheduler, self._schedulers.discard, token)
        self._schedulers.add(token)
        return release

    def _key_of(self, profile: Profile) -> ProfileKey | None:
        """One for all the profiles that see this world alike; None for those that see it plain."""
        if not isinstance(profile, Profile):
            raise TypeError(f"profile must be a Profile, not {profile!r}")
        if not profile.clearance:
            return None if profile.is_plain else profile.key
        size, clearance = self.plain.topology.round_up(profile.size, profile.clearance)
        key = ProfileKey(size, profile.key.terrain_costs, clearance)
        return None if key == PLAIN else key

    def _make_pools(self) -> tuple[_Pool, _Pool]:
        with _making:
            self._pools = self._pools or (
                _Pool(self._make, self._schedulers),
                _Pool(self._make, ()),
            )
        return self._pools
