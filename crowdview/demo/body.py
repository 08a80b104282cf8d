"""The people's looks, and their bodies as meshes that follow a skeleton (linear blend skinning)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from crowdview.core.arrays import Floats
from crowdview.demo import gait
from crowdview.demo.gait import Bone
from crowdview.demo.mesh import Mesh, ball, block, from_hex, join, loft, unit

Top = Literal["tee", "jumper", "jacket", "coat"]
Bottom = Literal["trousers", "shorts", "skirt"]
Hair = Literal["short", "long", "bun", "curly", "cap"]
Bag = Literal["backpack", "satchel", "case"] | None

_SKINS = ("e9bd9c", "8a5a3c", "d9a47c", "f0c8ac", "b67d55", "63402c", "dfae88")
_HAIRS = ("1d1714", "3b2619", "15120f", "6b4424", "2a1c14", "a8814a", "201a18", "8b8885", "713218")
_TOPS = (
    "b5312c", "24406e", "d89a26", "2c6b55", "2b2d33", "2f78b3", "7a2d4b", "b8657a", "5a6336",
    "cf5f2a", "3d3566", "1f7f86", "8c5f3a",
)  # fmt: skip
_BOTTOMS = ("263652", "1f2026", "3b5578", "45464d", "2a2f3d", "6b5b45", "1c2740")
_SHIRTS = ("f1eee6", "b9d0e6", "e8dcc0")
_SHOES = ("1b1a1c", "3d281c", "e9e7e2", "22232a", "2a211c")
_BAGS = ("25262b", "7a4a28", "a3382c", "2d4a63", "3d2a20")

_OUTFITS: tuple[tuple[bool, Top, Bottom, Hair, Bag], ...] = (
    (False, "jacket", "trousers", "short", None),
    (True, "coat", "trousers", "long", "satchel"),
    (False, "jumper", "trousers", "curly", "backpack"),
    (True, "jumper", "trousers", "bun", None),
    (False, "jacket", "trousers", "short", "case"),
    (False, "tee", "trousers", "cap", None),
    (True, "jacket", "skirt", "long", None),
    (False, "coat", "trousers", "short", None),
    (True, "tee", "trousers", "long", "backpack"),
    (False, "tee", "shorts", "short", "backpack"),
    (True, "jacket", "trousers", "curly", "case"),
    (False, "jumper", "trousers", "short", "satchel"),
)

Piece = tuple[Mesh, Floats]
"""A mesh, and each bone's skinning weight on its points, shape (bones, n)."""

_CLOTHED_DEPTH = 1.08
"""Girth deepens the body here and not in the bones, where it would lengthen the stride."""

# Rows of z, y, half width, half depth.
_TORSO = np.array([
    (0.58, 0, 0.225, 0.160), (0.72, 0, 0.212, 0.148), (0.82, -0.004, 0.196, 0.135),
    (0.92, -0.010, 0.184, 0.126), (1.00, 0, 0.172, 0.118), (1.09, 0.005, 0.164, 0.114),
    (1.19, 0.008, 0.170, 0.122), (1.29, 0.008, 0.180, 0.128), (1.37, -0.005, 0.196, 0.110),
    (1.425, -0.012, 0.188, 0.088), (1.48, -0.015, 0.105, 0.068), (1.515, -0.012, 0.058, 0.058),
])  # fmt: skip
_FEMININE_WIDTH = (1, 1, 1.02, 1.02, 0.96, 0.86, 0.89, 0.92, 0.94, 0.95, 0.95, 0.95)
_LEG = np.array([
    (0.06, -0.005, 0.048, 0.056), (0.14, -0.005, 0.050, 0.056), (0.24, -0.010, 0.054, 0.060),
    (0.36, -0.015, 0.062, 0.069), (0.45, -0.002, 0.062, 0.066), (0.53, 0.004, 0.067, 0.072),
    (0.57, 0.005, 0.072, 0.077), (0.70, 0.006, 0.083, 0.090), (0.84, 0, 0.084, 0.098),
    (0.97, -0.005, 0.055, 0.075),
])  # fmt: skip
_ARM = np.array([
    (0.865, 0, 0.034, 0.036), (0.95, 0, 0.039, 0.042), (1.06, 0, 0.046, 0.049),
    (1.15, -0.004, 0.047, 0.051), (1.22, -0.005, 0.051, 0.056), (1.25, -0.005, 0.053, 0.058),
    (1.34, -0.008, 0.055, 0.064), (1.395, -0.010, 0.042, 0.054), (1.425, -0.010, 0.004, 0.004),
])  # fmt: skip


@dataclass(frozen=True, eq=False)
class PersonLook:
    height: float
    girth: float
    """1 is an average build."""
    feminine: bool
    top: Top
    bottom: Bottom
    hair: Hair
    bag: Bag
    colours: dict[str, Floats]


