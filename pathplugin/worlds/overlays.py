"""What one search alone sees of a world: nodes to avoid, and a layer of extra costs."""

import ctypes
import math
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.runtime import checks, memory
from pathplugin.topology.base import Topology
from pathplugin.topology.cell_costs import nearby
from pathplugin.topology.edits import Edit
from pathplugin.topology.numbering import NO_NODES, Nodes, Numbering
from pathplugin.topology.overlaid_cells import avoiding
from pathplugin.topology.overlay import Overlay
from pathplugin.worlds.profile import ProfileKey
from pathplugin.worlds.stored import Stored
from pathplugin.worlds.view import View

_AS_GIVEN = (np.ndarray, int, np.integer)
_HALF = 32  # bits
_MOST_RECYCLED = 1000  # nodes
_UNFILLED = -1  # as a version: filling a view changes its topology too


class ExtraCosts(Stored):
    """An immutable layer, such as danger, that a search adds to the costs of cells.

    It is a copy of an array that is shaped like the world's costs; on a graph, it has the price of
    entering each node. `inf` blocks.
    """

    def __init__(self, costs: ArrayLike) -> None:
        self._costs = array = checks.new_floats("extra costs", costs)
        self._blocks, self._highest = False, float(array.max(initial=0))
        if not (array.min(initial=0) >= 0 and self._highest <= checks.HIGHEST_COST):
            finite = np.where(array == math.inf, 0, array)
            check_extra_costs("extra costs", finite)
            self._blocks, self._highest = True, float(finite.max())
        self._alone = self._added_to(Overlay(True))

    @property
    def costs(self) -> NDArray[np.float64]:
        """A read-only view of the array."""
        costs = self._costs.view()
        costs.flags.writeable = False
        return costs

    def to_data(self) -> dict[str, Any]:
        return {"costs": self.costs}

    def __repr__(self) -> str:
        return f"<ExtraCosts of the shape {self._costs.shape}>"

    def _added_to(self, overlay: Overlay) -> Overlay:
        overlay.extra, overlay.prices_steps, overlay.has_walls = self._costs, True, self._blocks
        return overlay


def check_extra_costs(name: str, costs: NDArray[np.float64]) -> None:
    if len(wrong := np.argwhere(~((costs >= 0) & (costs <= checks.HIGHEST_COST)))):
        value = costs[tuple(wrong[0])]
        raise ValueError(
            f"{name}{wrong[0].tolist() or ''} is {'NaN' if math.isnan(value) else value}: an extra "
            f"cost cannot be negative, and must be a number from 0 to {checks.HIGHEST_COST:g}"
        )


class OverlaidKey:
    """Stands in for a profile's key, so that a result can be priced as its search saw the world."""

    __slots__ = ("_cells", "avoided", "extra_costs", "overlay", "side", "under")

    def __init__(self, view: View, plain: View, avoided: Nodes, layer: ExtraCosts | None) -> None:
        self.under, self.avoided, self.extra_costs, self.side = view.key, avoided, layer, 1
        self.overlay: Any = None  # until it is needed
        if view is not plain:
            self.side = round(2 * view.topology.overhang() / view.topology.spacing()) + 1
            self._cells: Any = layer and (plain.topology.array("costs"), *view.terrain())

    def laid_over(self, world: Topology) -> Topology:
        clone, layer = world.clone(), self.extra_costs
        clone.overlay = self.overlay = self.overlay or self._make_overlay(world, layer)
        if layer is not None:
            clone.max_cost += layer._highest
        return clone

    def _make_overlay(self, world: Topology, layer: ExtraCosts | None) -> Overlay:
        avoided, side = self.avoided, self.side
        if layer is None:
            return avoiding(world, avoided, side)
        if side == 1:
            return layer._added_to(avoiding(world, avoided, 1)) if len(avoided) else layer._alone
        if layer._blocks:
            avoided = np.append(avoided, np.flatnonzero(np.isinf(layer._costs)).astype(np.int32))
        overlay = layer._added_to(avoiding(world, avoided, side))
        overlay.has_walls = False
        overlay.cell_costs, overlay.terrain, overlay.terrain_costs = self._cells
        return overlay


ViewKey = ProfileKey | OverlaidKey


def profile_key(key: ViewKey | None) -> ProfileKey | None:
    return key.under if isinstance(key, OverlaidKey) else key


def options_of(key: ViewKey | None, numbering: Numbering) -> dict[str, Any]:
    """Those with which another search sees the same."""
    under = profile_key(key)
    options: dict[str, Any] = {"profile": under and under.profile()}
    if isinstance(key, OverlaidKey):
        layer = key.extra_costs
        if layer and (grown := numbering.shape[0] - len(layer.costs)):  # as a graph can
            layer = ExtraCosts(np.pad(layer.costs, (0, grown)))
        options |= {"avoid": numbering.nodes(key.avoided), "extra_costs": layer}
    return options


def _shared(name: str) -> Any:
    """`__getattr__` would slow the reading of every other attribute."""
    return property(attrgetter(f"under.{name}"))


