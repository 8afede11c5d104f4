"""A second copy of a topology, which follows the first by excerpts: what each edit has changed.

An array with a row for each node changes only at the nodes round an edit, and a table of edges only
at theirs. Any other array is small, and is copied whole.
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
Path = tuple[str, ...]  # of fields, from the topology to one of its records


class Patch(NamedTuple):
    rows: NDArray[Any] | None  # None for a new array
    values: NDArray[Any]


Excerpt = list[tuple[Path, Struct, dict[str, Patch]]]  # each record's numbers, and its arrays


class Copy:
    def __init__(self, original: Topology) -> None:
        self._original, self.topology = original, original.clone()
        self.topology.is_private = True
        self._records: dict[Path, Struct] = {(): self.topology}
        self._sources: dict[tuple[Path, str], NDArray[Any]] = {}

    def fill(self, meter: Meter) -> Steps[None]:
        """Copy everything. Excerpts may be applied meanwhile."""
        pairs = []
        for path, record in _records_of(self._original):
            arrays = record.arrays()
            blanks = {
                name: Patch(None, memory.zeros(array.size, array.dtype).reshape(array.shape))
                for name, array in arrays.items()
            }
            self.apply([(path, record, blanks)])
            self._sources |= {(path, name): array for name, array in arrays.items()}
            pairs += [(_bytes(arrays[name]), _bytes(blanks[name].values)) for name in arrays]
        for source, target in pairs:

            def copy(first: int, last: int, source: Any = source, target: Any = target) -> None:
                target[first:last] = source[first:last]

            yield from meter.sweep(len(source), _BYTES_PER_WORK, copy)

    def excerpt(self, nodes: Nodes) -> Excerpt:
        """All that can have changed with an edit round some nodes."""
        excerpt: Excerpt = []
        for path, record in _records_of(self._original):
            patches = {}
            for name, array in record.arrays().items():
                rows: NDArray[Any] | None = nodes if len(array) == self._original.size else None
                if isinstance(record, Edges) and name == "table":
                    rows = np.array(record.rows_at(nodes), np.intp)
                if self._sources.get((path, name)) is not array:
                    self._sources[path, name], rows = array, None
                patches[name] = Patch(rows, array.copy() if rows is None else array[rows])
            excerpt.append((path, record.clone(), patches))
        return excerpt

    def apply(self, excerpt: Excerpt) -> None:
        for path, numbers, patches in excerpt:
            record = self._records.get(path)
            if record is None:
                record = self._records[path] = numbers.clone()
                setattr(self._records[path[:-1]], path[-1], record)
            record.take_numbers(numbers)
            for name, (rows, values) in patches.items():
                if rows is None:
                    setattr(record, name, values)
                else:
                    record.array(name)[rows] = values


def _records_of(record: Struct, path: Path = ()) -> Iterator[tuple[Path, Struct]]:
    yield path, record
    for name, held in vars(record).items():
        if isinstance(held, Struct) and name in record.fields:
            yield from _records_of(held, (*path, name))


def _bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)
