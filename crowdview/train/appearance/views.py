"""Training crops: several views of each person, among others, as one camera would see them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from crowdview.core.arrays import Floats, Image
from crowdview.tracking.appearance import CROP_HEIGHT, CROP_WIDTH
from crowdview.train.appearance.figures import HEIGHT, Figure, Pose, redressed
from crowdview.train.network.photos import Photo

VIEWS = 3
_SIZE = CROP_WIDTH, CROP_HEIGHT
_PLACES = np.dstack(np.meshgrid(np.arange(CROP_WIDTH), np.arange(CROP_HEIGHT))).astype(np.float32)
_PLACES -= np.float32(0.5) * np.array(_SIZE, np.float32)
_RENDERED_SHARE = 0.35
_MOST_BACKGROUNDS = 600
_LEVELS = np.linspace(0, 1, 256)[:, None]


@dataclass(frozen=True)
class Views:
    crops: NDArray[np.uint8]
    """Shape (n, height, width, 3)."""
    labels: NDArray[np.uint8]
    """Shape (n, height, width): 1, 2 and 3 for the person's head, top and legs, and else 0."""


class ViewMaker:
    def __init__(self, cut: list[Figure], rendered: list[Figure], empty: list[Photo]) -> None:
        self._cut, self._rendered = cut, rendered
        spread = empty[:: 1 + len(empty) // _MOST_BACKGROUNDS]
        self._backgrounds = [photo.read(halved=True) for photo in spread]

    def make(self, count: int, rng: Generator) -> Views:
        """`VIEWS` views each of `count` people. Those around them are drawn from the same few."""
        dark_share = rng.uniform(0.55, 1)  # A crowd in winter coats is the hardest to tell apart.
        people = [self._person(rng, dark_share) for _ in range(count)]
        identities = np.arange(count).repeat(VIEWS).tolist()
        crops, labels = zip(*(self._view(people, own, rng) for own in identities), strict=True)
        strip = _through_camera(np.vstack(crops), rng)
        return Views(strip.reshape(-1, CROP_HEIGHT, CROP_WIDTH, 3), np.stack(labels))

    def _person(self, rng: Generator, dark_share: float) -> Figure:
        if rng.random() < _RENDERED_SHARE or not self._cut:
            return self._rendered[rng.integers(len(self._rendered))]
        figure = self._cut[rng.integers(len(self._cut))]
        return redressed(figure, rng, dark_share) if rng.random() < dark_share else figure

    def _view(self, people: list[Figure], own: int, rng: Generator) -> tuple[Image, Image]:
        def other() -> Figure:
            return people[(own + rng.integers(1, len(people))) % len(people)]

        picture = self._background(rng)
        for _ in range(rng.choice(4, p=(0.35, 0.3, 0.2, 0.15))):
            behind = rng.choice([-1, 1]) * rng.uniform(0.08, 0.35), rng.uniform(-0.35, 0.02)
            _paste(picture, other(), behind, rng.uniform(0.8, 1.05), rng)
        error = rng.normal(0, 0.03), rng.normal(0, 0.025)
        labels = _paste(picture, people[own], error, rng.uniform(0.8, 1.05), rng)
        for _ in range(rng.choice(3, p=(0.5, 0.35, 0.15))):
            ahead = rng.choice([-1, 1]) * rng.uniform(0.1, 0.35), rng.uniform(0.02, 0.3)
            if rng.random() < 0.3:
                ahead = rng.uniform(-0.2, 0.2), rng.uniform(0.25, 0.7)
            labels[_paste(picture, other(), ahead, rng.uniform(0.95, 1.2), rng) > 0] = 0
        if rng.random() < 0.15:  # A wall, a post, or the edge of the frame.
            top, left = rng.integers((35, 0), (85, CROP_WIDTH))
            hidden = np.s_[top:] if rng.random() < 0.6 else np.s_[:, left : left + 12]
            picture[hidden], labels[hidden] = self._background(rng)[hidden] * rng.integers(2), 0
        return _worn(picture, rng), labels

    def _background(self, rng: Generator) -> Image:
        photo = self._backgrounds[rng.integers(len(self._backgrounds))]
        height = max(2, int(min(photo.shape[:2]) * rng.uniform(0.15, 0.85) ** 2))
        top, left = rng.integers(np.subtract(photo.shape[:2], (height, height // 2)) + 1)
        patch = photo[top : top + height, left : left + height // 2]
        return np.asarray(cv2.resize(patch, _SIZE), np.uint8)


def _paste(
    picture: Image, figure: Figure, offset: tuple[float, float], size: float, rng: Generator
) -> Image:
    """Paste a pose, bent a little and in uneven light. Lengths are in heights of the crop.

    Returns the region that it gives each pixel, from 1, or 0.
    """
    pose: Pose = figure[rng.integers(len(figure))]
    scale = HEIGHT / CROP_HEIGHT / size
    across = rng.choice([-1, 1]) * scale * np.exp(rng.normal(0, 0.13))
    linear = np.array([[across, rng.normal(0, 0.05)], [rng.normal(0, 0.08), scale]])
    shift = (pose.pixels.shape[1] / 2, HEIGHT / 2) - linear @ offset * CROP_HEIGHT
    # Legs swing more than the trunk does.
    bend = rng.normal(0, 1, (5, 3, 2)) * np.array([1, 1.3, 1.8, 3, 4.5])[:, None, None] * (1, 0.6)
    source = cv2.transform(_PLACES, np.column_stack([linear, shift]))
    source = source + cv2.resize(bend.astype(np.float32), _SIZE)
    layer = cv2.remap(pose.pixels, source[..., 0], source[..., 1], cv2.INTER_LINEAR)
    light = np.exp(rng.normal(0, 0.17) + rng.normal(0, 0.12, (3, 2, 1)) + rng.normal(0, 0.025, 3))
    opacity = layer[..., 3:] * np.float32(1 / 255)
    lit = np.minimum(layer[..., :3] * cv2.resize(light.astype(np.float32), _SIZE), 255)
    picture[:] = picture + opacity * (lit - picture)
    region = np.digitize(source[..., 1], (pose.neck, pose.waist)) + 1
    return np.asarray(region * (layer[..., 3] > 127), np.uint8)


def _worn(picture: Image, rng: Generator) -> Image:
    """The crop as it would be of a person of 30 pixels or more, in compressed footage."""
    scale = min(rng.uniform(0.4, 1.3), 1)
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.6:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 95))]
        small = np.asarray(cv2.imdecode(cv2.imencode(".jpg", small, quality)[1], cv2.IMREAD_COLOR))
    return np.asarray(cv2.resize(small, _SIZE), np.uint8)


def _through_camera(pixels: Image, rng: Generator) -> Image:
    """One camera's colour cast and contrast."""
    saturation = 0.0 if rng.random() < 0.05 else rng.uniform(0.5, 1.2)
    dull = cv2.transform(pixels, saturation * np.eye(3) + (1 - saturation) / 3)
    gain = np.exp(rng.normal(-0.05, 0.15) + rng.normal(0, 0.1) * np.array([1, 0, -1]))
    haze = rng.uniform(0, 0.15) * (rng.random() < 0.5)
    table = 255 * (haze + (gain - haze) * _LEVELS ** np.exp(rng.normal(0, 0.2)))
    return np.asarray(cv2.LUT(dull, table.clip(0, 255).astype(np.uint8)[None]), np.uint8)


def label_shares(labels: NDArray[np.uint8], cell: int) -> Floats:
    """Shape (n, 4, rows, columns): the share of each square of `cell` pixels with each label."""
    cells = labels.reshape(len(labels), CROP_HEIGHT // cell, cell, CROP_WIDTH // cell, cell)
    counts = [(cells == label).sum(axis=(2, 4)) for label in range(4)]
    return np.stack(counts, axis=1).astype(np.float32) / cell**2
