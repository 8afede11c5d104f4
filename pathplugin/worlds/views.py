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
from pathplugin.worlds.mirror import Mirror, mirror_of
from pathplugin.worlds.overlays import OverlaidKey, ViewKey
from pathplugin.worlds.profile import PLAIN, Profile, ProfileKey
from pathplugin.worlds.view import View

_UNUSED_VIEWS_KEPT = 2  # so that a profile written out at each call is not built anew each time
_making = threading.RLock()


class _Pin:
    """Keeps a view in its pool. A direct search holds only the view, and so changes no pool."""

    def __init__(self, view: View) -> None:
        self.view = view


class _Pool:
    """A view stays in it as long as a profile that has used it lives."""

    def __init__(self, make: Callable[[ProfileKey], View], schedulers: Collection[object]) -> None:
        self._make, self._schedulers = make, schedulers
        self.pins: weakref.WeakValueDictionary[ProfileKey, _Pin] = weakref.WeakValueDictionary()
        self.alive: weakref.WeakSet[View] = weakref.WeakSet()  # all that must hear of edits
        self._recent: deque[_Pin] = deque(maxlen=_UNUSED_VIEWS_KEPT)

    def get(self, profile: Profile, key: ProfileKey) -> View:
        pin: _Pin | None = profile.pins.get(self)
        if pin is None:
            with _making:
                pin = self.pins.get(key)
                if pin is None:
                    pin = _Pin(self._make(key))
                    pin.view.schedulers = self._schedulers
                    self.alive.add(pin.view)
                    self.pins[key] = pin
                    self._recent.append(pin)
            profile.pins[self] = pin
        return pin.view


class Views:
    def __init__(self, plain: View, make: Callable[[ProfileKey], View]) -> None:
        self.plain, self._make = plain, make
        self.version = 0  # counts the edits that could change any view, even one yet to be made
        self._schedulers: set[object] = set()
        plain.schedulers = self._schedulers
        self._pools: tuple[_Pool, _Pool] | None = None  # kept and casual
        self._mirror_users: weakref.WeakSet[object] | None = None

    def kept(self, profile: Profile | None) -> View:
        """The view for a scheduler, or to prepare. Hold on to the profile while you use it."""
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
        pin = kept.pins.get(key)
        return pin.view if pin and pin.view.is_filled else casual.get(profile, key)

    def topology(self, key: ViewKey | None, nodes: Callable[[], Nodes] | None = None) -> Topology:
        """For a result, which keeps no view alive: one that has the steps from `nodes()`."""
        if key is None:
            return self.plain.topology
        if isinstance(key, OverlaidKey):
            return key.laid_over(self.topology(key.under, nodes))
        for pool in self._pools or ():
            if (pin := pool.pins.get(key)) and pin.view.is_filled:
                return pin.view.topology
        passing = self._make(key)
        if nodes is not None:
            passing.fill_around(nodes())
        return passing.topology

    def version_for(self, key: ViewKey | None) -> int:
        return self.plain.version if key is None else self.version

    def all_kept(self) -> list[View]:
        if self._pools is None:
            return [self.plain]
        return [self.plain, *(pin.view for pin in self._pools[0].pins.values())]

    def at_rest(self) -> list[View]:
        """The kept views, or their mirrors, once no thread is at work on them."""
        views = self.all_kept()
        if self._mirror_users is not None:
            views = [mirror_of(view) or view for view in views]
            for view in views:
                view.settle()
        return views

    def mirror_all(self, user: object) -> list[Mirror]:
        """The same, where each is given a mirror. They stay until `drop_mirrors`."""
        if self._mirror_users is None:
            self._mirror_users = weakref.WeakSet()
        self._mirror_users.add(user)
        return [view if isinstance(view, Mirror) else Mirror(view) for view in self.at_rest()]

    def drop_mirrors(self, user: object) -> None:
        """Unless they have other users."""
        if self._mirror_users is not None:
            self._mirror_users.discard(user)
            views = self.at_rest()
            if not self._mirror_users:
                for view in views:
                    if isinstance(view, Mirror):
                        view.detach()
                self._mirror_users = None

    def of_profiles(self) -> list[View]:
        return [view for pool in self._pools or () for view in pool.alive]

    def invalidate(self) -> None:
        self.version += 1
        for view in (self.plain, *self.of_profiles()):
            view.invalidate()

    def claim(self, scheduler: object) -> Callable[[], object]:
        """Reserve the kept views' tables, until the scheduler dies or calls what is returned."""
        self.drop_mirrors(scheduler)
        for view in self.all_kept():  # undo what direct searches, or a dead scheduler, have done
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
