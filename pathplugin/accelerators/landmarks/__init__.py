"""Lower bounds from landmarks (Goldberg and Harrelson, "Computing the shortest path", 2005).

`bound.py` describes the table and reads it, `distances.py` fills it, and `upkeep.py` keeps it.
"""
