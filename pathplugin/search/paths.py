"""The results of a batch."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn, overload

import numpy as np
from numpy.typing import NDArray

from pathplugin.search.answer import COMPLETE
from pathplugin.search.batch import Batch, copy_nodes, sum_lengths
from pathplugin.search.results import PathResult, frozen
from pathplugin.topology.numbering import Nodes
from pathplugin.worlds.overlays import ViewKey
from pathplugin.worlds.world import World


class Paths(Sequence[PathResult]):
    """One `PathResult` for each start, made as it is read, and arrays of all of them."""

    def __init__(
        self, world: World, key: ViewKey | None, rows: NDArray[Any], batches: list[Batch],
        is_cut: bool = False,
    ) -> None:  # fmt: skip
        self._world, self._key, self._version = world, key, world.views.version
        self._rows, self._batches, self._is_cut = rows, batches, is_cut

    @functools.cached_property
    def costs(self) -> NDArray[np.float64]:
        return frozen(self._rows["cost"].copy())

    @functools.cached_property
    def complete(self) -> NDArray[np.bool_]:
        """Whether each path reaches its goal."""
        return frozen(self._rows["shortfall"] == COMPLETE)

    @functools.cached_property
    def provisional(self) -> NDArray[np.bool_]:
        return frozen(self._rows["is_provisional"].copy())

    @functools.cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Path `i` is `nodes[offsets[i] : offsets[i + 1]]`."""
        offsets = np.empty(len(self._rows) + 1, np.int64)
        sum_lengths(self._rows, offsets)
        return frozen(offsets)

    @functools.cached_property
    def nodes(self) -> Nodes:
        """Every path's nodes, one after another."""
        size, batches = self._world.views.plain.node_length, self._batches
        if len(batches) == 1 and not self._is_cut:
            return frozen(batches[0].nodes[: batches[0].numbers_used // size])
        offsets = self.offsets
        count = offsets.item(-1)
        nodes = np.empty((count, size) if size > 1 else count, np.int32)
        for batch in batches:
            copy_nodes(batch, offsets, size, nodes)
        return frozen(nodes)

    def __iter__(self) -> Iterator[PathResult]:
        return map(self._result, range(len(self._rows)))

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> PathResult: ...
    @overload
    def __getitem__(self, index: slice) -> list[PathResult]: ...
    def __getitem__(self, index: int | slice) -> PathResult | list[PathResult]:
        chosen = range(len(self._rows))[index]
        return [*map(self._result, chosen)] if isinstance(chosen, range) else self._result(chosen)

    def __repr__(self) -> str:
        return f"<Paths: {self.complete.sum()} of {len(self)} complete>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("Paths cannot be copied or pickled: store its arrays, or list(paths)")

    @functools.cached_property
    def _owners(self) -> list[Batch]:
        by_number = {batch.number: batch for batch in self._batches}
        return [by_number[number] for number in self._rows["owner"].tolist()]

    def _result(self, index: int) -> PathResult:
        return self._owners[index].result(index, self._world, self._key, self._version)
