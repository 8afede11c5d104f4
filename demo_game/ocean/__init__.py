"""Boats that trade on a living sea."""
