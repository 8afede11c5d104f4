"""JSON maps, whose size comes after their tile data."""

import base64
import json
import tracemalloc

import numpy as np
import pytest

from pathplugin import load_map
from pathplugin.maps.tiled.documents import open_document
from pathplugin.maps.tiled.tile_data import BLOCK, decode
from tests.maps.drawing import drawn


def tmj(layer, width, height, indent=None, **more):
    layers = [{"type": "group", "layers": [{"type": "tilelayer", "name": "a"} | layer]}]
    document = {"layers": layers, "width": width, "height": height, "tilewidth": 1, "tileheight": 1}
    return json.dumps(document | more, indent=indent, sort_keys=True).replace("/", r"\/")


def finite(data, width, height, **more):
    return tmj({"data": data, "width": width, "height": height}, width, height, **more)


def in_chunks(data, columns, rows, width, **more):
    chunks = [
        {"data": data, "x": 16 * x, "y": 16 * y, "width": 16, "height": 16}
        for y in range(rows)
        for x in range(columns)
    ]
    return tmj({"chunks": chunks}, width, 16, infinite=True, **more)


def slashes(count):
    return base64.b64encode(b"\xff" * 4 * count).decode()


def peak_of(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "make",
    [
        lambda: finite([300] * 900_000, 9000, 100),
        lambda: finite([300] * 450_000, 9000, 50, indent=1),
        lambda: finite(slashes(450_000), 9000, 50),
        lambda: in_chunks([300] * 256, 520, 6, 16),
        lambda: in_chunks("A" * 400, 10, 520, 16, indent=1),
        lambda: in_chunks("A" * 400, 70, 70, 9000),
    ],
    ids=["array", "pretty", "base64", "wide chunks", "tall chunks", "declared"],
)
def test_an_oversized_map_is_refused_in_less_memory_than_its_file(write, make):
    file = write("a.tmj", make())

    def refuse():
        with pytest.raises(ValueError, match=r"line \d+: a map of .* is too large"):
            load_map(file)

    refuse()  # what a process allocates once, for any file, would make this depend on test order
    assert peak_of(refuse) < 1e6 < file.stat().st_size / 2


def test_a_long_array_is_decoded_with_no_object_for_each_cell(write):
    ids = np.arange(1000, 2_001_000).reshape(1000, 2000)
    file = write("a.tmj", finite(ids.ravel().tolist(), 2000, 1000))

    def read():
        with open_document(file, "map") as document:
            layer = document["layers"][0]["layers"][0]
            assert np.array_equal(decode(layer["data"], layer, 2000, 1000), ids)

    assert peak_of(read) < 12 * ids.size  # an int and its place in a list take 36 bytes


def test_a_comma_too_many_is_damage_even_at_the_end_of_a_block(write):
    text = finite("?", 1, 1).replace('"?"', f"[{' ' * BLOCK}1,]").replace(": 1,", ": 2,")
    with pytest.raises(ValueError, match="damaged"):
        load_map(write("a.tmj", text), blocked_layers=[])


@pytest.mark.parametrize(
    "properties",
    [
        {"data": [7, 8], "width": 90_000, "height": 90_000},
        [{"name": "data", "value": {"layers": [{"data": [], "width": 90_000, "height": 1}]}}],
        [{"name": 'a "data', "value": '"data": [1, 2], "width": 90000}]} \\'}],
    ],
)
def test_a_property_called_data_or_width_is_only_a_property(write, properties):
    layer = {"data": [0, 1], "width": 2, "height": 1, "properties": properties}
    file = write("a.tmj", tmj(layer, 2, 1, properties=properties))
    assert drawn(load_map(file, blocked_layers=["a"])) == [".#"]
    with open_document(file, "map") as document:
        assert document["properties"] == properties
        assert document["layers"][0]["layers"][0]["properties"] == properties


@pytest.mark.parametrize("data", [[0.0, 1.0], [[0, 1]], "0,1"])
def test_ids_as_other_programs_write_them_load(write, data):
    assert drawn(load_map(write("a.tmj", finite(data, 2, 1)), blocked_layers=["a"])) == [".#"]
