"""Name the colours of clothes, as a witness would.

Surveillance colours are dark, washed out and tinted. So the camera's haze and tint are taken out
first, a little chroma is enough for a hue, and one garment may have a share in several names.
Colours are blue, green and red from 0 to 255, in arrays of shape (..., 3).
"""

import re
from enum import IntEnum
from typing import NamedTuple

import cv2
import numpy as np

from crowdview.analytics.geometry import feet
from crowdview.core.arrays import Boxes, Floats, Image
from crowdview.core.errors import CrowdviewError

Curve = dict[float, float]
"""The corners of a piecewise linear function, which is level beyond them."""


class Garment(IntEnum):
    TOP = 0
    TROUSERS = 1


class Colour(NamedTuple):
    """A name's share is the product of its curves over CIELAB lightness and chroma, and HSV hue."""

    swatch: str
    lightness: Curve
    chroma: Curve
    hues: tuple[float, float] | None = None


_NEUTRAL: Curve = {3: 1, 10: 0.75, 22: 0}
_TINTED: Curve = {6: 0, 16: 0.6, 45: 1}
_VIVID: Curve = {18: 0, 35: 0.7, 60: 1}
_NOT_BLACK: Curve = {4: 0, 14: 1}
COLOURS = {
    "black": Colour("#16181C", {5: 1, 18: 0.8, 34: 0}, _NEUTRAL),
    "grey": Colour("#8A9099", {17: 0, 34: 1, 62: 1, 80: 0}, {3: 1, 8: 0.75, 16: 0}),
    "white": Colour("#F4F4F4", {56: 0, 72: 0.8, 90: 1}, _NEUTRAL),
    "red": Colour("#D22B2B", _NOT_BLACK | {56: 1, 70: 0}, {9: 0, 20: 0.6, 45: 1}, (332, 372)),
    "orange": Colour("#F08A1E", {35: 0, 50: 1}, _VIVID, (16, 38)),
    "yellow": Colour("#EDD62B", {40: 0, 58: 1}, _VIVID, (44, 68)),
    "green": Colour("#2E9648", _NOT_BLACK, _TINTED, (72, 168)),
    "blue": Colour("#2B5FCB", _NOT_BLACK, _TINTED, (185, 248)),
    "purple": Colour("#7E3FB5", _NOT_BLACK | {62: 1, 80: 0}, _TINTED, (262, 310)),
    "pink": Colour("#F08FBF", {42: 0, 58: 1}, _TINTED, (295, 365)),
    "brown": Colour("#74492A", _NOT_BLACK | {42: 1, 58: 0}, {5: 0, 16: 1, 36: 1, 52: 0}, (16, 46)),
    "beige": Colour("#D6C19A", {42: 0, 58: 1}, {6: 0, 15: 1, 26: 1, 38: 0}, (20, 56)),
}
_HUE_FADE = 14
"""Degrees beyond a name's hues within which its share falls to nothing."""
_DARKEST_PERCENT, _MOST_HAZE, _PIXELS_ACROSS = 1, 40, 64
_BESIDE_FEET = np.array([(-0.5, 0), (-0.35, 0.05), (0, 0.1), (0.35, 0.05), (0.5, 0)])
"""In the person's heights."""
_UNCLIPPED: Curve = {70: 0.85, 92: 0}
"""By lightness, how much of the tint is taken out. Highlights are white under any light, and the
clothes' median is a little blue even under white light, from jeans."""
_LAB, _HSV = cv2.COLOR_BGR2Lab, cv2.COLOR_BGR2HSV
_SYNONYMS = {"gray": "grey", "navy": "blue", "violet": "purple", "tan": "beige", "dark": "black"}
_GARMENT_WORDS = dict.fromkeys(("top", "coat", "jacket", "shirt"), Garment.TOP) | dict.fromkeys(
    ("trousers", "pants", "jeans", "shorts", "skirt"), Garment.TROUSERS
)


def colour_shares(colours: Floats, name: str) -> Floats:
    """How well each colour fits one of the `COLOURS`, from 0 to 1."""
    colour, shape = COLOURS[name], colours.shape[:-1]
    if not colours.size:
        return np.zeros(shape)
    lightness, a, b = _converted(colours, _LAB).T
    share = _along(colour.lightness, lightness) * _along(colour.chroma, np.hypot(a, b))
    if colour.hues:
        hue, (low, high) = _converted(colours, _HSV)[:, 0], colour.hues
        beyond = np.abs((hue - (low + high) / 2 + 180) % 360 - 180) - (high - low) / 2
        share *= (1 - beyond / _HUE_FADE).clip(0, 1)
    return share.reshape(shape)


def _along(curve: Curve, values: Floats) -> Floats:
    return np.asarray(np.interp(values, list(curve), list(curve.values())))


def scene_light(image: Image, boxes: Boxes) -> Floats:
    """Shape (2, 3): a frame's darkest levels, and the colour of the ground beside some people."""
    step = max(image.shape[1] // _PIXELS_ACROSS, 1)
    darkest = np.percentile(image[::step, ::step], _DARKEST_PERCENT, axis=(0, 1))
    spots = feet(boxes)[:, None] + boxes[:, None, 3:] * _BESIDE_FEET
    x, y = spots.reshape(-1, 2).clip(0, np.subtract(image.shape[1::-1], 1)).astype(int).T
    return np.stack([darkest, np.median(image[y, x], axis=0)])


def white_balanced(colours: Floats, light: Floats) -> Floats:
    """Take the camera's haze and tint out of the colours of all the clothes in one footage.

    `light` is its usual `scene_light`. Only a tint that the ground and the clothes share is the
    camera's. So a lawn does not turn people purple, and a team's shirts do not turn grey.
    """
    haze = min(float(light[0].min()), _MOST_HAZE)
    lab, ground = (_converted((c - haze) * 255 / (255 - haze), _LAB) for c in (colours, light[1]))
    tint = np.median(lab[:, 1:], axis=0)
    tint *= np.clip(ground[0, 1:] @ tint / max(float(tint @ tint), 1.0), 0, 1)
    lab[:, 1:] -= tint * _along(_UNCLIPPED, lab[:, :1])
    balanced = np.asarray(cv2.cvtColor(lab[None], cv2.COLOR_Lab2BGR), np.float32)
    return 255 * balanced.reshape(colours.shape)


def _converted(colours: Floats, code: int) -> Floats:
    """Shape (n, 3), in another colour space."""
    pixels = (colours.reshape(1, -1, 3) / 255).clip(0, 1).astype(np.float32)
    return np.asarray(cv2.cvtColor(pixels, code)[0], np.float32)


def parse_clothes(text: str) -> list[tuple[Garment | None, str]]:
    """Parse `red` or `red top, blue trousers` into garments and names of `COLOURS`."""
    clothes = []
    for part in re.split(r",|\band\b", text.lower()):
        words = part.split()
        garment = _GARMENT_WORDS[words.pop()] if words and words[-1] in _GARMENT_WORDS else None
        name = _SYNONYMS.get(" ".join(words), " ".join(words))
        if name not in COLOURS:
            raise CrowdviewError(
                f"'{text}' is not understood as clothes. Write a colour, or the like of "
                f"'red top, blue trousers'. The colours are {', '.join(COLOURS)}."
            )
        clothes.append((garment, name))
    return clothes
