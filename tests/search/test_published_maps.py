"""Moving AI scenarios. PATHPLUGIN_ALL_SCENARIOS=1 runs every one of them, not a sample."""

import os

import numpy as np
import pytest

from pathplugin import PathScheduler, load_map
from tests.scenes import finish

STRIDE = 1 if os.environ.get("PATHPLUGIN_ALL_SCENARIOS") else 100


@pytest.mark.parametrize("accelerate", [True, False])
def test_every_scenario_has_its_published_length(data, accelerate):
    files = sorted((data / "movingai").rglob("*.map"))
    assert files
    for file in files:
        scheduler = PathScheduler(load_map(file))
        lines = file.with_suffix(".map.scen").read_text().splitlines()[1:]
        trips = np.array([line.split()[-5:] for line in lines if line.strip()], float)[::STRIDE]
        agent = scheduler.register()
        futures = [agent.request_path(trip[:2], trip[2:4], accelerate=accelerate) for trip in trips]
        finish(scheduler, *futures)
        assert {future.result().status for future in futures} == {"complete"}
        costs = [future.result().cost for future in futures]
        np.testing.assert_allclose(costs, trips[:, 4], rtol=0, atol=0.006, err_msg=file.name)
