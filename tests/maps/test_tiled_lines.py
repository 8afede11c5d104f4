"""Every complaint gives the file and the line at fault."""

import json
import re

import pytest

from pathplugin import load_map

XML = {
    "a.tmx": """<?xml version="1.0" encoding="UTF-8"?>
<map orientation="orthogonal" width="2" height="1" tilewidth="10" tileheight="10">
<tileset firstgid="1" source="t.tsx"/>
<group name="g" offsetx="0">
<layer name="a" width="2" height="1">
<data encoding="csv">
1,2
</data></layer>
<layer name="b"><data encoding="csv">
<chunk x="0" y="0" width="1" height="1">3</chunk>
<chunk x="1" y="0" width="1" height="1">4</chunk>
</data></layer>
<objectgroup name="o">
<object x="1">
<polygon points="0,0 5,0 0,5"/></object>
<object template="o.tx" y="2"/>
</objectgroup></group></map>""",
    "t.tsx": """<?xml version="1.0"?>
<tileset name="t" tilewidth="16" tileheight="16">
<tile id="0"><properties>
<property name="cost" value="7"/>
<property name="blocked" value="false"/>
</properties></tile></tileset>""",
    "o.tx": """<template>
<object width="6" height="6"/></template>""",
}
JSON = {
    "a.tmj": r"""
{"height": 1, "class": "{\"data\": [\\", "layers": [
{"name": "g", "offsetx": 0, "type": "group", "layers": [
{"data": [1,
2], "height": 1, "name": "a", "type": "tilelayer", "width": 2},
{"name": "b", "type": "tilelayer", "chunks": [
{"data": [3], "height": 1, "width": 1, "x": 0},
{"data": [4], "height": 1, "width": 1, "x": 1}]},
{"name": "o", "type": "objectgroup", "objects": [
{"rotation": 0, "polygon": [{"x": 0, "y": 0},
{"x": 5, "y": 0}, {"x": 0, "y": 5}]},
{"template": "o.tj", "y": 2}]}]}],
"orientation": "orthogonal", "tileheight": 10, "tilewidth": 10, "tilesets": [
{"firstgid": 1, "source": "t.tsj"}], "width":2}""",
    "t.tsj": """{"name": "t", "tilewidth": 16, "tileheight": 16, "tiles": [
{"id": 0, "properties": [
{"name": "cost", "value": 7},
{"name": "blocked", "value": false}]}]}""",
    "o.tj": """{"type": "template", "object":
{"width": 6, "height": 6}}""",
}
FAULTS = [
    ("a.tmx", "orthogonal", "staggered", 2, "staggered .* not supported"),
    ("a.tmx", 'tilewidth="10"', "", 2, "the field 'tilewidth' is missing"),
    ("a.tmx", 'l" width="2"', 'l" width="9000"', 2, "a map of 9000 × 1 cells is too large"),
    ("a.tmx", "UTF-8", "Klingon", 1, "this is not well-formed XML: unknown encoding"),
    ("a.tmx", "t.tsx", "gone.tsx", 3, "its tileset .*gone.tsx: No such file"),
    ("a.tmx", 'firstgid="1"', "", 3, "the field 'firstgid' is missing"),
    ("a.tmx", 'offsetx="0"', 'offsetx="far"', 4, "<group> has offsetx='far', which is no number"),
    ("a.tmx", '"a" width="2"', '"a"', 5, "the field 'width' is missing"),
    ("a.tmx", "1,2", "1,x", 6, "layer 'a': its tile data is damaged .*'x'"),
    ("a.tmx", ">4<", ">4,4<", 11, "layer 'b': it should hold 1 × 1 tiles, but holds more"),
    ("a.tmx", 'chunk x="1"', 'chunk x="9000"', 11, "a map of 9001 × 1 cells is too large"),
    ("a.tmx", 'object x="1"', 'object x="nan"', 14, "layer 'o': x must be finite"),
    ("a.tmx", "5,0", "5;0", 15, "the point '5;0' is not two numbers"),
    ("a.tmx", "o.tx", "gone.tx", 16, "layer 'o': its template .*gone.tx: No such file"),
    ("t.tsx", 'tilewidth="16"', "", 2, "the field 'tilewidth' is missing"),
    ("t.tsx", 'id="0"', 'id="-5"', 3, "tile -5 .* out of range"),
    ("t.tsx", '"7"', '"slow"', 4, "tile 0 of the tileset 't': cost must be a number"),
    ("t.tsx", "false", "maybe", 5, "tile 0 .*blocked must be true or false"),
    ("t.tsx", "</tile>", "", 6, "this is not well-formed XML: mismatched tag"),
    ("o.tx", 'width="6"', 'width="inf"', 2, "width must be finite"),
    ("o.tx", "object", "thing", 1, "the field 'object' is missing"),
    ("a.tmj", "orthogonal", "round", 2, ".*orientation"),
    ("a.tmj", '"width":2', '"width":9000', 2, "a map of 9000 × 1 cells is too large"),
    ("a.tmj", '"offsetx": 0', '"offsetx": "far"', 3, "offsetx must be a number, not 'far'"),
    ("a.tmj", "[1,", "[", 4, "layer 'a': it should hold 2 × 1 tiles, but holds 1"),
    ("a.tmj", "[1,", "[1,,", 4, "layer 'a': its tile data is damaged"),
    ("a.tmj", "[1,", "[4294967296,", 4, "layer 'a': its tile data is damaged"),
    ("a.tmj", "2], ", "x], ", 5, "this is not JSON"),
    ("a.tmj", '"b", "type": "tilelayer"', '"b"', 6, "the field 'type' is missing"),
    ("a.tmj", "[4]", "[]", 8, "layer 'b': it should hold 1 × 1 tiles, but holds 0"),
    ("a.tmj", '"x": 1}', '"x": 9000}', 8, "a map of 9001 × 1 cells is too large"),
    ("a.tmj", '"rotation": 0', '"rotation": null', 10, "layer 'o': rotation must be a number"),
    ("a.tmj", '"x": 5, ', "", 11, "layer 'o': the field 'x' is missing"),
    ("a.tmj", '"y": 2', '"y": 2,', 12, "this is not JSON"),
    ("a.tmj", '"y": 2', '"y": "up"', 12, "layer 'o': y must be a number"),
    ("a.tmj", "t.tsj", "gone.tsj", 14, "its tileset .*gone.tsj: No such file"),
    ("t.tsj", '"id": 0, ', "", 2, "tile None .*the field 'id' is missing"),
    ("t.tsj", "7", "NaN", 3, "tile 0 of the tileset 't': .*cost"),
    (
        "t.tsj",
        '"name": "blocked", ',
        "",
        4,
        "tile 0 of the tileset 't': the field 'name' is missing",
    ),
    ("o.tj", '"width": 6', '"width": "wide"', 2, "width must be a number, not 'wide'"),
    ("o.tj", '"width": 6', '"gid": 6', 2, "the tile 6 is in no tileset"),
    ("o.tj", "template", "map", 1, "this is not a Tiled template"),
]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
@pytest.mark.parametrize(("name", "good", "bad", "line", "cause"), FAULTS)
def test_a_fault_is_placed_in_the_file_that_holds_it(write, end, name, good, bad, line, cause):
    files = XML if name in XML else JSON
    assert files[name].count(good) == 1
    spoilt = files | {name: files[name].replace(good, bad)}
    paths = [write(each, "\ufeff" + text.replace("\n", end)) for each, text in spoilt.items()]
    with pytest.raises(ValueError, match=f"{re.escape(name)}: line {line}: {cause}"):
        load_map(paths[0], blocked_layers=["o"])


def test_an_old_json_tileset_places_a_property_too(write):
    tileset = {"firstgid": 1, "tileproperties": {"0": {"cost": "x"}}}
    size = {"tilewidth": 1, "tileheight": 1}
    text = json.dumps(
        {"tilesets": [tileset | size], "layers": [], "width": 1, "height": 1} | size, indent=0
    )
    with pytest.raises(ValueError, match=r"line 6: tile 0 .*cost must be a number"):
        load_map(write("a.json", text))


@pytest.mark.parametrize(
    ("contents", "message"),
    [(b"", "line 1: .* empty"), (b'{"layers": [{"data": [1,\n2],\n"\xe9', "line 3: .* not UTF-8")],
)
def test_json_that_is_no_text_gets_its_line(write, contents, message):
    with pytest.raises(ValueError, match=message):
        load_map(write("a.json", contents))


def test_a_wrong_option_blames_no_line(write):
    paths = [write(name, text) for name, text in XML.items()]
    with pytest.raises(ValueError, match=r"a\.tmx: unknown tile or object layer"):
        load_map(paths[0], blocked_layers=["walls"])
