"""Read what training learns from into memory, at no more than the size that it needs."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from crowdview.core.arrays import Boxes, Image, Ints
from crowdview.core.boxes import share_inside
from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import Labels
from crowdview.footage import Footage

_MOST_EMPTY, _MOST_LABELLED, _MOST_PEOPLE = 1500, 600, 6000
"""Inputs of one kind share these, and a longer one is sampled evenly."""
_KEPT_HEIGHT = 128
_KEPT_PIXELS = 500_000
_LEAST_HEIGHT = 24
_LEAST_VISIBLE = 0.6
_PATCH = np.array([1.0, 1.66])
"""The width and height kept around a person, in heights of that person."""


@dataclass(frozen=True, eq=False)
class TrainingImage:
    image: Image
    people: Boxes = field(default_factory=lambda: np.empty((0, 4)))
    avoid: Boxes = field(default_factory=lambda: np.empty((0, 4)))
    """Ignored boxes and regions, from which nothing is learned."""
    owner: Ints | None = None
    """For a pasted crowd: the index in `people`, plus 1, of the person seen at each pixel."""

    def scaled(self, factor: float) -> "TrainingImage":
        height, width, _ = self.image.shape
        size = max(1, round(width * factor)), max(1, round(height * factor))
        stretch = np.tile(np.divide(size, (width, height)), 2)
        image = cv2.resize(
            self.image, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
        )
        return TrainingImage(
            np.asarray(image, np.uint8), self.people * stretch, self.avoid * stretch
        )


@dataclass
class TrainingData:
    patches: list[TrainingImage] = field(default_factory=list)
    """One person each, in the middle. Others in a patch are not labelled."""
    scenes: list[TrainingImage] = field(default_factory=list)
    """Pictures in which everybody is labelled, or nobody is present."""
    cutouts: list[Image] = field(default_factory=list)
    """People with a fourth channel for their outline."""

    def add_empty(self, footage: Footage, inputs: int = 1) -> None:
        """Add images with nobody in them. `inputs` is how many sources share the limit."""
        for frame in _sample(np.arange(1, footage.frame_count + 1), _MOST_EMPTY // inputs):
            self.scenes.append(_within_budget(TrainingImage(footage.read(frame))))

    def add_crops(self, footage: Footage, person_share: float, inputs: int = 1) -> None:
        """Add images that each have one person in the middle, `person_share` of its height tall."""
        for frame in _sample(np.arange(1, footage.frame_count + 1), _MOST_PEOPLE // inputs):
            image = footage.read(frame)
            size = np.array([0.4, 1]) * person_share * len(image)
            if size[1] < _LEAST_HEIGHT:
                raise CrowdviewError(
                    f"Image {frame} of {footage.path} is too small: a person must be at least "
                    f"{_LEAST_HEIGHT} px tall."
                )
            box = np.concatenate([(image.shape[1::-1] - size) / 2, size])
            self.patches.append(_patch(image, box))

    def add_labelled(
        self, footage: Footage, labels: Labels, masks: Path | None = None, inputs: int = 1
    ) -> None:
        """Add labelled frames, a patch for each clear person, and cutouts from any masks."""
        people = labels.people()
        people = people.take(people.box[:, 3] >= 1)
        frames = np.arange(1, footage.frame_count + 1)
        frames = frames if labels.covered is None else np.intersect1d(frames, labels.covered)
        sampled = list(_sample(frames, _MOST_LABELLED // inputs))
        clear = ~people.ignore & ~(people.visibility < _LEAST_VISIBLE)
        clear &= (people.box[:, 3] >= _LEAST_HEIGHT) & np.isin(people.frame, sampled)
        chosen = set(_sample(people.id[clear], _MOST_PEOPLE // inputs))
        for frame in sampled:
            image, rows = footage.read(frame), people.on_frame(frame)
            whole = share_inside(rows.box, np.array([0, 0, *image.shape[1::-1]])) > 0.9
            self.patches += [
                _patch(image, b) for b in rows.box[whole & np.isin(rows.id, list(chosen))]
            ]
            scene = TrainingImage(image, rows.box[~rows.ignore], rows.box[rows.ignore])
            self.scenes.append(_within_budget(scene))
            name = footage.frame_info(frame).name
            if masks and name:
                self.cutouts += _cutouts(image, masks, Path(name).stem)

    def fingerprint(self) -> str:
        """A hash of all the data, by which a checkpoint is matched to its job."""
        digest = hashlib.sha256()
        for picture in self.patches + self.scenes:
            for values in (picture.image, picture.people, picture.avoid):
                digest.update(values.tobytes())
        for cutout in self.cutouts:
            digest.update(cutout.tobytes())
        return digest.hexdigest()


def _sample(values: Ints, most: int) -> Iterator[int]:
    chosen = np.linspace(0, len(values), min(len(values), max(most, 1)), endpoint=False).astype(int)
    return iter(values[chosen].tolist())


def _within_budget(picture: TrainingImage) -> TrainingImage:
    height, width, _ = picture.image.shape
    factor = (_KEPT_PIXELS / (width * height)) ** 0.5
    return picture.scaled(factor) if factor < 1 else picture


def _patch(image: Image, box: Boxes) -> TrainingImage:
    size = np.round(_PATCH * box[3]).astype(int)
    centre = box[:2] + box[2:] / 2
    patch = cv2.getRectSubPix(image, tuple(size.tolist()), tuple((centre - 0.5).tolist()))
    picture = TrainingImage(
        np.asarray(patch, np.uint8), np.array([[*(size - box[2:]) / 2, *box[2:]]])
    )
    return picture.scaled(min(1, _KEPT_HEIGHT / box[3]))


def _cutouts(image: Image, masks: Path, stem: str) -> list[Image]:
    """The people of one image who touch neither each other nor the border, and so are whole."""
    path = next(
        (p for p in (masks / f"{stem}_mask.png", masks / f"{stem}.png") if p.exists()), None
    )
    if path is None:
        return []
    try:
        with PIL.Image.open(path) as file:
            owner = np.asarray(file)
    except (OSError, PIL.Image.DecompressionBombError) as error:
        raise CrowdviewError(f"Cannot read the mask {path}.") from error
    if owner.shape != image.shape[:2]:
        raise CrowdviewError(f"{path} must be as large as its image, with one number per person.")

    found = []
    for person in np.unique(owner[owner > 0]):
        inside = (owner == person).astype(np.uint8)
        x, y, width, height = cv2.boundingRect(inside)
        outline = cv2.dilate(inside, np.ones((5, 5), np.uint8)) > inside
        at_border = inside[[0, -1]].any() or inside[:, [0, -1]].any()
        if height >= _KEPT_HEIGHT / 2 and not at_border and np.mean(owner[outline] > 0) < 0.1:
            cutout = np.dstack([image, 255 * inside])[y : y + height, x : x + width]
            found.append(TrainingImage(cutout).scaled(_KEPT_HEIGHT / height).image)
    return found
