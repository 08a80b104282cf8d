"""Coloured triangle meshes, and the few shapes that everything is built from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from crowdview.core.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Mesh:
    """Points, normals and colours have shape (3, n); triangles have shape (m, 3)."""

    points: Floats
    normals: Floats
    colours: Floats
    triangles: Ints

    def painted(self, where: Flags, colour: Floats) -> Self:
        return replace(self, colours=np.where(where, colour[:, None], self.colours))

    def moved(self, offset: ArrayLike) -> Self:
        return replace(self, points=self.points + np.reshape(offset, (3, 1)))

    def turned(self, axis: int, degrees: float) -> Self:
        turn = rotation(axis, degrees)[:3, :3]
        return replace(self, points=turn @ self.points, normals=turn @ self.normals)


def from_hex(code: str) -> Floats:
    """Blue, green and red from 0 to 1, for a web colour such as `ff8800`."""
    return np.array(list(bytes.fromhex(code))[::-1]) / 255


def rotation(axis: int, degrees: ArrayLike) -> Floats:
    """Right-handed turns about x (0), y (1) or z (2), as matrices of shape (..., 4, 4)."""
    angle = np.radians(degrees)
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.tile(np.eye(4), (*np.shape(angle), 1, 1))
    matrix[..., first, first] = matrix[..., second, second] = np.cos(angle)
    matrix[..., second, first] = np.sin(angle)
    matrix[..., first, second] = -np.sin(angle)
    return matrix


def loft(rings: ArrayLike, colour: Floats, sides: int = 10, squareness: float = 0) -> Mesh:
    """A skin over level oval rings, from the bottom up: rows of z, x, y, half width, half depth."""
    z, x, y, half_width, half_depth = np.asarray(rings, float).T[..., None]
    angle = np.arange(sides) * 2 * np.pi / sides
    across, along = (np.sign(v) * np.abs(v) ** (1 - squareness) for v in _circle(angle))
    grid = np.array(np.broadcast_arrays(x + half_width * across, y + half_depth * along, z))
    around = np.roll(grid, -1, axis=2) - np.roll(grid, 1, axis=2)
    normals = unit(np.cross(around, np.gradient(grid, axis=1), axis=0).reshape(3, -1))
    index = np.arange(z.size * sides).reshape(-1, sides)
    beside = np.roll(index, -1, axis=1)
    quads = np.stack([index[:-1], beside[:-1], beside[1:], index[1:]], axis=-1).reshape(-1, 4)
    triangles = np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])
    return Mesh(grid.reshape(3, -1), normals, np.tile(colour[:, None], index.size), triangles)


def ball(centre: ArrayLike, radii: ArrayLike, colour: Floats, detail: int = 8) -> Mesh:
    """An ellipsoid."""
    width, depth, height = np.broadcast_to(radii, 3)
    girth, level = _circle(np.linspace(-1.55, 1.55, detail * 3 // 4))
    rings = np.column_stack([height * level, 0 * level, 0 * level, width * girth, depth * girth])
    return loft(rings, colour, detail).moved(centre)


def block(centre: ArrayLike, radii: ArrayLike, colour: Floats, squareness: float = 0.6) -> Mesh:
    """A box with rounded edges."""
    width, depth, height = np.asarray(radii)
    profile = [(-1, 0.01), (-1, 0.85), (-0.8, 1), (0.8, 1), (1, 0.85), (1, 0.01)]
    rings = [(height * level, 0, 0, width * girth, depth * girth) for level, girth in profile]
    return loft(rings, colour, 12, squareness).moved(centre)


def join(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0] + [mesh.points.shape[1] for mesh in meshes[:-1]])
    return Mesh(
        np.hstack([mesh.points for mesh in meshes], dtype=np.float32),
        np.hstack([mesh.normals for mesh in meshes], dtype=np.float32),
        np.hstack([mesh.colours for mesh in meshes], dtype=np.float32),
        np.vstack([mesh.triangles + start for mesh, start in zip(meshes, starts, strict=True)]),
    )


def unit(vectors: Floats) -> Floats:
    """Normalise vectors of shape (3, ...)."""
    return vectors / (np.sqrt((vectors * vectors).sum(axis=0)) + 1e-12)


def _circle(angle: Floats) -> tuple[Floats, Floats]:
    return np.cos(angle), np.sin(angle)
