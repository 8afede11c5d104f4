import math

import pytest
from arcade import key


def test_polygons_are_drawn_dragged_and_removed_while_the_path_follows(play):
    player = play("lab")
    player.press(key.M)
    lab = player.scene.lab
    player.push("Empty")
    player.press(key.ENTER)
    straight = math.dist(*lab.ends.values())
    assert lab.runs[0].result.cost == pytest.approx(straight)

    for point in [(300, 600), (700, 200), (720, 620), (300, 600)]:
        player.click(point)
    thin = lab.runs[0].result.cost
    player.slide("Radius", 1)
    assert straight + 50 < thin < lab.runs[0].result.cost - 20

    player.drag((600, 500), (200, 790))
    assert lab.runs[0].result.cost < thin
    player.press(key.Q)
    assert player.window.picture().getcolors(100) is None
    player.press(key.DELETE)
    assert not lab.mesh.obstacles

    player.drag(lab.ends["G"], (500, 90))
    assert lab.runs[0].result.waypoints[-1] == pytest.approx((500, 90), abs=2)
    player.push("Clutter")
    player.wait(1)
    assert 2 < len(lab.runs[0].snapshot.closed) < 6
    player.press(key.M)
    assert hasattr(player.scene.lab, "grid")
