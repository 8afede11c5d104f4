"""The results of a batch on a mesh."""

import functools
from typing import Any

import numpy as np

from pathplugin.mesh.answering import result_of
from pathplugin.mesh.sheet import Row, Sheet
from pathplugin.search.paths import Paths
from pathplugin.search.results import PathResult, frozen


class MeshPaths(Paths):
    def __init__(self, world: Any, key: Any, sheet: Sheet) -> None:
        super().__init__(world, key, sheet.array("rows"), [])
        self._sheet = sheet

    @functools.cached_property
    def nodes(self) -> Any:
        rows = self._sheet.array("rows")
        shifts = np.repeat(rows["first"] - self.offsets[:-1], rows["length"])
        return frozen(self._sheet.pairs.take(shifts + np.arange(len(shifts)), axis=0))

    def _result(self, index: int) -> PathResult:
        row: Row = self._sheet.rows[index]
        return result_of(self._world, self._key, self._sheet, row, self._version)
