import dataclasses

import pytest

from pathplugin import SchedulerConfig

CLEAN = '[scheduler]\nnode_budget = 5000\npolicy = "fifo"\n'


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n") + "\r\n",
        CLEAN.strip().replace("5000", "5e3"),
        "# réglages\n[window]\nwidth = 3\n" + CLEAN.replace("5000", "5_000  # a tick"),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(tmp_path, text):
    (tmp_path / "game.toml").write_bytes(text.encode())
    assert SchedulerConfig.load(str(tmp_path / "game.toml")) == SchedulerConfig(5000, policy="fifo")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"[scheduler]\nnode_budjet = 1", "'node_budjet'. Did you mean 'node_budget'"),
        (b"[scheduler]\nnode_budget = 0", "node_budget must be at least 1, not 0"),
        (b"[scheduler]\nnode_budget = '5'", "whole number"),
        (b"[scheduler]\nnode_budget = true", "whole number"),
        (b"[scheduler]\ntime_budget_ms = nan", "finite, positive"),
        (b"[scheduler]\npolicy = 'round-robin'", "Did you mean 'round_robin'"),
        (b"[scheduler]\nnode_budget = 20,000", "line 2"),
        (b"node_budget = 5", r"below the line \[scheduler\]"),
        (b"[schedular]\nnode_budget = 5", r"no \[scheduler\] table \(found \[schedular\]"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_wrong_file_is_named_with_the_cause(tmp_path, contents, message):
    (tmp_path / "game.toml").write_bytes(contents)
    with pytest.raises(ValueError, match=f"game.toml: .*{message}"):
        SchedulerConfig.load(tmp_path / "game.toml")


def test_a_config_is_frozen_and_its_copies_are_checked():
    with pytest.raises(dataclasses.FrozenInstanceError):
        SchedulerConfig().node_budget = 1
    with pytest.raises(ValueError, match="not -5"):
        SchedulerConfig().replace(node_budget=-5)
