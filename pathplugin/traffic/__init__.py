"""Agents that stand on nodes and move in turns, with no two on one node."""
