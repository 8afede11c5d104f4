"""Writes small Tiled maps."""

import base64
import gzip
import json
import zlib

import numpy as np
import zstandard

PLAIN, MUD, WATER, ROCK, FLOWER, BRIDGE = range(1, 7)
FLIPPED = 0xF0000000
# As old versions of Tiled wrote it, with no tilecount or columns.
TILESET = """name="t" tilewidth="10" tileheight="10">
<tile id="1" type="mud"><properties><property name="cost" value="3"/></properties></tile>
<tile id="2" class="water"><properties>
  <property name="blocked" type="bool" value="true"/><property name="c" type="color" value=""/>
</properties></tile>
<tile id="3"><properties><property name="blocked" value="true"/></properties></tile>
<tile id="4" type="flower"><properties><property name="solid" value="true"/></properties></tile>
<tile id="5"><properties><property name="cost" type="int" value="1"/></properties></tile>
</tileset>"""
PACKERS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstandard.compress}


def tmx(body, tileset=f'<tileset firstgid="1" {TILESET}', **changes):
    given = {
        "orientation": "orthogonal",
        "width": 3,
        "height": 2,
        "tilewidth": 10,
        "tileheight": 10,
    }
    attributes = " ".join(f'{name}="{value}"' for name, value in (given | changes).items())
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<map {attributes}>\n{tileset}{body}</map>\n'


def tmj(*layers, **changes):
    given = {"width": 3, "height": 2, "tilewidth": 10, "tileheight": 10, "layers": layers}
    return json.dumps(given | changes)


def layer(name, data, attributes='encoding="csv"'):
    text = data if isinstance(data, str) else ",\n".join(map(str, data))
    return f'<layer name="{name}" width="3" height="2"><data {attributes}>\n{text}\n</data></layer>'


def packed(gids, compression):
    return base64.b64encode(PACKERS[compression](np.array(gids, "<u4").tobytes())).decode()


def chunk(x, y, gids="4,0,0,0"):
    return f'<chunk x="{x}" y="{y}" width="2" height="2">{gids}</chunk>'


def objects(body, attributes=""):
    return f'<objectgroup name="Walls" {attributes}>{body}</objectgroup>'
