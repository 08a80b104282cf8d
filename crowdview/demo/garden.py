"""Trees, flowers and benches. They are low or leafy, so that none has a person's outline."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from crowdview.demo.ground import LAWNS
from crowdview.demo.mesh import Mesh, ball, block, join, loft, paint, unit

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


def plant_garden(random: np.random.Generator) -> Iterator[Mesh]:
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
    wall = loft(rings, paint("cfc4b0"), 48)
    soil = ball((0, 0, 0.3), (1.05, 1.05, 0.06), paint("3a3524"), 24)
    border = [
        _shrub(0.3, _BLOSSOMS[turn // 36 % 2], random).moved((0.72, 0, 0.3)).turned(2, turn)
        for turn in range(0, 360, 36)
    ]
    middle = _shrub(0.52, _BLOSSOMS[2], random).moved((0, 0, 0.35))
    return join([wall, soil, middle, *border]).moved((*PLANTER_CENTRE, 0))


def _bench() -> Mesh:
    wood, iron = paint("a8713f"), paint("3a3d40")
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
    trunk = loft([(z, 0, 0, girth, girth) for z, girth in girths], paint("5c4836"))
    boughs = unit(random.normal(size=(3, 34))).T * (1.3, 1.3, 0.65) + (0, 0, 1.5)
    heart = ball((0, 0, 1.5), (0.9, 0.9, 0.6), paint(colour) * 0.55)
    inner = _leaves((0, 0, 1.5), 1.25, colour, 2500, 0.1, random)
    outer = [_leaves(bough, 0.52, colour, 400, 0.09, random) for bough in boughs]
    return join([trunk, heart, inner, *outer])


def _shrub(size: float, blossom: str, random: np.random.Generator) -> Mesh:
    centre, green = (0, 0, size * 0.3), str(random.choice(_GREENS))
    return join(
        [
            ball(centre, (size * 0.8, size * 0.8, size * 0.6), paint(green) * 0.5),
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
    colours = paint(colour)[:, None] * rng.uniform(0.8, 1.15, count)
    fronts = np.arange(3 * count).reshape(-1, 3)
    triangles = np.vstack([fronts, fronts[:, ::-1]])
    return Mesh(points, normals.repeat(3, 1), colours.repeat(3, 1), triangles).moved(centre)
