"""Navigation meshes: shortest paths among polygons. Only a game that makes one imports this.

A shortest path bends only at corners that jut into open ground, so those are the search's nodes.
The open ground is cut into triangles, through which a corner finds the others that it sees.
"""
