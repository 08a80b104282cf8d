"""The static background: paving, lawns, trees and benches, painted once.

The plants and benches are low or leafy, so that none has a person's outline.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from crowdview.core.arrays import Floats, Image
from crowdview.demo import camera
from crowdview.demo.mesh import Mesh, ball, block, from_hex, join, loft, unit
from crowdview.demo.rendering import SHADE, render_lit, render_shadow

LAWNS = (((-12.0, 14.5), 8.8), ((13.2, 13.5), 9.0))
"""The centre and radius of each round lawn."""

_MEDALLION = (0.6, -1.2)
_RING_WIDTH = 0.46
# The stones of the medallion, ring by ring from its centre.
_RINGS = "bbdaaccaadcdaaaaac"
_STONES = {"a": "dccfb9", "b": "cfa98b", "c": "aeb0ae", "d": "d3b99c"}
_SLAB = "d3c9b6"

PLANTER_CENTRE = (-6.0, -0.2)
PLANTER_RADIUS = 1.25

_GREENS = ("4d7d35", "5f8c38", "3f7038")
_BLOSSOMS = ("d9578a", "f2ead8", "9a74c9", "eebd3c", "de5b45")
_TREES = (
    (-13.4, 12.5, "4f8238"),
    (-10.9, 8.0, "6b9638"),
    (-7.4, 11.6, "eeb0c0"),
    (8.2, 11.4, "5d8c36"),
    (11.6, 7.2, "eeb0c0"),
    (13.6, 12.0, "6b9638"),
)


def paint_ground(random: np.random.Generator) -> Floats:
    """The paving and lawns in full sun: BGR from 0 to 1, shape (height, width, 3)."""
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
        kerb = from_hex("e4ddcf") * _joints(angle * size / 0.9)
        colour = _mix(colour, from_hex("8f897e"), _step(size + 0.36 - radius))
        colour = _mix(colour, kerb, _step(size + 0.3 - radius))
        edge_shade = np.interp(size - radius, (0, 0.25), (0.7, 1))[..., None]
        colour = _mix(colour, grass * edge_shade, _step(size - radius))
    return (colour + random.normal(0, 0.008, (*x.shape, 1))).astype(np.float32)


def _slabs(x: Floats, y: Floats, random: np.random.Generator) -> Floats:
    course = (x + y) / 0.85
    return from_hex(_SLAB) * _stonework(course, (x - y) / 1.7 + np.floor(course) / 2, random)


def _medallion(radius: Floats, angle: Floats, random: np.random.Generator) -> Floats:
    course = radius / _RING_WIDTH
    ring = np.minimum(course.astype(int), len(_RINGS) - 1)
    colours = np.array([from_hex(_STONES[stone]) for stone in _RINGS])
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
    return _mix(from_hex("62893f"), from_hex("8aa350"), patches) * (1 + mown + blades)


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


def plant_garden(random: np.random.Generator) -> Iterator[Mesh]:
    """The meshes of the planter, trees, shrubs and benches."""
    yield _planter(random)
    for x, y, colour in _TREES:
        yield _tree(colour, random).moved((x, y, 0))
    for ((x, y), radius), facing in zip(LAWNS, (-48, -132), strict=True):
        for degrees in np.arange(facing - 50, facing + 75, 4.5):
            shrub = _shrub(random.uniform(0.36, 0.5), _BLOSSOMS[int(degrees // 14) % 5], random)
            yield shrub.moved((radius - 0.75, 0, 0)).turned(2, degrees).moved((x, y, 0))
        for degrees in (facing - 12, facing + 12):
            yield _bench().moved((radius + 0.75, 0, 0)).turned(2, degrees).moved((x, y, 0))


def _planter(random: np.random.Generator) -> Mesh:
    profile = [(0, 0.95), (0.3, 0.95), (0.31, 1), (0.4, 1), (0.42, 0.98), (0.42, 0.8), (0.3, 0.79)]
    rings = [(z, 0, 0, PLANTER_RADIUS * r, PLANTER_RADIUS * r) for z, r in profile]
    wall = loft(rings, from_hex("cfc4b0"), 48)
    soil = ball((0, 0, 0.3), (1.05, 1.05, 0.06), from_hex("3a3524"), 24)
    border = [
        _shrub(0.3, _BLOSSOMS[turn // 36 % 2], random).moved((0.72, 0, 0.3)).turned(2, turn)
        for turn in range(0, 360, 36)
    ]
    middle = _shrub(0.52, _BLOSSOMS[2], random).moved((0, 0, 0.35))
    return join([wall, soil, middle, *border]).moved((*PLANTER_CENTRE, 0))


def _bench() -> Mesh:
    wood, iron = from_hex("a8713f"), from_hex("3a3d40")
    seat = [block((x, 0, 0.44), (0.06, 0.9, 0.018), wood, 0.95) for x in (-0.14, 0, 0.14)]
    back = [block((-0.23, 0, z), (0.018, 0.9, 0.055), wood, 0.95) for z in (0.6, 0.75)]
    frame = [
        block((x, y, height), (0.025, 0.025, height), iron)
        for x, height in ((-0.26, 0.39), (0.16, 0.21))
        for y in (-0.72, 0.72)
    ]
    return join([*seat, *back, *frame])


def _tree(colour: str, random: np.random.Generator) -> Mesh:
    """Its crown hangs low, because a tall trunk passes for a pair of legs."""
    girths = ((0, 0.22), (0.15, 0.16), (1.2, 0.14))
    trunk = loft([(z, 0, 0, girth, girth) for z, girth in girths], from_hex("5c4836"))
    boughs = unit(random.normal(size=(3, 34))).T * (1.3, 1.3, 0.65) + (0, 0, 1.5)
    heart = ball((0, 0, 1.5), (0.9, 0.9, 0.6), from_hex(colour) * 0.55)
    inner = _leaves((0, 0, 1.5), 1.25, colour, 2500, 0.1, random)
    outer = [_leaves(bough, 0.52, colour, 400, 0.09, random) for bough in boughs]
    return join([trunk, heart, inner, *outer])


def _shrub(size: float, blossom: str, random: np.random.Generator) -> Mesh:
    centre, green = (0, 0, size * 0.3), str(random.choice(_GREENS))
    return join(
        [
            ball(centre, (size * 0.8, size * 0.8, size * 0.6), from_hex(green) * 0.5),
            _leaves(centre, size, green, 500, 0.06, random),
            _leaves(centre, size * 1.15, blossom, 380, 0.055, random),
        ]
    )


def _leaves(
    centre: ArrayLike, radius: float, colour: str, count: int, size: float, rng: np.random.Generator
) -> Mesh:
    """Loose triangles over a flattened ball, lit much as the ball would be."""
    outward = unit(rng.normal(size=(3, count)))
    places = outward * rng.uniform(0.75, 1.05, count) * radius * [[1], [1], [0.75]]
    points = np.repeat(places, 3, axis=1) + size * unit(rng.normal(size=(3, 3 * count)))
    normals = unit(outward + rng.normal(0, 0.35, outward.shape))
    colours = from_hex(colour)[:, None] * rng.uniform(0.8, 1.15, count)
    fronts = np.arange(3 * count).reshape(-1, 3)
    triangles = np.vstack([fronts, fronts[:, ::-1]])
    return Mesh(points, normals.repeat(3, 1), colours.repeat(3, 1), triangles).moved(centre)


@dataclass(frozen=True, eq=False)
class Scenery:
    sunny: Image
    shaded: Image
    """The same with no sun on the ground. People's shadows show this one."""
    cover: Floats
    """How much of each pixel is a plant or a bench."""
    cover_y: Floats
    """Where that stands: it hides the people who are farther away."""


