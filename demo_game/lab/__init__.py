"""A map editor and search inspector."""
