"""A warm afternoon sun under a blue sky."""

import numpy as np

from crowdview.core.arrays import Floats
from crowdview.demo import camera
from crowdview.demo.mesh import Mesh, unit
from crowdview.demo.raster import Sprite, rasterise

SHADE = np.array([0.69, 0.61, 0.56], np.float32)
"""What is left of the ground's blue, green and red where the sun does not reach."""

_SUN = unit(np.array([-0.52, -0.42, 0.74], np.float32))
_SUNLIGHT = np.array([[0.50], [0.60], [0.66]], np.float32)
_SKYLIGHT = np.array([[0.66], [0.61], [0.58]], np.float32)
_TO_CAMERA = unit(camera.POSITION)


def lit(mesh: Mesh) -> Sprite:
    normals = mesh.normals
    sun = np.maximum(_SUN @ normals, 0)
    sky = 0.62 + 0.16 * normals[2] + 0.36 * np.maximum(_TO_CAMERA @ normals, 0)
    sheen = 0.05 * sun * sun
    colours = mesh.colours * (_SUNLIGHT * sun + _SKYLIGHT * sky) + sheen
    return rasterise(camera.project(mesh.points), colours, mesh.triangles)


def shadow(mesh: Mesh, blur: float) -> Sprite:
    """Its opacity is the share of the sun that the mesh keeps from the ground."""
    on_ground: Floats = mesh.points - (_SUN / _SUN[2])[:, None] * mesh.points[2]
    return rasterise(camera.project(on_ground), mesh.colours, mesh.triangles, 1, blur)
