"""Smooth random fields, for coastlines and for the shader."""

import numpy as np
from numpy.typing import NDArray


def smooth_noise(random: np.random.Generator, side: int, feature: float) -> NDArray[np.float32]:
    """A square that tiles, of deviation 1, whose bumps are about `feature` cells across."""
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side))
    spectrum = np.fft.rfft2(random.standard_normal((side, side)))
    field = np.fft.irfft2(spectrum * np.exp(-((frequency * feature) ** 2)), (side, side))
    scaled: NDArray[np.float32] = ((field - field.mean()) / field.std()).astype(np.float32)
    return scaled