def look_of(number: int, random: np.random.Generator) -> PersonLook:
    """The look of person `number`. The lists differ in length, so no look comes twice."""
    feminine, top, bottom, hair, bag = _OUTFITS[number % len(_OUTFITS)]
    palettes = {
        "skin": _SKINS,
        "hair": _HAIRS,
        "top": _TOPS,
        "bottom": _BOTTOMS,
        "shirt": _SHIRTS,
        "shoes": _SHOES,
        "bag": _BAGS,
    }
    return PersonLook(
        height=random.uniform(1.62, 1.75) if feminine else random.uniform(1.72, 1.88),
        girth=random.uniform(0.98, 1.1) if feminine else random.uniform(1.0, 1.14),
        feminine=feminine,
        top=top,
        bottom=bottom,
        hair=hair,
        bag=bag,
        colours={name: from_hex(codes[number % len(codes)]) for name, codes in palettes.items()},
    )


@dataclass(frozen=True, eq=False)
class Body:
    rest: Mesh
    weighted_points: Floats
    """Each bone's share of each rest point, so that posing is one matrix product."""
    weighted_normals: Floats

    def posed(self, bones: Floats) -> Mesh:
        """The mesh in a pose, given each bone's matrix, shape (bones, 4, 4)."""
        points = np.hstack(list(bones[:, :3])) @ self.weighted_points
        normals = np.hstack(list(bones[:, :3, :3])) @ self.weighted_normals
        return replace(self.rest, points=points, normals=unit(normals))


def build_body(look: PersonLook, random: np.random.Generator) -> Body:
    clothes = [*_trunk(look), *(p for side in (-1, 1) for p in _limbs(look, side))]
    creased = [(_creased(mesh, random), weights) for mesh, weights in clothes]
    head = join(list(_head(look)))
    # A little larger than life, which reads better from this far away.
    head = replace(head, points=head.points * [[1.1], [0.96], [1]])
    pieces = [*creased, _rigid(head, Bone.HEAD), *_bag(look)]
    rest = join([mesh for mesh, _ in pieces])
    rest.points[1] *= _CLOTHED_DEPTH * look.girth
    weights = np.hstack([weights for _, weights in pieces], dtype=np.float32)[:, None]
    points = np.vstack([rest.points, np.ones_like(rest.points[:1])])
    return Body(rest, np.vstack(list(weights * points)), np.vstack(list(weights * rest.normals)))


def _trunk(look: PersonLook) -> Iterator[Piece]:
    shape = _TORSO.copy()
    if look.feminine:
        shape[:, 2] *= _FEMININE_WIDTH
    hem = {"coat": 0.7, "jacket": 0.8}.get(look.top, 0.9)
    top = _tube(shape[shape[:, 0] > hem], 0, look.colours["top"], 16, squareness=0.2)
    yield _draped(top)
    if look.top in ("jacket", "coat"):
        z, y, _, depth = shape[3:].T
        opening = np.interp(z, (1.15, 1.42), (0.002 if look.top == "coat" else 0.03, 0.05))
        rings = np.column_stack([z, y + depth - 0.004, opening, np.full_like(z, 0.012)])
        yield _draped(_tube(rings, 0, look.colours["shirt"], 8))
    crotch = (0.76, 0, 0.1, 0.05)
    seat = shape[:5] if look.bottom == "skirt" else np.vstack([crotch, shape[2:5]])
    yield _draped(_tube(seat * [1, 1, 0.9, 0.86], 0, look.colours["bottom"], 12))


def _limbs(look: PersonLook, side: int) -> Iterator[Piece]:
    skin, hip, shoulder = look.colours["skin"], side * gait.HIP_SPAN, side * gait.SHOULDER_SPAN
    slim = 0.92 if look.feminine else 1
    bare_leg = {"shorts": 0.55, "skirt": 0.6}.get(look.bottom, 0)
    leg = _tube(_bared(_LEG, bare_leg, slim), hip, look.colours["bottom"])
    leg = leg.painted(leg.points[2] < bare_leg, skin)
    yield _hinged(leg, Bone.SHIN.on_side(side), gait.KNEE, Bone.THIGH.on_side(side))
    shoe = block((hip, 0.046, 0.036), (0.046, 0.118, 0.036), look.colours["shoes"], 0.25)
    yield _rigid(shoe, Bone.FOOT.on_side(side))
    bare_arm = 1.23 if look.top == "tee" else 0
    sleeve = _tube(_bared(_ARM, bare_arm, slim), shoulder * slim**0.5, look.colours["top"], 8)
    hand = ball((shoulder * slim**0.5, 0.004, 0.805), (0.028, 0.042, 0.078), skin)
    arm = join([sleeve.painted(sleeve.points[2] < bare_arm, skin), hand])
    yield _hinged(arm, Bone.FOREARM.on_side(side), gait.ELBOW, Bone.ARM.on_side(side))


