"""PNG maps: one pixel a cell, and a legend of colours."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor
from PIL.PngImagePlugin import PngImageFile

from pathplugin.maps.sheet import Legend, Sheet, checked_legend, first_gap, look_up, not_in_legend
from pathplugin.worlds.cells import check_size
from pathplugin.worlds.terrain import Terrain

_DEFAULT_LEGEND = {"#ffffff": 1.0, "#000000": math.inf}
_OPAQUE = 255


def read_png(path: Path, legend: Legend | None = None) -> Sheet:
    legend = checked_legend(legend)
    keys: dict[int, Any] = {}
    for key in legend:
        if (other := keys.setdefault(_packed(key), key)) != key:
            raise ValueError(f"{other!r} and {key!r} in the legend are the same colour")
    for key, cost in _DEFAULT_LEGEND.items():
        if _packed(key) not in keys:
            keys[_packed(key)], legend[key] = key, cost
    pixels = _read_pixels(path)
    codes = look_up(pixels, np.array([*keys], np.uint32))
    if gap := first_gap(codes):
        colour = f"#{pixels[gap[::-1]]:08x}".removesuffix("ff")
        raise ValueError(f"pixel {gap}: {not_in_legend('colour', colour, legend)}")
    return Sheet.of_terrain(Terrain(legend), codes.astype(np.int16))


def _read_pixels(path: Path) -> NDArray[np.uint32]:
    """Each pixel as 0xRRGGBBAA. All fully transparent ones are 0, as they look the same."""
    with path.open("rb") as file:
        try:
            # Not Image.open, whose own size limit would speak before ours.
            image: Image.Image = PngImageFile(file)
            check_size(*image.size)
            if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            channels = np.asarray(image.convert("RGBA"))
        except (OSError, SyntaxError) as error:
            raise ValueError(f"this is not a whole PNG image ({error})") from None
    pixels = channels.view(">u4")[..., 0].astype(np.uint32)
    pixels[channels[..., 3] == 0] = 0
    return pixels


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
