"""Training pictures: tiles of photos, with crowds and obstacles pasted over them.

Public photos box only what is visible. Cutting and covering people who are in full view gives
pictures where the whole box, the visible box and each part's visibility are all known.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from crowdview.core.arrays import Floats, Image
from crowdview.core.boxes import area, from_corners
from crowdview.detectors.network import MOST_SIZE
from crowdview.train.network.cutouts import Cutout
from crowdview.train.network.degrade import as_thermal, degrade, recolour
from crowdview.train.network.people import People, transform_boxes
from crowdview.train.network.photos import Photo, PhotoSet

SIDE = 256
_SMALLEST = 12
"""People whose longer side has fewer pixels are ignored."""
_LEAST_IN_VIEW = 0.14
_CROWDS, _THERMAL_CROWDS, _COVERED = 0.27, 0.12, 0.3
"""Shares: of mosaics that are pasted crowds, of those that look thermal, and of the other
mosaics that have something pasted over them."""


@dataclass(frozen=True)
class Mosaic:
    pixels: Image
    people: People
    ignored: Floats
    """Corners of regions where a detection is neither right nor wrong."""


class MosaicMaker:
    """Draws random mosaics from a set of photos."""

    def __init__(self, data: PhotoSet) -> None:
        self.photos = data.photos
        self._cutouts = data.cutouts
        self._empty = [photo for photo in data.photos if not len(photo.people) + len(photo.ignored)]
        self._is_one_camera = all(photo.scales for photo in data.photos)
        self._photo_odds = np.cumsum([photo.weight for photo in data.photos])
        self._cutout_odds = np.cumsum([cutout.weight for cutout in data.cutouts])

    def make(self, rng: Generator, shadows: bool = True) -> Mosaic:
        """With `shadows`, some mosaics are unevenly lit."""
        canvas = _Canvas()
        can_paste = bool(self._cutouts and self._empty)
        if can_paste and rng.random() < _CROWDS:
            canvas.add_tile(self._empty[rng.integers(len(self._empty))], (0, 0, SIDE, SIDE), rng)
            self._paste_crowd(canvas, rng)
        else:
            for tile in _tiles(rng):
                canvas.add_tile(self.photos[_draw(self._photo_odds, rng)], tile, rng)
            if can_paste and rng.random() < _COVERED:
                self._cover_people(canvas, rng)
        mosaic = canvas.finish()
        if self._is_one_camera and rng.random() < 0.6:
            return mosaic
        return replace(mosaic, pixels=degrade(mosaic.pixels, rng, shadows))

    def _paste_crowd(self, canvas: "_Canvas", rng: Generator) -> None:
        """Groups of people on one ground plane, pasted from the farthest to the nearest."""
        height = _log_uniform(rng, 30, 220)
        eye_level = rng.random() < height / 200
        count = int(np.clip(rng.uniform(0.4, 1.3) * 1400 / height, 2, 18))
        feet = np.empty((count, 2))
        for index in range(count):
            if index and rng.random() < min(0.7, height / 90):
                depth = 0.07 if eye_level else 0.3
                step = rng.choice([-1, 1]) * rng.uniform(0.1, 0.55), rng.normal(0, depth)
                feet[index] = feet[rng.integers(index)] + height * np.array(step)
            elif eye_level:
                feet[index] = rng.uniform(0, SIDE), SIDE / 2 + height * rng.uniform(0.15, 0.75)
            else:
                feet[index] = rng.uniform(0, SIDE), rng.uniform(0.5 * height, SIDE + 0.4 * height)
        feet = feet[np.argsort(feet[:, 1])]
        growth = 1.3 / height if eye_level else rng.uniform(0, 0.7) / SIDE
        heights = height * np.clip(1 + growth * (feet[:, 1] - feet[:, 1].mean()), 0.4, 1.8)

        thermal = rng.random() < _THERMAL_CROWDS
        if thermal:
            canvas.pixels = as_thermal(canvas.pixels, rng.uniform(40, 110), rng.uniform(0.3, 0.8))
        widen = 1.0 if eye_level else _log_uniform(rng, 0.95, 1.35)
        tilt = rng.choice([0.03, 0.5, 3], p=[0.76, 0.1, 0.14]) if not eye_level else 0.03
        if tilt > 1:  # Seen from straight above, or lying down: few, and clear of each other.
            feet, heights = rng.uniform(0, SIDE, (min(count, 5), 2)), heights[:5]
        for foot, tall in zip(feet, heights * rng.normal(1, 0.05, len(feet)), strict=True):
            self._paste_person(canvas, foot, tall, rng, widen, tilt, thermal)
            if rng.random() < 0.8 / count and not thermal:
                self._paste_obstacle(canvas, foot, tall, rng)

    def _cover_people(self, canvas: "_Canvas", rng: Generator) -> None:
        """Put someone or something in front of a few of the photos' own people."""
        people = People.concatenate(canvas.people)
        boxes = from_corners(people.full[people.known[:, 3]])
        for x, y, width, height in rng.permutation(boxes[boxes[:, 3] > 30])[:3]:
            foot = np.array([x + width / 2, y + height])
            if rng.random() < 0.4:
                self._paste_obstacle(canvas, foot, height, rng)
            else:
                step = rng.choice([-1, 1]) * rng.uniform(0.1, 0.35), rng.uniform(0, 0.45)
                tall = min(height * rng.uniform(0.95, 1.25), 300)
                self._paste_person(canvas, foot + height * np.array(step), tall, rng)

    def _paste_person(
        self,
        canvas: "_Canvas",
        foot: Floats,
        height: float,
        rng: Generator,
        widen: float = 1.0,
        tilt: float = 0.03,
        thermal: bool = False,
    ) -> None:
        cutout: Cutout = self._cutouts[_draw(self._cutout_odds, rng)]
        rows, columns = cutout.pixels.shape[:2]
        scale = height / max(rows, 1.3 * columns)
        linear = _linear(scale, widen * _log_uniform(rng, 0.9, 1.12), rng.normal(0, tilt), rng)
        matrix = np.column_stack([linear, foot - linear @ (columns / 2, rows)])
        layer = cutout.pixels
        if scale < 0.6:  # Warping alone would alias.
            layer = np.asarray(cv2.blur(layer, (round(1 / scale),) * 2), np.uint8)
        colours = np.ascontiguousarray(layer[..., :3])
        if thermal:
            colours = as_thermal(colours, rng.uniform(150, 230), rng.uniform(-0.5, 0.5))
        else:
            colours = recolour(colours, rng)
        canvas.paste(np.dstack([colours, layer[..., 3]]), matrix, cutout.person)

    def _paste_obstacle(
        self, canvas: "_Canvas", foot: Floats, height: float, rng: Generator
    ) -> None:
        """A pole, a low wall or a blob, so that a pasted edge alone does not mean a person."""
        texture = self._empty[rng.integers(len(self._empty))].read(halved=True)
        kind = rng.integers(3)
        shares = [(0.12, 1.6), (1.3, 0.55), (0.5, 0.7)][kind] * rng.uniform(0.5, 1.3, 2)
        width, tall = np.clip(height * shares, 2, SIDE).astype(int).tolist()
        mask = np.full((tall, width), 0 if kind == 2 else 255, np.uint8)
        if kind == 2:
            outline = (rng.random((9, 2)) * (width, tall)).astype(np.int32)
            cv2.fillConvexPoly(mask, cv2.convexHull(outline), (255,))
        top, left = rng.integers(0, np.maximum(1, np.subtract(texture.shape[:2], (tall, width))))
        patch = cv2.resize(texture[top : top + tall, left : left + width], (width, tall))
        corner = foot + height * rng.uniform((-0.25, 0), (0.25, 0.1)) - (width / 2, tall)
        canvas.paste(np.dstack([patch, mask]), np.column_stack([np.eye(2), corner]))


