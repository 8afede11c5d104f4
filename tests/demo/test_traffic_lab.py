import numpy as np
from arcade import key


def test_agents_cross_by_the_doors_that_are_left_and_chase_a_player_who_is_dragged(play):
    player = play("lab")
    player.press(key.T)
    lab = player.scene.lab
    player.slide("How many", 0.5)
    player.slide("Turns a second", 1)
    player.drag(lab.grid.to_world((24, 0)), lab.grid.to_world((24, 20)))
    rows = set()
    while not lab.at_home.all() and lab.turn < 300:
        player.press(key.N)
        rows |= {*lab.positions[lab.positions[:, 0] == 24, 1].tolist()}
    assert lab.at_home.all()
    assert rows == {26}

    player.push("Dungeon")
    player.push("Play")
    player.drag(lab.grid.to_world(lab.player), lab.grid.to_world((24, 11)))
    player.wait(1)
    assert lab.player == (24, 11)
    assert np.abs(lab.positions - lab.player).max() < 12
    assert player.window.picture().getcolors(50) is None

    player.push("Warehouse")
    player.wait(1)
    assert lab.arrivals > len(lab.positions)
    player.press(key.T)
    assert player.scene.lab is not lab
