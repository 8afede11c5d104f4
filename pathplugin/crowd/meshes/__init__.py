"""Crowds on a `NavMesh`. Only a game that has one imports this."""
