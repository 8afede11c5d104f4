"""Lower bounds from landmarks (Goldberg and Harrelson, "Computing the shortest path", 2005).

`bound.py` describes the table and reads it, `floods.py` and `distances.py` fill it,
and `upkeep.py` keeps it.
"""
