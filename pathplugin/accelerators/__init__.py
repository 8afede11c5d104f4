"""Look-up tables that speed searches up, and never change what a path costs.

Each builds and repairs itself behind the protocol in `base.py`, and `tables.py` holds one of each.
Searches read them through `lower_bound.py`, `shortcuts.py` and `components.py`.
"""
