"""Writes small LDtk projects."""

import json


def layer(name, kind, width, height, size=8, offset=(0, 0), **contents):
    return {
        "__identifier": name,
        "__type": kind,
        "__cWid": width,
        "__cHei": height,
        "__gridSize": size,
        "__pxTotalOffsetX": offset[0],
        "__pxTotalOffsetY": offset[1],
        "intGridCsv": [],
        "gridTiles": [],
        "autoLayerTiles": [],
        "entityInstances": [],
    } | contents


def int_grid(name, picture, **options):
    rows = picture.split()
    values = [*map(int, "".join(rows))]
    return layer(name, "IntGrid", len(rows[0]), len(rows), intGridCsv=values, **options)


def level(name, *layers, height=16):
    """The top layer comes first."""
    return {"identifier": name, "iid": f"id-{name}", "pxHei": height, "layerInstances": layers}


def project(*levels, labels=None, **more):
    definitions = [
        {
            "identifier": name,
            "intGridValues": [{"value": n, "identifier": each} for n, each in enumerate(names, 1)],
        }
        for name, names in (labels or {}).items()
    ]
    document = {"jsonVersion": "1.5.3", "defs": {"layers": definitions}, "levels": levels}
    return json.dumps(document | more)


def two_levels():
    return project(level("Hall", int_grid("A", "100 000")), level("Yard", int_grid("A", "010 000")))
