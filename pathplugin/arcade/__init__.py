"""pathplugin in an Arcade game. Nothing else in the library imports arcade."""

from pathplugin.arcade.plugin import ArcadePlugin

__all__ = ["ArcadePlugin"]
