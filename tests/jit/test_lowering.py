"""Compiled functions, against the same functions as Python runs them."""

import itertools
import math
import uuid
from typing import ClassVar, NamedTuple

import numba
import numpy as np
import pytest

from pathplugin.jit import Byte, Int32, Span, Struct, kernel, machine, routine, struct
from pathplugin.jit.lowering import entry_text

PAIRS = [*itertools.product([-7, -1, 0, 2, 9], [-2.5, -0.0, 1.0, 3.75])]


def compiled(function):
    """As `entry` would, but with no cache on disk."""
    symbol, (first, *_) = uuid.uuid4().hex, function.__annotations__.values()
    return machine.load(machine.object_code(entry_text(function, first, symbol)), symbol).function


class Split(NamedTuple):
    whole: int
    is_odd: bool


@routine
def split(number: float) -> Split:
    return Split(math.floor(number), int(number) % 2 == 1)


def arithmetic(a: int, b: float) -> tuple[int, int, int, float, float, float]:
    return a // 2, a % -4, a**3, (a - b) ** 2, math.hypot(a, 4 * b) // 1, b % 2


def extremes(a: int, b: float) -> tuple[float, float, float, bool]:
    return min(a, b, 1), max((b, 2.0)), max(b, math.nan), math.isnan(min(math.nan, b))


def swaps_in_a_loop(a: int, b: float) -> tuple[float, float, float]:
    one, other, before = a, b, 0
    for step in range(a, -3, -2):
        if step == 5:
            continue
        before, one, other = one, other, one + step
        if one > 12:
            break
    return one, other, before


def tuples(a: int, b: float) -> tuple[int, bool, float, int]:
    parts, total = split(b), 0
    for each in (a, 3, -a * a):
        total = 2 * total + each
    return parts.whole, parts[-1] and a > 0, (a, b)[1], (4, 5, total)[a % 3]


@pytest.mark.parametrize("function", [arithmetic, extremes, swaps_in_a_loop, tuples])
def test_machine_code_gives_what_python_does(function):
    assert [*itertools.starmap(compiled(function), PAIRS)] == [*itertools.starmap(function, PAIRS)]


@struct
class Tally(Struct):
    STEP: ClassVar[int] = 3
    is_used: bool
    small: Byte
    counts: Span[Int32]

    @kernel
    def add(self, index: int) -> None:
        self.counts[index] += self.STEP


def test_fields_and_elements_are_written_at_their_own_widths():
    def use(tally: Tally, indices: Span[int]) -> None:
        for place in range(len(indices)):
            tally.add(indices[place])
        tally.is_used, tally.small = 256, tally.small + 100

    tally = Tally(small=200)
    tally.counts = np.array([-4, 0, 7], np.int32)
    compiled(use)(tally, np.array([0, 2, 2]))
    assert (tally.is_used, tally.small, [*tally.counts]) == (True, 44, [-1, 0, 13])


@pytest.mark.parametrize("args", [(), (np.ones(1),), (None, 1), (np.ones(1), None)])
def test_wrong_arguments_are_refused(args):
    def count(numbers: Span[float], more: int) -> int:
        return len(numbers) + more

    with pytest.raises(TypeError):
        compiled(count)(*args)


@pytest.mark.parametrize("index", [-1, 2])
def test_with_bounds_checked_a_bad_index_stops_every_caller(monkeypatch, index):
    @routine
    def read(numbers: Span[float], index: int) -> float:
        return numbers[index]

    def copy(numbers: Span[float], index: int) -> None:
        numbers[0] = read(numbers, index)

    monkeypatch.setattr(numba.config, "BOUNDSCHECK", True)
    numbers, checked = np.array([1.0, 2.0]), compiled(copy)
    with pytest.raises(IndexError):
        checked(numbers, index)
    assert numbers[0] == 1
    checked(numbers, 1)
    assert numbers[0] == 2


def test_a_games_own_numba_code_still_checks_for_errors():
    compiled(arithmetic)
    with pytest.raises(ZeroDivisionError):
        numba.njit(lambda a: max(1, 2 // a))(0)
