"""PNG maps: one pixel a cell, and a legend of colours."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor
from PIL.PngImagePlugin import PngImageFile

from pathplugin.maps.sheet import Legend, Sheet, first_gap, look_up, not_in_legend
from pathplugin.worlds.cells import check_size
from pathplugin.worlds.terrain import Terrain

_DEFAULT_LEGEND = {"#ffffff": 1.0, "#000000": math.inf}
_OPAQUE = 255
_GREY_STEPS = {"L;2": 85, "L;4": 17}


def read_png(path: Path, legend: Legend | None = None, default_cost: float | None = None) -> Sheet:
    legend = dict(legend or {})
    keys: dict[int, Any] = {}
    for key in legend:
        if (other := keys.setdefault(_packed(key), key)) != key:
            raise ValueError(f"{other!r} and {key!r} in the legend are the same colour")
    for key, cost in _DEFAULT_LEGEND.items():
        if _packed(key) not in keys:
            keys[_packed(key)], legend[key] = key, cost
    pixels = _read_pixels(path)
    codes = look_up(pixels, np.array([*keys], np.uint32))
    if default_cost is None and (gap := first_gap(codes)):
        colour = f"#{pixels[gap[::-1]]:08x}".removesuffix("ff")
        raise ValueError(f"pixel {gap}: {not_in_legend('colour', colour, legend)}")
    sheet = Sheet.of_terrain(Terrain(legend), codes.astype(np.int16))
    if default_cost is not None:  # with no terrain, as a picture may have millions of colours
        sheet.costs[codes == 0] = default_cost
    return sheet


def _read_pixels(path: Path) -> NDArray[np.uint32]:
    """Each pixel as 0xRRGGBBAA. All fully transparent ones are 0, as they look the same."""
    with path.open("rb") as file:
        try:
            # Not Image.open, whose own size limit would speak before ours.
            image = PngImageFile(file)
            check_size(*image.size)
            channels = _channels(image)
        except (OSError, SyntaxError, IndexError) as error:
            raise ValueError(f"this is not a whole PNG image ({error})") from None
    pixels = channels.view(">u4")[..., 0].astype(np.uint32)
    pixels[channels[..., 3] == 0] = 0
    return pixels


def _channels(image: PngImageFile) -> NDArray[np.uint8]:
    """RGBA. `convert` alone clips 16-bit grey, and misses a transparent colour of other depths."""
    clear, depth = image.info.get("transparency"), str(image.tile[0][3])
    if image.mode.startswith("I"):
        greys = np.asarray(image)
        channels = np.dstack([greys >> 8] * 3 + [np.where(greys == clear, 0, _OPAQUE)])
        return channels.astype(np.uint8)
    if clear is not None and depth == "RGB;16B":
        image.info["transparency"] = tuple(channel >> 8 for channel in clear)
    elif clear and depth in _GREY_STEPS and clear < _GREY_STEPS[depth]:  # newer Pillows scale it
        image.info["transparency"] = clear * _GREY_STEPS[depth]
    return np.asarray(image.convert("RGBA"))


def _packed(colour: Any) -> int:
    try:
        channels = bytes([*(ImageColor.getrgb(colour) if isinstance(colour, str) else colour)])
    except (TypeError, ValueError):
        channels = b""
    if len(channels) not in (3, 4):
        raise ValueError(
            f"{colour!r} in the legend is not a colour: write '#3366cc', 'navy' or (51, 102, 204)"
        )
    channels = channels.ljust(4, bytes([_OPAQUE]))
    return int.from_bytes(channels) if channels[3] else 0
