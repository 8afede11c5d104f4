import numpy as np

from pathplugin import Crowd
from tests.scenes import scheduler_on


def crowd_on(world, **config):
    return Crowd(scheduler_on(world, **config))


def play(crowd, *orders, dt=1 / 60, seconds=120, frames=None):
    """Run until the orders are done, or for some frames. Returns the tracks."""
    tracks = []
    while len(tracks) < frames if frames else not all(order.done() for order in orders):
        assert len(tracks) * dt < seconds or frames, "they did not arrive in time"
        crowd.scheduler.tick()
        crowd.update(dt)
        tracks.append(crowd.positions)
    return np.array(tracks)


def stays_afloat(grid, tracks):
    x, y = grid.to_cell(tracks.reshape(-1, 2)).T
    return np.isfinite(grid.costs[y, x]).all()
