"""Worlds from map files."""

from pathplugin.maps.loading import MapOptions, load_map

__all__ = ["MapOptions", "load_map"]
