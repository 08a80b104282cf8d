"""What the people in the scene look like."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from crowdview.core.arrays import Floats
from crowdview.demo.mesh import paint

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


@dataclass(frozen=True, eq=False)
class Look:
    height: float
    girth: float
    """1 is an average build."""
    feminine: bool
    top: Top
    bottom: Bottom
    hair: Hair
    bag: Bag
    colours: dict[str, Floats]


def look_of(number: int, random: np.random.Generator) -> Look:
    """The lists differ in length, so that going round them gives nobody the same look twice."""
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
    return Look(
        height=random.uniform(1.62, 1.75) if feminine else random.uniform(1.72, 1.88),
        girth=random.uniform(0.98, 1.1) if feminine else random.uniform(1.0, 1.14),
        feminine=feminine,
        top=top,
        bottom=bottom,
        hair=hair,
        bag=bag,
        colours={name: paint(codes[number % len(codes)]) for name, codes in palettes.items()},
    )
