"""Compares two photographs, pixel by pixel."""

from dataclasses import dataclass
from functools import reduce
from io import BytesIO

from PIL import Image, ImageChops

_TOLERANCE = 2  # Of 255, in any channel. The rounding of blended colours differs by that much.
_MARK = (230, 0, 90)


@dataclass(frozen=True)
class Difference:
    picture: bytes  # The later one, faded, with each pixel that differs marked.
    share: float


def compare(before: bytes, after: bytes) -> Difference:
    """Where one picture is taller, all of the rest differs."""
    old, new = _open(before), _open(after)
    size = max(old.width, new.width), max(old.height, new.height)
    largest = reduce(ImageChops.lighter, ImageChops.difference(old, new).split())
    differs = Image.new("L", size, 255)
    differs.paste(largest.point(lambda value: 255 * (value > _TOLERANCE)))
    marked = Image.new("RGB", size, "white")
    marked.paste(new.convert("L").point(lambda value: 255 - (255 - value) // 4))
    marked.paste(_MARK, mask=differs)
    marked.save(file := BytesIO(), "PNG")
    return Difference(file.getvalue(), differs.histogram()[255] / (size[0] * size[1]))


def is_one_colour(picture: bytes) -> bool:
    return _open(picture).getcolors(1) is not None


def _open(picture: bytes) -> Image.Image:
    return Image.open(BytesIO(picture), formats=["PNG"]).convert("RGB")
