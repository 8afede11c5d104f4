"""The sea's surface: a sheet of nodes, each pulled towards its four neighbours like cloth."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

SPEED = 7.0  # nodes a second: slower than the boats, so their wakes trail in a V
_LONGEST_STEP = 1 / 30  # well inside the stable limit, which is 1 / (SPEED * √2)
LONGEST_FRAME = 0.1  # after a stall the sea drops the lost time, and does not race to catch up
_DRAG, _VISCOSITY, _FOAM_FADE = 0.55, 0.4, 1.3
_SWELLS = ((17, -0.55, 0.75), (11, 0.2, 0.17))  # wavelength in nodes, direction, height


class Waves:
    """Land and the rim are held at height 0, and so reflect the waves."""

    def __init__(self, rows: int, columns: int, *, swell: bool = True) -> None:
        if rows < 1 or columns < 1:
            raise ValueError(f"waves need at least one row and column, not {rows} × {columns}")
        self._padded = np.zeros((3, rows + 2, columns + 2), np.float32)
        self.height, self.velocity, self.water = self._padded[:, 1:-1, 1:-1]
        self.water[:] = 1
        self.foam = np.zeros((rows, columns), np.float32)
        self._time = 0.0
        self._swells = []
        y, x = np.mgrid[-1 : rows + 1, -1 : columns + 1]
        for wavelength, direction, height in _SWELLS if swell else ():
            number = math.tau / wavelength
            phase = number * (x * math.cos(direction) + y * math.sin(direction))
            rate = SPEED * number
            sine, cosine = (np.float32(height) * f(phase, dtype="f4") for f in (np.sin, np.cos))
            self.height -= sine[1:-1, 1:-1]
            self.velocity += rate * cosine[1:-1, 1:-1]
            self._swells.append((rate, sine.ravel(), cosine.ravel()))

    def update(self, dt: float) -> None:
        dt = min(dt, LONGEST_FRAME)
        steps = math.ceil(dt / _LONGEST_STEP)
        for _ in range(steps):
            self._step(dt / steps)
        self.foam *= math.exp(-_FOAM_FADE * dt)
        np.maximum(self.foam, 1e-6, out=self.foam)  # denormal numbers are slow

    def disturb(self, points: NDArray[np.float64], push: ArrayLike, foam: ArrayLike) -> None:
        """Press the water down at some points `(x, y)`, given in nodes, and churn it white."""
        last = np.array(self.foam.shape[::-1]) - 1
        low, share = np.divmod(np.clip(points - 0.5, 0, last), 1)
        for corner in ((0, 0), (0, 1), (1, 0), (1, 1)):
            x, y = np.minimum(low.astype(int) + corner, last).T
            across, up = np.where(corner, share, 1 - share).T
            self.velocity[y, x] -= across * up * push
            self.foam[y, x] += across * up * foam

    def _step(self, dt: float) -> None:
        # In flat arrays every neighbour is a contiguous slice, which NumPy is fastest at.
        height, velocity, water = self._padded.reshape(3, -1)
        row = self._padded.shape[2]
        pull = height * (SPEED**2 * dt)
        pull += velocity * (_VISCOSITY * dt)
        velocity *= 1 - _DRAG * dt
        inner = velocity[row:-row]
        for offset in (-row, -1, 1, row):
            inner += pull[row + offset : len(pull) - row + offset]
        inner -= 4 * pull[row:-row]
        self._time += dt
        for rate, sine, cosine in self._swells:  # the wind puts back what drag takes
            force = _DRAG * rate * dt
            velocity += cosine * (force * math.cos(rate * self._time))
            velocity += sine * (force * math.sin(rate * self._time))
        velocity *= water
        height += velocity * dt
        height *= water