def _head(look: PersonLook) -> Iterator[Mesh]:
    skin, hair = look.colours["skin"], look.colours["hair"]
    yield loft([(1.47, 0, -0.005, 0.05, 0.052), (1.6, 0, 0.005, 0.046, 0.05)], skin * 0.82, 8)
    face = ball((0, 0.02, 1.628), (0.074, 0.092, 0.112), skin, 16)
    x, y, z = face.points
    yield face.painted((y > 0.07) & (np.abs(x) > 0.01) & (np.abs(z - 1.64) < 0.012), skin * 0.6)
    yield ball((0, 0.11, 1.612), (0.014, 0.018, 0.024), skin, 6)
    if look.hair == "curly":
        yield ball((0, -0.018, 1.672), (0.102, 0.106, 0.094), hair, 12)
    else:
        yield ball((0, -0.002, 1.668), (0.081, 0.099, 0.086), hair, 12)
        yield ball((0, -0.022, 1.625), (0.074, 0.072, 0.078), hair)
    if look.hair == "long":
        yield ball((0, -0.045, 1.555), (0.098, 0.078, 0.175), hair, 12)
    elif look.hair == "bun":
        yield ball((0, -0.105, 1.705), 0.048, hair)
    elif look.hair == "cap":
        yield ball((0, 0.008, 1.70), (0.087, 0.103, 0.062), look.colours["bag"], 12)
        yield ball((0, 0.11, 1.682), (0.068, 0.075, 0.01), look.colours["bag"])


def _bag(look: PersonLook) -> Iterator[Piece]:
    colour = look.colours["bag"]
    if look.bag == "backpack":
        pack = block((0, -0.17, 1.22), (0.135, 0.075, 0.19), colour, 0.4)
        pocket = block((0, -0.235, 1.14), (0.1, 0.035, 0.085), colour * 0.75)
        straps = [_strap(x, x, 1.15, colour) for x in (-0.105, 0.105)]
        yield _rigid(join([pack, pocket, *straps]), Bone.CHEST)
    elif look.bag == "satchel":
        pouch = block((0.205, -0.06, 0.93), (0.045, 0.14, 0.1), colour)
        yield _rigid(join([pouch, _strap(0.17, -0.11, 0.98, colour)]), Bone.CHEST)
    elif look.bag == "case":
        case = block((gait.SHOULDER_SPAN, 0, 0.63), (0.045, 0.17, 0.13), colour, 0.75)
        yield _rigid(case, Bone.FOREARM.on_side(1))


def _strap(low_x: float, high_x: float, low_z: float, colour: Floats) -> Mesh:
    """A thin loop over one shoulder, which shows where it stands proud of the chest and back."""
    z, y, _, depth = _TORSO[(_TORSO[:, 0] >= low_z) & (_TORSO[:, 0] < 1.5)].T
    x = np.interp(z, (low_z, 1.45), (low_x, high_x))
    return loft(np.column_stack([z, x, y, np.full_like(z, 0.026), depth + 0.006]), colour, 8, 0.8)


def _tube(shape: Floats, x: float, colour: Floats, sides: int = 10, squareness: float = 0) -> Mesh:
    return loft(np.insert(shape, 1, x, axis=1), colour, sides, squareness)


def _bared(shape: Floats, below: float, slim: float) -> Floats:
    """A limb's shape, which is thinner where no cloth covers it."""
    thinner = shape.copy()
    thinner[:, 2:] *= np.where(shape[:, :1] < below, 0.82, 1) * slim
    return thinner


def _creased(mesh: Mesh, random: np.random.Generator) -> Mesh:
    return replace(mesh, normals=unit(mesh.normals + random.normal(0, 0.13, mesh.normals.shape)))


def _rigid(mesh: Mesh, bone: int) -> Piece:
    weights = np.zeros((gait.BONE_COUNT, mesh.points.shape[1]))
    weights[bone] = 1
    return mesh, weights


def _hinged(mesh: Mesh, lower: int, height: float, upper: int, span: float = 0.06) -> Piece:
    _, weights = _rigid(mesh, lower)
    weights[upper] = np.interp(mesh.points[2], (height - span, height + span), (0, 1))
    weights[lower] -= weights[upper]
    return mesh, weights


def _draped(mesh: Mesh) -> Piece:
    """Cloth on the trunk. Below the hips each side follows its thigh, so that hems swing."""
    _, weights = _hinged(mesh, Bone.PELVIS, gait.WAIST, Bone.CHEST, 0.15)
    hanging = np.interp(mesh.points[2], (0.78, gait.HIP), (1, 0))
    for side in (-1, 1):
        share = np.interp(side * mesh.points[0], (-0.04, 0.04), (0, 1))
        weights[Bone.THIGH.on_side(side)] = hanging * share
    weights[Bone.PELVIS] -= hanging
    return mesh, weights
