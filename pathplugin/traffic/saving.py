"""A planner as data for a saved game. All of it is kept, so a copy moves as its original does."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import Struct
from pathplugin.traffic import keeping
from pathplugin.traffic.planner import Planner
from pathplugin.traffic.records import STALE, Board, Guide, Mover, Spot


def save(planner: Planner) -> dict[str, Any]:
    board = planner.board
    guides, spots = board.array("guides"), board.array("spots")
    used = np.flatnonzero(spots["guide"] | spots["routes"] | (spots["fixed_to"] == board.turn))
    live = np.flatnonzero(
        (guides["members"] > 0) & ((guides["state"] != STALE) | (guides["laid"] > 0))
    )
    return {
        "board": {name: getattr(board, name) for name in _numbers(Board)},
        "has_landmarks": planner.has_landmarks,
        "fixed": board.array("fixed"),
        "movers": _columns(Mover, board.array("movers")),
        "guides": _columns(Guide, guides),
        "used": used,
        "spots": _columns(Spot, spots[used]),
        "arrays": {index: planner.arrays[index] for index in live.tolist()},
    }


def restore(planner: Planner, data: dict[str, Any]) -> None:
    board = planner.board
    for name, value in data["board"].items():
        setattr(board, name, value)
    board.movers, board.guides = _records(Mover, data["movers"]), _records(Guide, data["guides"])
    board.fixed = data["fixed"]
    board.array("spots")[data["used"]] = _records(Spot, data["spots"])
    for index, arrays in data["arrays"].items():
        planner.arrays[index] = arrays
        keeping.attach(board, index, *arrays)
        guide = board.guides[index]
        board.array("flows")[arrays[2][guide.passed : guide.laid]] += 1


def _numbers(kind: type[Struct]) -> list[str]:
    return [name for name, field in kind.fields.items() if field.stored == name]


def _columns(kind: type[Struct], records: NDArray[Any]) -> dict[str, NDArray[Any]]:
    return {name: records[name].copy() for name in _numbers(kind)}


def _records(kind: type[Struct], columns: dict[str, NDArray[Any]]) -> NDArray[Any]:
    records = kind.zeros(len(next(iter(columns.values()))))
    for name, column in columns.items():
        records[name] = column
    return records
