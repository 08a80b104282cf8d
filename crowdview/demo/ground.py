"""The plaza's paving and lawns, worked out for every pixel from its place on the ground."""

import cv2
import numpy as np

from crowdview.core.arrays import Floats
from crowdview.demo import camera
from crowdview.demo.mesh import paint

LAWNS = (((-12.0, 14.5), 8.8), ((13.2, 13.5), 9.0))
"""The centre and radius of each round lawn."""

_MEDALLION = (0.6, -1.2)
_RING_WIDTH = 0.46
# The stones of the medallion, ring by ring from its centre.
_RINGS = "bbdaaccaadcdaaaaac"
_STONES = {"a": "dccfb9", "b": "cfa98b", "c": "aeb0ae", "d": "d3b99c"}
_SLAB = "d3c9b6"


def paint_ground(random: np.random.Generator) -> Floats:
    """Blue, green and red from 0 to 1 in full sun, shape (height, width, 3)."""
    rows, columns = np.mgrid[: camera.HEIGHT, : camera.WIDTH] + 0.5
    x, y = np.moveaxis(camera.ground_under(np.dstack([columns, rows])), 2, 0)
    colour = _slabs(x, y, random)
    radius, angle = _polar(x, y, _MEDALLION)
    inside = _step(len(_RINGS) * _RING_WIDTH - radius)
    colour = _mix(colour, _medallion(radius, angle, random), inside)
    colour *= 1 + 0.022 * _noise(x, y, 1.7, random) + 0.012 * _noise(x, y, 0.3, random)
    grass = _grass(x, y, random)
    for centre, size in LAWNS:
        radius, angle = _polar(x, y, centre)
        kerb = paint("e4ddcf") * _joints(angle * size / 0.9)
        colour = _mix(colour, paint("8f897e"), _step(size + 0.36 - radius))
        colour = _mix(colour, kerb, _step(size + 0.3 - radius))
        edge_shade = np.interp(size - radius, (0, 0.25), (0.7, 1))[..., None]
        colour = _mix(colour, grass * edge_shade, _step(size - radius))
    return (colour + random.normal(0, 0.008, (*x.shape, 1))).astype(np.float32)


def _slabs(x: Floats, y: Floats, random: np.random.Generator) -> Floats:
    course = (x + y) / 0.85
    return paint(_SLAB) * _stonework(course, (x - y) / 1.7 + np.floor(course) / 2, random)


def _medallion(radius: Floats, angle: Floats, random: np.random.Generator) -> Floats:
    course = radius / _RING_WIDTH
    ring = np.minimum(course.astype(int), len(_RINGS) - 1)
    colours = np.array([paint(_STONES[stone]) for stone in _RINGS])
    along = (angle / (2 * np.pi) + 0.37 * ring) % 1 * (4 * ring + 5)
    return colours[ring] * _stonework(course, along, random)


def _stonework(course: Floats, along: Floats, random: np.random.Generator) -> Floats:
    """Shading for stones that each span one unit of both coordinates."""
    tones = random.normal(1, 0.017, (64, 64, 1)) + random.normal(0, 0.004, (64, 64, 3))
    tone = tones[np.floor(course).astype(int) % 64, np.floor(along).astype(int) % 64]
    return tone * _joints(course) * _joints(along)


def _grass(x: Floats, y: Floats, random: np.random.Generator) -> Floats:
    mown = 0.04 * np.tanh(4 * np.sin((x - 0.6 * y) * 2.6))[..., None]
    patches = np.clip(0.5 + 0.22 * _noise(x, y, 1.3, random), 0, 1)
    blades = 0.035 * _noise(x, y, 0.12, random) + random.normal(0, 0.035, (*x.shape, 1))
    return _mix(paint("62893f"), paint("8aa350"), patches) * (1 + mown + blades)


def _joints(coordinate: Floats) -> Floats:
    """A darker line about a pixel wide at each whole number."""
    pixels_away = np.abs(coordinate - np.round(coordinate)) / _per_pixel(coordinate)
    return (1 - 0.11 * np.clip(1.1 - pixels_away, 0, 1))[..., None]


def _step(distance: Floats) -> Floats:
    """1 where `distance` is positive and 0 elsewhere, with an edge one pixel wide."""
    return np.clip(0.5 + distance / _per_pixel(distance), 0, 1)[..., None]


def _per_pixel(values: Floats) -> Floats:
    """How fast `values` change. The smaller side is taken, so that seams count for nothing."""
    rates = []
    for axis in (0, 1):
        before = np.abs(values - np.roll(values, 1, axis))
        rates.append(np.minimum(before, np.roll(before, -1, axis)))
    return np.hypot(*rates) + 1e-6


def _noise(x: Floats, y: Floats, grain: float, random: np.random.Generator) -> Floats:
    cells = random.standard_normal((256, 256), np.float32)
    smooth = cv2.remap(cells, x / grain, y / grain, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
    return np.asarray(smooth, np.float32)[..., None]


def _polar(x: Floats, y: Floats, centre: tuple[float, float]) -> tuple[Floats, Floats]:
    return np.hypot(x - centre[0], y - centre[1]), np.arctan2(y - centre[1], x - centre[0])


def _mix(under: Floats, over: Floats, share: Floats) -> Floats:
    return under + (over - under) * share
