"""Grids, hex grids and graphs, and the tables that speed up searches on them."""