class OverlaidView:
    """Stands in for a view, whose tables and edits it shares."""

    __slots__ = ("__weakref__", "_topology", "_version", "key", "node_length", "under")

    tables, version, traits = _shared("tables"), _shared("version"), _shared("traits")
    schedulers, is_lent, was_swept = _shared("schedulers"), _shared("is_lent"), _shared("was_swept")
    invalidated_at, edits_since = _shared("invalidated_at"), _shared("edits_since")
    fill, await_tick = _shared("fill"), _shared("await_tick")
    terrain, link_details = _shared("terrain"), _shared("link_details")

    def __init__(self, view: View, key: OverlaidKey) -> None:
        self.under, self.key, self.node_length = view, key, view.node_length
        self._topology: Topology
        self._version = version = view.version if view.is_filled else _UNFILLED
        if view.spare_overlay and key.overlay is key.extra_costs is None:
            try:
                self._topology, overlay, was = view.spare_overlay.pop()
            except IndexError:  # another thread has just taken it
                overlay = was = None
            key.overlay = avoiding(view.topology, key.avoided, key.side, overlay)
            if key.overlay is overlay and was == version != _UNFILLED:
                return
        self._topology = key.laid_over(view.topology)

    def recycle(self) -> None:
        """Leave its memory to the next one. Nothing may read its topology after this."""
        key = self.key
        if key.extra_costs is None and len(key.avoided) <= _MOST_RECYCLED:
            overlay, key.overlay = key.overlay, None
            self.under.spare_overlay.append((self._topology, overlay, self._version))

    @property
    def topology(self) -> Topology:
        if self._version != self.under.version:
            self.settle()
        return self._topology

    @property
    def is_filled(self) -> bool:
        """Every slice of a search asks this first."""
        view = self.under
        if self._version != view.version or not view.is_filled:
            self.settle()
        return view.is_filled

    def settle(self) -> None:
        """Bring `topology` up to date in place, as a search under way holds its address."""
        view, ours = self.under, self._topology
        if self._version != view.version or not view.is_filled:
            fresh = self.key.laid_over(view.topology)
            ctypes.memmove(ctypes.byref(ours), ctypes.byref(fresh), ctypes.sizeof(ours))
            vars(ours).update(vars(fresh))
            self._version = view.version if view.is_filled else _UNFILLED


class _FootprintView(OverlaidView):
    """With extra costs, any cell under a footprint may be its dearest.

    So it also hears of the plain view's edits, and its version counts those in its lower half.
    """

    def __init__(self, view: View, key: OverlaidKey, plain: View) -> None:
        super().__init__(view, key)
        self._plain = plain

    @property
    def version(self) -> int:
        return self.under.version << _HALF | self._plain.version

    def edits_since(self, version: int) -> list[Edit] | None:
        world: Any = self.topology
        own, others = map(View.edits_since, (self.under, self._plain), divmod(version, 1 << _HALF))
        if own is None or others is None:
            return None
        marks = memory.zeros(world.size, np.bool_)
        for edit in others:
            nodes = nearby(world, edit.changed, -world.footprint, 1, marks)
            own.append(Edit(nodes, nodes, nodes, edit.eased, False, False, False))
        return own


def overlaid(view: View, plain: View, numbering: Numbering, options: Any) -> Any:
    """A view as the options `avoid` and `extra_costs` change it."""
    avoid, layer = options.get("avoid"), options.get("extra_costs")
    if avoid is None and layer is None:
        return view
    avoided = check_overlay(numbering, avoid, layer)
    if layer is None and len(avoided) == 0:
        return view
    key = OverlaidKey(view, plain, avoided, layer)
    if layer is not None and view.key is not None and view.key.size > 1:
        return _FootprintView(view, key, plain)
    return OverlaidView(view, key)


def check_overlay(numbering: Numbering, avoid: Any, layer: Any) -> Nodes:
    """Gives the indices to avoid."""
    if layer is not None:
        if not isinstance(layer, ExtraCosts):
            raise TypeError(
                f"extra_costs must be an ExtraCosts, not {type(layer).__name__}: "
                "wrap an array as ExtraCosts(array), and keep that for as long as it holds"
            )
        if layer._costs.shape != numbering.shape:
            raise ValueError(
                f"extra_costs has the shape {layer._costs.shape}, but this world's costs have "
                f"the shape {numbering.shape}"
            )
    if avoid is None:
        return NO_NODES
    try:
        listed = avoid if type(avoid) is list or isinstance(avoid, _AS_GIVEN) else [*avoid]
    except TypeError:
        raise TypeError(f"avoid must be a collection of nodes, not {avoid!r}") from None
    try:
        is_graph = len(numbering.shape) == 1
        if (is_graph or type(listed) is np.ndarray) and np.asarray(listed).dtype == bool:
            remedy = "np.flatnonzero(mask)" if is_graph else "np.argwhere(mask)[:, ::-1]"
            raise TypeError(f"avoid takes nodes, and not a mask: pass {remedy}")
        return numbering.indices(listed)
    except ValueError as error:
        raise ValueError(f"avoid: {error}") from None
