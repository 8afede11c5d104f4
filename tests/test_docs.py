"""Runs the Python blocks of the README and of each page of the manual, in order."""

import re
from pathlib import Path

import arcade
import pytest

import pathplugin
import pathplugin.arcade

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def play_a_little():
    window = arcade.get_window()
    window.dispatch_event("on_mouse_press", 100, 100, arcade.MOUSE_BUTTON_LEFT, 0)
    for _ in range(30):
        window.dispatch_event("on_update", 0.5)
        window.dispatch_events()
    window.dispatch_event("on_draw")
    window.dispatch_events()
    window.close()


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_a_page_runs_and_prints_what_it_says(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(arcade, "run", play_a_little)
    namespace = {"__name__": "__main__"}
    for block in blocks(page):
        exec(compile(block, page.name, "exec"), namespace)
        printed = capsys.readouterr().out.splitlines()
        for promised in re.findall(r"print\(.*\)  # prints (.*)", block):
            assert promised in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    names = [*pathplugin.__all__, *pathplugin.arcade.__all__]
    assert [name for name in names if not re.search(rf"`{name}\b", reference)] == []
