"""Everything that stands still, painted once."""

from dataclasses import dataclass

import cv2
import numpy as np

from crowdview.core.arrays import Floats, Image
from crowdview.demo import camera, light
from crowdview.demo.garden import plant_garden
from crowdview.demo.ground import paint_ground


@dataclass(frozen=True, eq=False)
class Backdrop:
    sunny: Image
    shaded: Image
    """The same with no sun on the ground. People's shadows show this one."""
    cover: Floats
    """How much of each pixel is a plant or a bench."""
    cover_y: Floats
    """Where that stands: it hides the people who are farther away."""


def paint_backdrop(random: np.random.Generator) -> Backdrop:
    ground = 255 * paint_ground(random)
    props = np.zeros((camera.HEIGHT, camera.WIDTH, 4), np.float32)
    shade, cover_y = np.zeros((2, camera.HEIGHT, camera.WIDTH), np.float32)
    for mesh in sorted(plant_garden(random), key=lambda mesh: -mesh.points[1].mean()):
        window, pixels = light.shadow(mesh, blur=1.3).in_frame()
        shade[window] = np.maximum(shade[window], pixels[..., 3] / 255)
        window, pixels = light.lit(mesh).in_frame()
        props[window] = pixels + props[window] * (1 - pixels[..., 3:] / 255)
        cover_y[window][pixels[..., 3] > 0] = mesh.points[1].mean()
    cover = props[..., 3] / 255
    ground *= 1 - cover[..., None]
    sunny = props[..., :3] + ground * (1 + shade[..., None] * (light.SHADE - 1))
    shaded = props[..., :3] + ground * light.SHADE
    return Backdrop(_to_image(sunny), _to_image(shaded), cover, cover_y)


def add_caption(image: Image) -> None:
    text, font, size = "Synthetic scene", cv2.FONT_HERSHEY_SIMPLEX, 0.45
    (width, _), _ = cv2.getTextSize(text, font, size, 1)
    plate = image[8:30, 8 : 24 + width]
    plate //= 3
    cv2.putText(image, text, (16, 24), font, size, (245, 245, 245), 1, cv2.LINE_AA)


def _to_image(colours: Floats) -> Image:
    return np.clip(colours + 0.5, 0, 255).astype(np.uint8)
