"""Rendering meshes: lighting by an afternoon sun, shadows, and anti-aliased rasterisation."""

from dataclasses import dataclass

import cv2
import numba
import numpy as np
from numpy.typing import NDArray

from crowdview.core.arrays import Floats, Ints
from crowdview.demo import camera
from crowdview.demo.mesh import Mesh, unit

Window = tuple[slice, slice]

SHADE = np.array([0.69, 0.61, 0.56], np.float32)
"""What is left of the ground's blue, green and red where the sun does not reach."""

_SUN = unit(np.array([-0.52, -0.42, 0.74], np.float32))
_SUNLIGHT = np.array([[0.50], [0.60], [0.66]], np.float32)
_SKYLIGHT = np.array([[0.66], [0.61], [0.58]], np.float32)
_TO_CAMERA = unit(camera.POSITION)


@dataclass(frozen=True, eq=False)
class Sprite:
    """A cut-out and its place, which may lie partly or wholly outside the frame."""

    left: int
    top: int
    pixels: NDArray[np.uint8]
    """Blue, green, red and opacity, with the colours already multiplied by the opacity."""

    def in_frame(self) -> tuple[Window, NDArray[np.uint8]]:
        """The part of the frame that it covers, and its pixels there."""
        height, width = self.pixels.shape[:2]
        top, bottom = (min(max(row, 0), camera.HEIGHT) for row in (self.top, self.top + height))
        left, right = (
            min(max(column, 0), camera.WIDTH) for column in (self.left, self.left + width)
        )
        pixels = self.pixels[max(top - self.top, 0) :, max(left - self.left, 0) :]
        return np.s_[top:bottom, left:right], pixels[: bottom - top, : right - left]


def rasterise(
    seen: Floats, colours: Floats, triangles: Ints, samples: int = 3, blur: float = 0
) -> Sprite:
    """Draw projected points, with `samples` squared samples a pixel. Back faces are left out."""
    margin = 1 + 3 * blur
    corner = np.floor(seen[:2].min(axis=1) - margin)
    width, height = np.ceil(seen[:2].max(axis=1) + margin - corner).astype(int)
    points = seen.astype(np.float32)
    points[:2] = (points[:2] - corner[:, None]) * samples - 0.5
    canvas = np.zeros((height * samples, width * samples, 4), np.uint8)
    _fill(canvas, points, np.ascontiguousarray(colours, np.float32), triangles)
    pixels = cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA)
    if blur:
        pixels = cv2.GaussianBlur(pixels, (0, 0), blur)
    return Sprite(int(corner[0]), int(corner[1]), np.asarray(pixels, np.uint8))


@numba.njit(nogil=True, cache=True, fastmath=True)
def _fill(canvas: NDArray[np.uint8], points: Floats, colours: Floats, triangles: Ints) -> None:
    nearest = np.full(canvas.shape[:2], np.float32(1e9))
    x, y, depth = points[0], points[1], points[2]
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        bx, by, cx, cy = x[b] - x[a], y[b] - y[a], x[c] - x[a], y[c] - y[a]
        area = bx * cy - by * cx
        if area >= 0:
            continue
        scale = np.float32(1) / area
        left, right = int(min(x[a], x[b], x[c])) + 1, int(max(x[a], x[b], x[c])) + 1
        for row in range(int(min(y[a], y[b], y[c])) + 1, int(max(y[a], y[b], y[c])) + 1):
            down = np.float32(row) - y[a]
            for column in range(left, right):
                across = np.float32(column) - x[a]
                of_b, of_c = (across * cy - down * cx) * scale, (down * bx - across * by) * scale
                of_a = np.float32(1) - of_b - of_c
                if min(of_a, of_b, of_c) < -1e-4:
                    continue
                here = of_a * depth[a] + of_b * depth[b] + of_c * depth[c]
                if here < nearest[row, column]:
                    nearest[row, column] = here
                    canvas[row, column, 3] = 255
                    for k in range(3):
                        value = of_a * colours[k, a] + of_b * colours[k, b] + of_c * colours[k, c]
                        canvas[row, column, k] = min(int(value * np.float32(255)), 255)


def render_lit(mesh: Mesh) -> Sprite:
    """Render a mesh in sunlight and skylight."""
    normals = mesh.normals
    sun = np.maximum(_SUN @ normals, 0)
    sky = 0.62 + 0.16 * normals[2] + 0.36 * np.maximum(_TO_CAMERA @ normals, 0)
    sheen = 0.05 * sun * sun
    colours = mesh.colours * (_SUNLIGHT * sun + _SKYLIGHT * sky) + sheen
    return rasterise(camera.project(mesh.points), colours, mesh.triangles)


def render_shadow(mesh: Mesh, blur: float) -> Sprite:
    """Render a mesh's shadow on the ground. Its opacity is the share of the sun that is blocked."""
    on_ground: Floats = mesh.points - (_SUN / _SUN[2])[:, None] * mesh.points[2]
    return rasterise(camera.project(on_ground), mesh.colours, mesh.triangles, 1, blur)
