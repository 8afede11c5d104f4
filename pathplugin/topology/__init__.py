"""The shapes of worlds: a node's neighbours, its position, distances and straight lines.

No other package knows which shape it has been given. `base.py` describes the interface.
"""
