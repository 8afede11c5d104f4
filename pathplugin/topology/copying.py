"""A second copy of a topology, which follows the first by excerpts: what each edit has changed.

An array with a row for each node changes only at the nodes round an edit, and a table of edges only
at theirs. Any other is replaced whole, or not changed.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import Struct
from pathplugin.runtime import memory
from pathplugin.runtime.tasks import Meter, Steps
from pathplugin.topology.base import Topology
from pathplugin.topology.edges import Edges
from pathplugin.topology.numbering import Nodes

_BYTES_PER_WORK = 64
Array = NDArray[Any]
Path = tuple[str, ...]  # of fields, from the topology to one of its records


class Excerpt(NamedTuple):
    records: list[tuple[Path, Struct, dict[str, Array]]]  # each one's numbers, and new arrays
    rows: list[tuple[Array, Any, Array]]  # an array of the copy, indices and their values


class Copy:
    def __init__(self, original: Topology) -> None:
        self._original, self.topology = original, original.clone()
        self.topology.is_private = True
        self._records: dict[Path, Struct] = {(): self.topology}
        # As of the last excerpt: the original's records with their bytes, and each array's copy.
        self._states: list[tuple[Struct, bytes]] = []
        self._arrays: dict[tuple[Path, str], tuple[Array, Array]] = {}

    def fill(self, meter: Meter) -> Steps[None]:
        """Copy everything. Excerpts may be applied meanwhile."""
        self._arrays = {}
        self.apply(Excerpt(self._take_records(_blank), []))
        for source, target in [[*map(_bytes, pair)] for pair in self._arrays.values()]:

            def copy(first: int, last: int, source: Any = source, target: Any = target) -> None:
                target[first:last] = source[first:last]

            yield from meter.sweep(len(source), _BYTES_PER_WORK, copy)

    def excerpt(self, nodes: Nodes) -> Excerpt:
        """All that can have changed with an edit round some nodes."""
        world, rows = self._original, []
        is_same = not [record for record, state in self._states if bytes(record) != state]
        records = [] if is_same else self._take_records(np.copy)
        for (path, name), (source, target) in self._arrays.items():
            if path == ("edges",) and name == "table":
                edges: Edges = world.edges
                at: Any = edges.rows_at(nodes)
                rows.append((target, at, source[at]))
            elif len(source) >= world.size:
                rows.append((target, nodes, source[nodes]))
        return Excerpt(records, rows)

    def apply(self, excerpt: Excerpt) -> None:
        for path, numbers, arrays in excerpt.records:
            record = self._records.get(path)
            if record is None:
                record = self._records[path] = numbers.clone()
                setattr(self._records[path[:-1]], path[-1], record)
            record.take_numbers(numbers)
            for name, array in arrays.items():
                setattr(record, name, array)
        for target, at, values in excerpt.rows:
            target[at] = values

    def _take_records(self, copy: Any) -> list[tuple[Path, Struct, dict[str, Array]]]:
        found, self._states = [], []
        for path, record in _records_of(self._original):
            new = {}
            for name, array in record.arrays().items():
                if self._arrays.get((path, name), (None,))[0] is not array:
                    new[name] = copy(array)
                    self._arrays[path, name] = array, new[name]
            found.append((path, record.clone(), new))
            self._states.append((record, bytes(record)))
        return found


def _records_of(record: Struct, path: Path = ()) -> Iterator[tuple[Path, Struct]]:
    yield path, record
    for name, held in vars(record).items():
        if isinstance(held, Struct) and name in record.fields:
            yield from _records_of(held, (*path, name))


def _blank(array: Array) -> Array:
    return memory.zeros(array.size, array.dtype).reshape(array.shape)


def _bytes(array: Array) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)
