"""The results of a batch on a mesh."""

import functools
from typing import Any

import numpy as np

from pathplugin.mesh.answering import result_of
from pathplugin.mesh.sheet import Sheet
from pathplugin.search.paths import Paths
from pathplugin.search.results import PathResult, frozen


class MeshPaths(Paths):
    def __init__(self, world: Any, key: Any, sheet: Sheet) -> None:
        super().__init__(world, key, sheet.array("rows"), [])
        self._sheet = sheet
        self._read = functools.partial(result_of, world, key, sheet, version=world.views.version)

    @functools.cached_property
    def offsets(self) -> Any:
        return frozen(np.append(0, self._sheet.array("rows")["length"].cumsum(dtype=np.int64)))

    @functools.cached_property
    def nodes(self) -> Any:
        rows = self._sheet.array("rows")
        shifts = np.repeat(rows["first"] - self.offsets[:-1], rows["length"])
        return frozen(self._sheet.pairs.take(shifts + np.arange(len(shifts)), axis=0))

    def _result(self, index: int) -> PathResult:
        return self._read(self._sheet.rows[index])