class _Canvas:
    """A mosaic in the making. It remembers which layer shows at each pixel."""

    def __init__(self) -> None:
        self.pixels: Image = np.empty((SIDE, SIDE, 3), np.uint8)
        self.people = [People.from_boxes(np.empty((0, 4)))]
        self._ignored = [np.empty((0, 4))]
        self._top_layer = np.zeros((SIDE, SIDE), np.uint8)
        self._pasted = 0
        self._layers: list[int] = []
        self._areas: list[float] = []
        """For each person: their layer, and their pixels before anything cut or covered them."""

    def add_tile(self, photo: Photo, tile: tuple[int, int, int, int], rng: Generator) -> None:
        """Fill the rectangle x, y, width, height with a random view of the photo."""
        x, y, width, height = tile
        scale, anchor = _scale_and_anchor(photo, max(width, height), rng)
        shrink = 2 if scale < 0.6 else 1
        pixels = photo.read(halved=shrink == 2)
        size = shrink * np.array(pixels.shape[1::-1])
        if anchor is None:
            anchor = rng.random(2) * size
            scale = scale if photo.scales else max(scale, (tile[2:] / size).max())

        turned = len(photo.people) > 0 and rng.random() < 0.12
        angle = rng.uniform(-np.pi, np.pi) if turned else rng.normal(0, 0.1) * (rng.random() < 0.3)
        widen = _log_uniform(rng, 1.2, 1.9) if rng.random() < 0.1 else _log_uniform(rng, 0.82, 1.22)
        if photo.scales:  # One camera does not turn or squash people.
            angle, widen = 0.0, _log_uniform(rng, 0.9, 1.1)
        linear = _linear(scale, widen, angle, rng)
        shift = rng.uniform(0.1, 0.9, 2) * (width, height) - linear @ anchor
        # Slide the photo to leave as little of the tile blank as it can.
        extent = transform_boxes(np.array([[0, 0, *size]]), np.column_stack([linear, shift]))[0]
        limits = np.sort([-extent[:2], (width, height) - extent[2:]], axis=0)
        shift += np.clip(0, limits[0], limits[1])
        blank = (int(rng.integers(20, 160)),) * 3
        self.pixels[y : y + height, x : x + width] = _warp(
            pixels, np.column_stack([shrink * linear, shift]), (width, height), blank
        )

        matrix = np.column_stack([linear, shift + np.array([x, y])])
        people = photo.people.transformed(matrix)
        bounds = np.tile([x, y], 2), np.tile([x + width, y + height], 2)
        if photo.clipped:
            people = replace(people, full=np.clip(people.full, *bounds))
        self._add(people, 0, area(from_corners(people.visible)), bounds)
        regions = photo.ignored @ np.kron(np.eye(2), linear.T) + np.tile(matrix[:, 2], 2)
        around = np.sort(regions.reshape(-1, 2, 2), axis=1).reshape(-1, 4)
        inner = transform_boxes(photo.ignored, matrix)
        both = np.hstack([np.minimum(around, inner)[:, :2], np.maximum(around, inner)[:, 2:]])
        self._ignored.append(np.clip(both, *bounds))

    def paste(self, layer: NDArray[np.uint8], matrix: Floats, person: People | None = None) -> None:
        """Put a picture with opacity over all that is there."""
        rows, columns = layer.shape[:2]
        corners = (
            np.array([[0, 0, 1], [columns, 0, 1], [0, rows, 1], [columns, rows, 1]]) @ matrix.T
        )
        left, top = np.clip(np.floor(corners.min(axis=0)), 0, SIDE).astype(int).tolist()
        right, bottom = np.clip(np.ceil(corners.max(axis=0)), 0, SIDE).astype(int).tolist()
        if right <= left or bottom <= top:
            return
        local = matrix - [[0, 0, left], [0, 0, top]]
        warped = _warp(layer, local, (right - left, bottom - top), (0, 0, 0, 0))
        opacity = cv2.GaussianBlur(warped[..., 3].astype(np.float32) / 255, (3, 3), 0.6)
        window = np.s_[top:bottom, left:right]
        colours = np.ascontiguousarray(warped[..., :3])
        self.pixels[window] = cv2.blendLinear(colours, self.pixels[window], opacity, 1 - opacity)
        self._pasted += 1
        self._top_layer[window][opacity > 0.5] = self._pasted
        if person is not None:
            whole = layer[..., 3].sum() / 255 * abs(np.linalg.det(matrix[:, :2]))
            bounds = np.zeros(4), np.full(4, SIDE)
            self._add(person.transformed(matrix), self._pasted, np.array([whole]), bounds)

    def _add(
        self, people: People, layer: int, areas: Floats, bounds: tuple[Floats, Floats]
    ) -> None:
        outside = ((people.parts < bounds[0][:2]) | (people.parts >= bounds[1][:2])).any(axis=-1)
        visibility = np.where(outside, 0, people.visibility)
        people = replace(people, visible=np.clip(people.visible, *bounds), visibility=visibility)
        inside = area(from_corners(people.visible)) > 0
        self.people.append(people.take(inside))
        self._layers += [layer] * int(inside.sum())
        self._areas += areas[inside].tolist()

    def finish(self) -> Mosaic:
        """Work out what is left in view of each person."""
        people = People.concatenate(self.people)
        visible, in_view = people.visible.copy(), np.zeros(len(people))
        for row, layer in enumerate(self._layers):
            left, top, right, bottom = np.round(visible[row]).astype(int)
            shown = self._top_layer[top:bottom, left:right] == layer
            in_view[row] = shown.sum() / self._areas[row]
            if shown.any() and not shown.all():
                x, y, width, height = cv2.boundingRect(shown.astype(np.uint8))
                visible[row] = left + x, top + y, left + x + width, top + y + height
        x, y = np.clip(np.nan_to_num(people.parts), 0, SIDE - 1).astype(int).transpose(2, 0, 1)
        covered = self._top_layer[y, x] > np.array(self._layers, int)[:, None]
        covered &= ~np.isnan(people.parts[..., 0])
        people = replace(
            people, visible=visible, visibility=np.where(covered, 0, people.visibility)
        )
        size = from_corners(visible)[:, 2:]
        large = (from_corners(people.full)[:, 2:].max(axis=1) >= _SMALLEST) & (size.min(axis=1) > 2)
        kept = large & (in_view >= _LEAST_IN_VIEW)
        ignored = np.vstack([*self._ignored, visible[~kept & (in_view > 0.03)]])
        return Mosaic(self.pixels, people.take(kept), ignored)


