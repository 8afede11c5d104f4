"""Two scenes that show pathplugin at work. Run them with `python -m demo_game`."""
