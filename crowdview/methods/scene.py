"""What a fixed camera has shown over a stretch of time, and whether it still holds for a frame."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from crowdview.core.arrays import Floats, Image
from crowdview.methods.size_prior import SizePrior

_THUMBNAIL_ROWS = 300
_CHANGE_PER_NOISE, _CHANGE_LIMITS = 6, (8, 20)
"""The difference in grey levels at which a pixel is half foreground. It is less in dark, quiet
footage, where people differ little from what is behind them."""
_LEAST_LIKENESS = 0.6


def thumbnail(image: Image) -> Image:
    """Small enough for work that touches every pixel of every frame."""
    shrink = max(1, min(math.ceil(min(image.shape[:2]) / _THUMBNAIL_ROWS), *image.shape[:2]))
    rows, columns = (size // shrink for size in image.shape[:2])
    whole = image[: rows * shrink, : columns * shrink]
    return np.asarray(cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)


@dataclass(frozen=True, eq=False)
class SceneContext:
    """What is known about one frame besides its hypotheses."""

    prior: SizePrior | None = None
    foreground: Floats | None = None
    """Of the thumbnail: from 0 where it looks like the background, to 1."""
    scene: "SceneModel | None" = None
    """The scene that the foreground is measured against."""
    note: str = "Nothing is known of the scene."
    """Says where the prior is from, or why there is none."""


@dataclass(frozen=True, eq=False)
class SceneModel:
    background: Image | None = None
    prior: SizePrior | None = None
    smallest_seen: float = 0.0
    """The longer side of the smallest clear person, in pixels. 0 if nobody was clear."""
    stride: int = 1
    """People move so little between frames that one in this many is enough to track them by."""

    @cached_property
    def _small(self) -> Image | None:
        return None if self.background is None else thumbnail(self.background)

    def context(self, image: Image, small: Image) -> SceneContext:
        """For a frame and its thumbnail."""
        if self.background is None or self._small is None:
            return SceneContext(note="The footage shows no steady view to learn from.")
        if image.shape != self.background.shape or not same_view(small, self._small):
            return SceneContext(note="The camera has moved or the view has changed.")
        note = (
            "It is learned from nearby frames."
            if self.prior
            else "Nearby frames show no one ground plane."
        )
        return SceneContext(self.prior, _foreground(small, self._small), self, note)


def background_of(images: list[Image]) -> Image | None:
    """The median of each pixel. None for fewer than three images, or for mixed sizes."""
    if len(images) < 3 or len({image.shape for image in images}) > 1:
        return None
    # Sorting whole images by compare and swap is many times quicker than sorting each pixel.
    stack = list(images)
    for _ in range(len(images) // 2 + 1):
        largest = stack.pop()
        for index, image in enumerate(stack):
            stack[index], largest = np.minimum(image, largest), np.maximum(image, largest)
    return largest


def same_view(first: Image, second: Image) -> bool:
    """Whether most edges of `second` are in the same place in `first`, whatever the lighting."""
    if first.shape != second.shape:
        return False
    now, before = _edges(first), _edges(second)
    marked = abs(before) > _quantile(abs(before[::3, ::3]), 0.85)
    return not marked.any() or bool(np.mean(now[marked] / before[marked] > 0.4) > _LEAST_LIKENESS)


def _quantile(values: Floats, share: float) -> float:
    """Without interpolation, which is several times quicker than NumPy's on every frame."""
    place = int(share * (values.size - 1))
    return float(np.partition(values, place, axis=None)[place])


def _edges(small: Image) -> Floats:
    grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)[::2, ::2].astype(np.float32)
    return np.asarray(grey - cv2.blur(grey, (5, 5)), np.float32)


def _foreground(small: Image, background: Image) -> Floats:
    # Automatic exposure changes the whole picture, which must not look like people.
    sample = np.s_[::4, ::4, 1]
    gain = _quantile((small[sample] + np.float32(1)) / (background[sample] + np.float32(1)), 0.5)
    blue, green, red = cv2.split(cv2.absdiff(small, cv2.convertScaleAbs(background, alpha=gain)))
    change = np.maximum(np.maximum(blue, green), red).astype(np.float32)
    level = np.clip(_CHANGE_PER_NOISE * _quantile(change[::4, ::4], 0.5), *_CHANGE_LIMITS)
    return np.clip(change / np.float32(level) - np.float32(0.5), 0, 1)