def _scale_and_anchor(photo: Photo, tile_side: int, rng: Generator) -> tuple[float, Floats | None]:
    """How to resize a photo, and the point of it that the tile must show, if any."""
    if not len(photo.people) or (photo.scales and rng.random() < 0.3):
        if photo.scales:
            return photo.scales[0] * _log_uniform(rng, 0.7, 1.4), None
        return _log_uniform(rng, 0.5, 1.5), None
    box = from_corners(photo.people.visible[rng.integers(len(photo.people))])
    size, centre = max(*box[2:], 1), box[:2] + box[2:] / 2
    if photo.scales:
        scale = next((s for s in photo.scales if s * size < MOST_SIZE), photo.scales[-1])
        return scale * _log_uniform(rng, 0.6, 1.3), centre
    wanted = _log_uniform(rng, 0.2, 1.5) * tile_side
    wanted = _log_uniform(rng, 20, 50) if rng.random() < 0.15 else wanted
    return max(min(wanted / size, 2.0), tile_side / 560), centre


def _tiles(rng: Generator) -> list[tuple[int, int, int, int]]:
    """One, two or four rectangles that fill the mosaic."""
    x, y = rng.integers(SIDE // 3, 2 * SIDE // 3, 2).tolist()
    kind = rng.random()
    columns = [(0, SIDE)] if kind < 0.36 else [(0, x), (x, SIDE - x)]
    rows = [(0, SIDE)] if kind < 0.7 else [(0, y), (y, SIDE - y)]
    return [(left, top, width, height) for left, width in columns for top, height in rows]


def _linear(scale: float, widen: float, angle: float, rng: Generator) -> Floats:
    """A 2x2 matrix that mirrors half the time, stretches, then turns by `angle` radians."""
    cos, sin = np.cos(angle), np.sin(angle)
    stretch = scale * np.array([rng.choice([-1, 1]) * np.sqrt(widen), 1 / np.sqrt(widen)])
    return np.array([[cos, -sin], [sin, cos]]) * stretch


def _warp(
    pixels: NDArray[np.uint8], matrix: Floats, size: tuple[int, int], blank: tuple[int, ...]
) -> NDArray[np.uint8]:
    # OpenCV counts from the centre of the first pixel, and boxes from its corner.
    centred = np.column_stack([matrix[:, :2], matrix[:, 2] + matrix[:, :2].sum(axis=1) / 2 - 0.5])
    return np.asarray(cv2.warpAffine(pixels, centred, size, borderValue=blank), np.uint8)


def _draw(cumulative_weights: Floats, rng: Generator) -> int:
    return int(np.searchsorted(cumulative_weights, rng.random() * cumulative_weights[-1]))


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
