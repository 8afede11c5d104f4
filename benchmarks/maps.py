"""The maps and queries to time: generated, or read from a folder of Moving AI benchmarks."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from pathplugin import load_map

SPEED_SET = [
    "den520d", "brc202d", "AR0011SR", "Aftershock", "TheFrozenSea", "Boston_0_512", "16room_000",
    "maze512-8-0",
]  # fmt: skip


@dataclass(frozen=True)
class Case:
    name: str
    costs: np.ndarray  # inf for walls
    queries: list  # of (start, goal), each an (x, y)
    lengths: list | None = None  # as published
    diagonal: str = "no_corners"

    def sample(self, count):
        picked = np.linspace(0, len(self.queries) - 1, min(count, len(self.queries))).astype(int)
        lengths = self.lengths and [self.lengths[index] for index in picked]
        return replace(self, queries=[self.queries[index] for index in picked], lengths=lengths)

    def four_way(self):
        return replace(self, diagonal="never", lengths=None)

    def with_patches(self, side=16):
        """Square patches that cost 1, 2, 4 and 8, over 40, 30, 20 and 10% of the area."""
        height, width = self.costs.shape
        shape = height // side + 1, width // side + 1
        patches = np.random.default_rng(1).choice([1, 2, 4, 8], shape, p=[0.4, 0.3, 0.2, 0.1])
        terrain = np.kron(patches, np.ones((side, side)))[:height, :width]
        return replace(self, costs=self.costs * terrain, lengths=None)


def read_case(file):
    costs = np.array(load_map(file).costs)
    lines = file.with_suffix(".map.scen").read_text().splitlines()[1:]
    fields = [line.split()[-5:] for line in lines if line.strip()]
    queries = [((int(x), int(y)), (int(gx), int(gy))) for x, y, gx, gy, _ in fields]
    return Case(file.stem, costs, queries, [float(row[-1]) for row in fields])


def read_folder(folder, names=None):
    files = sorted(Path(folder).rglob("*.map"))
    return [read_case(file) for file in files if names is None or file.stem in names]


def with_queries(name, is_open, count=1000, seed=0):
    """Random trips within the largest connected area."""
    labels, _ = ndimage.label(is_open)
    cells = np.argwhere(labels == np.bincount(labels[is_open]).argmax())[:, ::-1]
    ends = cells[np.random.default_rng(seed).integers(len(cells), size=(count, 2))].tolist()
    return Case(name, np.where(is_open, 1.0, math.inf), [(tuple(a), tuple(b)) for a, b in ends])


def islands(width, height=None, count=1000, scale=12):
    noise = np.random.default_rng(2).random((height or width, width), np.float32)
    land = ndimage.gaussian_filter(noise, scale, truncate=3)
    return with_queries(f"islands {width}", land < np.quantile(land[::3, ::3], 0.7), count)


def clutter(side, share):
    is_open = np.random.default_rng(3).random((side, side)) > share
    return with_queries(f"clutter {share:.0%}", is_open)


def rooms(width, height=None, room=16):
    random, is_open = np.random.default_rng(4), np.ones((height or width, width), bool)
    is_open[::room] = is_open[:, ::room] = False
    for y in range(0, len(is_open) - room, room):
        for x in range(0, width - room, room):
            is_open[y + room, x + random.integers(1, room)] = random.random() < 0.8
            is_open[y + random.integers(1, room), x + room] = random.random() < 0.8
    return with_queries(f"rooms {width}", is_open)


class Maps:
    """The sets of maps that the benchmarks ask for."""

    def __init__(self, folder):
        self._folder = folder

    def main(self):
        """The speed set; or every map of a folder that lacks it; or generated maps."""
        if self._folder is None:
            return [islands(256), islands(512), islands(1024), rooms(512)]
        cases = read_folder(self._folder, SPEED_SET) or read_folder(self._folder)
        if not cases:
            raise SystemExit(f"{self._folder} holds no .map files")
        return cases

    def cluttered(self):
        published = self.named("random512-20-0", "random512-40-0")
        return published or [clutter(512, 0.2), clutter(512, 0.35)]

    def tiny(self):
        """The arena is nearly all open, which is the best case for plain A*."""
        made = [islands(50, scale=2), rooms(50, room=7), clutter(50, 0.2)]
        return [*(self.named("arena") or ()), *made]

    def named(self, *names):
        return self._folder and read_folder(self._folder, names)
