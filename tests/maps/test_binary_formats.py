import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from pathplugin import Profile, find_path, load_map
from tests.maps.drawing import drawn


def npy(folder, array):
    np.save(folder / "a.npy", array)
    return folder / "a.npy"


def png(folder, pixels, mode=None):
    image = Image.fromarray(pixels if isinstance(pixels, np.ndarray) else np.uint8(pixels))
    (image.convert(mode) if mode else image).save(folder / "a.png")
    return folder / "a.png"


@pytest.mark.parametrize("dtype", ["?", "u1", ">i4", "f2", "f8"])
@pytest.mark.parametrize("order", "CF")
def test_an_array_of_any_number_type_is_costs(tmp_path, dtype, order):
    array = np.array([[1, 0, 1], [1, 1, 0]], dtype, order=order)
    assert drawn(load_map(npy(tmp_path, array))) == [".#.", "..#"]


@pytest.mark.parametrize("ids", [[7, 0], ["sand", "sea"], [0.1, 0.2]])
def test_with_a_legend_an_array_is_terrain(tmp_path, ids):
    array = np.array([ids], np.float32 if ids[0] == 0.1 else None)
    grid = load_map(npy(tmp_path, array), legend={ids[0]: 0, ids[1]: 2})
    assert (drawn(grid), grid.terrain_at((1, 0))) == (["#2"], ids[1])
    with pytest.raises(ValueError, match=r"a.npy: cell \(1, 0\): unknown value"):
        load_map(tmp_path / "a.npy", legend={ids[0]: 1})


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[{}]]), "Pickled objects are never loaded"),
        (np.ones((2, 2, 2)), "must be 2-D"),
        (np.ones((0, 2)), "empty"),
        (np.array([[1, np.nan]]), "NaN"),
    ],
)
def test_an_array_that_is_no_map_is_refused(tmp_path, array, message):
    with pytest.raises(ValueError, match=f"a.npy: .*{message}"):
        load_map(npy(tmp_path, array))


@pytest.mark.parametrize(("side", "message"), [(90_000, "too large"), (8_000, "cut short")])
def test_an_arrays_header_is_checked_first(tmp_path, refused_cheaply, side, message):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (side, side)}
        np.lib.format.write_array_header_1_0(file, header)
    with refused_cheaply(message):
        load_map(tmp_path / "a.npy")


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
def test_white_is_open_and_black_blocked_in_any_mode(tmp_path, mode):
    assert drawn(load_map(png(tmp_path, [[255, 0], [255, 255]], mode))) == [".#", ".."]


def test_sixteen_bit_greys_keep_their_shade(tmp_path):
    file = png(tmp_path, np.uint16([[0xFFFF, 0x8080, 0]]))
    assert drawn(load_map(file, legend={"#808080": 3})) == [".3#"]


@pytest.mark.parametrize("blue", ["#0000FF", "blue", (0, 0, 255), (0, 0, 255, 255)])
def test_a_colour_is_a_terrain_however_it_is_written(tmp_path, blue):
    file = png(tmp_path, [[(0, 0, 0), (0, 0, 255), (0, 0, 0)]])
    grid = load_map(file, legend={blue: 0, "black": 1})
    assert drawn(grid) == [".#."]
    assert find_path(grid, (0, 0), (2, 0), profile=Profile(terrain_costs={blue: 2})).cost == 3


def test_transparent_pixels_need_their_own_legend_entry(tmp_path):
    file = png(tmp_path, [[(0, 0, 0, 255), (0, 0, 0, 0), (9, 9, 9, 0)]])
    with pytest.raises(ValueError, match=r"a.png: pixel \(1, 0\): unknown colour '#00000000'"):
        load_map(file)
    assert drawn(load_map(file, legend={"#00000000": 1})) == ["#.."]


@pytest.mark.parametrize(
    ("depth", "colour_type", "row", "clear"),
    [
        (1, 0, "40", "0000"),
        (2, 0, "70", "0001"),
        (4, 0, "5f", "0005"),
        (8, 0, "55ff", "0055"),
        (16, 0, "fffeffff", "fffe"),
        (8, 2, "102030ffffff", "001000200030"),
        (16, 2, "101020203030ffffffffffff", "101020203030"),
    ],
)
def test_a_colour_marked_as_transparent_is_so_at_any_depth(write, depth, colour_type, row, clear):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    chunks = [
        chunk(b"IHDR", struct.pack(">IIBB3x", 2, 1, depth, colour_type)),
        chunk(b"tRNS", bytes.fromhex(clear)),
        chunk(b"IDAT", zlib.compress(bytes.fromhex("00" + row))),
        chunk(b"IEND", b""),
    ]
    file = write("a.png", b"\x89PNG\r\n\x1a\n" + b"".join(chunks))
    assert drawn(load_map(file, legend={"#00000000": 7})) == ["7."]


def test_the_default_cost_is_for_colours_and_values_outside_the_legend(tmp_path):
    picture, array = png(tmp_path, [[255, 0, 9, 77]]), npy(tmp_path, np.array([[5, 0, 9, 77]]))
    assert drawn(load_map(picture, legend={"#090909": 2}, default_cost=4)) == [".#24"]
    grid = load_map(array, legend={5: 1, 0: 0, 9: 2}, default_cost=4)
    assert (drawn(grid), grid.terrain_at((3, 0))) == ([".#24"], 77)


@pytest.mark.parametrize("legend", [{"blurple": 1}, {3: 1}, {"red": 1, (255, 0, 0): 2}])
def test_a_legend_of_unclear_colours_is_refused(tmp_path, legend):
    with pytest.raises(ValueError, match="in the legend"):
        load_map(png(tmp_path, [[0]]), legend=legend)


def test_a_huge_image_is_refused_from_its_header(tmp_path, write, refused_cheaply):
    small = png(tmp_path, [[0]]).read_bytes()
    header = b"IHDR" + struct.pack(">II", 90_000, 90_000) + small[24:29]
    file = write("a.png", small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])
    with refused_cheaply():
        load_map(file)


def test_a_file_cut_anywhere_gets_a_message(tmp_path, write):
    for file in png(tmp_path, np.eye(40, dtype=np.uint8) * 255), npy(tmp_path, np.ones((4, 4))):
        whole = file.read_bytes()
        for length in range(0, len(whole) - 30, 3):
            with pytest.raises(ValueError, match=file.name):
                load_map(write(file.name, whole[:length]))