def paint_scenery(random: np.random.Generator) -> Scenery:
    """Render the ground and everything that stands still on it."""
    ground = 255 * paint_ground(random)
    props = np.zeros((camera.HEIGHT, camera.WIDTH, 4), np.float32)
    shade, cover_y = np.zeros((2, camera.HEIGHT, camera.WIDTH), np.float32)
    for mesh in sorted(plant_garden(random), key=lambda mesh: -mesh.points[1].mean()):
        window, pixels = render_shadow(mesh, blur=1.3).in_frame()
        shade[window] = np.maximum(shade[window], pixels[..., 3] / 255)
        window, pixels = render_lit(mesh).in_frame()
        props[window] = pixels + props[window] * (1 - pixels[..., 3:] / 255)
        cover_y[window][pixels[..., 3] > 0] = mesh.points[1].mean()
    cover = props[..., 3] / 255
    ground *= 1 - cover[..., None]
    sunny = props[..., :3] + ground * (1 + shade[..., None] * (SHADE - 1))
    shaded = props[..., :3] + ground * SHADE
    return Scenery(_to_image(sunny), _to_image(shaded), cover, cover_y)


def add_caption(image: Image) -> None:
    text, font, size = "Synthetic scene", cv2.FONT_HERSHEY_SIMPLEX, 0.45
    (width, _), _ = cv2.getTextSize(text, font, size, 1)
    plate = image[8:30, 8 : 24 + width]
    plate //= 3
    cv2.putText(image, text, (16, 24), font, size, (245, 245, 245), 1, cv2.LINE_AA)


def _to_image(colours: Floats) -> Image:
    return np.clip(colours + 0.5, 0, 255).astype(np.uint8)
