"""The frames of the scene, each with the truth that follows from drawing it."""

from dataclasses import dataclass

import cv2
import numpy as np

from crowdview.core.arrays import Boxes, Floats, Image
from crowdview.core.boxes import from_corners, share_inside
from crowdview.core.table import BoxTable
from crowdview.demo import camera
from crowdview.demo.crowd import Walker, gather_crowd
from crowdview.demo.rendering import Window, render_lit, render_shadow
from crowdview.demo.scenery import add_caption, paint_scenery

_SEED = 7
_FRAME = np.array([0, 0, camera.WIDTH, camera.HEIGHT], float)
_SCORED_SHARE_INSIDE = 0.4
"""People with less of their box in the frame are ignored: neither hits nor misses."""


@dataclass(frozen=True, eq=False)
class _Figure:
    track: int
    box: Boxes
    area: float
    """Of the whole silhouette, in pixels."""
    window: Window
    pixels: Floats
    """What the frame's border and the scenery leave of it; opacity runs from 0 to 255."""


class DemoScene:
    def __init__(self) -> None:
        self.scenery = paint_scenery(np.random.default_rng(_SEED))
        self.walkers = gather_crowd(np.random.default_rng(_SEED))

    def render(self, frame: int) -> tuple[Image, BoxTable]:
        """Render a frame, counted from 1. Returns its image and its truth."""
        shade = np.zeros((camera.HEIGHT, camera.WIDTH), np.float32)
        tracks = sorted(enumerate(self.walkers, 1), key=lambda t: -t[1].positions[frame - 1, 1])
        drawn = [self._draw(track, walker, frame, shade) for track, walker in tracks]
        far_to_near = [figure for figure in drawn if figure]
        blend = cv2.blendLinear(self.scenery.shaded, self.scenery.sunny, shade, 1 - shade)
        image = np.asarray(blend, np.uint8)
        for figure in far_to_near:
            behind = image[figure.window] * (1 - figure.pixels[..., 3:] / 255)
            image[figure.window] = np.minimum(figure.pixels[..., :3] + behind + 0.5, 255)
        add_caption(image)
        return image, _truth(frame, far_to_near[::-1])

    def _draw(self, track: int, walker: Walker, frame: int, shade: Floats) -> _Figure | None:
        """Add a walker's shadow to `shade`, and return the figure if any of it is in the frame."""
        mesh = walker.body.posed(walker.bones[frame - 1])
        window, pixels = render_shadow(mesh, blur=0.85).in_frame()
        shade[window] = np.maximum(shade[window], pixels[..., 3] / np.float32(255))
        seen = camera.project(mesh.points)[:2]
        box = from_corners(np.concatenate([seen.min(axis=1), seen.max(axis=1)], dtype=float))
        if not share_inside(box, _FRAME):
            return None
        sprite = render_lit(mesh)
        window, pixels = sprite.in_frame()
        in_front = self.scenery.cover_y[window] < walker.positions[frame - 1, 1]
        clear = 1 - self.scenery.cover[window] * in_front
        area = float(sprite.pixels[..., 3].sum()) / 255
        return _Figure(track, box, area, window, pixels * clear[..., None])


def _truth(frame: int, near_to_far: list[_Figure]) -> BoxTable:
    uncovered = np.ones((camera.HEIGHT, camera.WIDTH), np.float32)
    visibility = []
    for figure in near_to_far:
        opacity = figure.pixels[..., 3] / 255
        visibility.append((opacity * uncovered[figure.window]).sum() / figure.area)
        uncovered[figure.window] *= 1 - opacity
    boxes = np.array([figure.box for figure in near_to_far])
    table = BoxTable.build(
        frame,
        boxes.round(2),
        track=[figure.track for figure in near_to_far],
        visibility=np.round(np.array(visibility, float), 3),
        ignore=share_inside(boxes, _FRAME) < _SCORED_SHARE_INSIDE,
    )
    return table.take(np.argsort(table.track))
