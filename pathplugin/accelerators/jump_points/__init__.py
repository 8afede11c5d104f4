"""Jump points on square grids, for any costs and any diagonal rule.

After Harabor and Grastien, "Online graph pruning for pathfinding on grid maps" (2011), with the
runs worked out beforehand, and with moves pruned by comparing costs, so that the method holds where
terrain changes. `table.py` describes the table, `upkeep.py` keeps it, and `jumping.py` reads it.
"""
