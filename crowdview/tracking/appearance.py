"""What people look like: a learned embedding of clothing and build, for re-identification.

A small network finds the pixels of the person in a crop, and describes them in six level stripes.
Two people are compared only on the stripes that both have in view. A head is about 12 pixels tall
in the crop, so faces play no part.
"""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from crowdview.core.arrays import Boxes, Floats, Image, Ints
from crowdview.core.boxes import share_inside
from crowdview.core.files import bundled
from crowdview.core.table import Columns
from crowdview.detectors.network import open_session

INPUT, OUTPUTS = "crops", ["embedding", "colours", "visibility"]
CROP_WIDTH, CROP_HEIGHT = 48, 96
STRIPES, STRIPE_LENGTH = 6, 64
_STRIPE_BOXES = np.array([(0.25, row / STRIPES, 0.5, 1 / STRIPES) for row in range(STRIPES)])
"""Where the body usually lies in each stripe, as shares of the box."""
_REGIONS = np.array([[6, 0, 0, 0, 0, 0], [0, 3, 3, 0, 0, 0], [0, 0, 0, 2, 2, 2]], np.float32).T / 6
"""The share of head, top and legs that is in each stripe."""
_COVER_DISCOUNT = 0.85
"""Under 1, since the person in front does not fill their box."""
_BATCH = 16
_FLOOR = 1e-6


@dataclass(frozen=True, eq=False)
class Appearance(Columns):
    embedding: Floats
    """Shape (n, 384): one vector for each stripe, which is shorter the less of it is in view."""
    colours: Floats
    """Shape (n, 2, 3): the mean blue, green and red of top and trousers, from 0 to 255."""
    visibility: Floats
    """Shape (n, 3): how much of head, top and legs is in view, from 0 to 1."""

    @classmethod
    def unseen(cls, count: int = 0) -> "Appearance":
        """People of whom nothing is in view. Their similarity to anyone is 0."""
        shapes = (STRIPES * STRIPE_LENGTH,), (2, 3), (3,)
        return cls(*(np.zeros((count, *shape), np.float32) for shape in shapes))


class AppearanceModel:
    """The network in an ONNX file. Threads may share it."""

    def __init__(self, path: Path | None = None) -> None:
        path = path or bundled("models", "appearance.onnx")
        self._session = open_session(path)
        self.digest = hashlib.sha256(path.read_bytes()).hexdigest()

    def describe(self, image: Image, boxes: Boxes, others: Boxes | None = None) -> Appearance:
        """Describe the person in each box. Parts behind a nearer one of `others` count less.

        `others` may include the boxes themselves, and are those by default.
        """
        batches = [Appearance.unseen()]
        for start in range(0, len(boxes), _BATCH):
            batch = boxes[start : start + _BATCH]
            crops = np.stack([crop_person(image, box) for box in batch])
            embedding, colours, visibility = self._session.run(OUTPUTS, {INPUT: crops})
            clear = _clear_shares(batch, boxes if others is None else others, image.shape[1::-1])
            embedding *= clear.repeat(STRIPE_LENGTH, axis=1)
            batches.append(Appearance(embedding, colours, visibility * (clear @ _REGIONS)))
        return Appearance.concatenate(batches)


@cache
def bundled_model() -> AppearanceModel:
    return AppearanceModel()


def crop_person(image: Image, box: Boxes) -> Image:
    """The picture around a box at the network's size, keeping an upright person's proportions."""
    x, y, width, height = box.tolist()
    across = max(width, height * CROP_WIDTH / CROP_HEIGHT)
    # Sampling more finely and then averaging keeps a large person's clothes from aliasing.
    fine = min(max(round(height / CROP_HEIGHT), 1), 2)
    step_x, step_y = across / CROP_WIDTH / fine, height / CROP_HEIGHT / fine
    left, top = x + (width - across + step_x - 1) / 2, y + (step_y - 1) / 2
    crop = cv2.warpAffine(
        image,
        np.array([[step_x, 0, left], [0, step_y, top]]),
        (fine * CROP_WIDTH, fine * CROP_HEIGHT),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    size = CROP_WIDTH, CROP_HEIGHT
    return np.asarray(cv2.resize(crop, size, interpolation=cv2.INTER_AREA), np.uint8)


def _clear_shares(boxes: Boxes, others: Boxes, frame_size: tuple[int, ...]) -> Floats:
    """Shape (n, 6): how much of each stripe is in the frame and clear of nearer people."""
    stripes = _STRIPE_BOXES * np.tile(boxes[:, None, 2:], 2)
    stripes[..., :2] += boxes[:, None, :2]
    nearer = others[:, 1] + others[:, 3] > boxes[:, 1:2] + 1.01 * boxes[:, 3:]
    covered = (share_inside(stripes[:, :, None], others) * nearer[:, None]).max(axis=-1, initial=0)
    inside = share_inside(stripes, np.array([0, 0, *frame_size]))
    return np.asarray(inside * (1 - _COVER_DISCOUNT * covered), np.float32)


def pooled(appearance: Appearance, groups: Ints) -> Appearance:
    """One row for each group, numbered from 0, such as a track. Clearer views count for more."""
    total = Appearance.unseen(int(groups.max(initial=-1)) + 1)
    np.add.at(total.embedding, groups, appearance.embedding)
    np.add.at(total.visibility, groups, appearance.visibility)
    np.add.at(total.colours, groups, appearance.colours * appearance.visibility[:, 1:, None])
    counts = np.maximum(np.bincount(groups), 1).astype(np.float32)[:, None]
    colours = total.colours / np.maximum(total.visibility[:, 1:, None], _FLOOR)
    # Many glimpses of a stripe add up to a good view, so short vectors are lengthened.
    mean = total.embedding / counts
    mean /= np.sqrt(stripe_lengths(mean) + _FLOOR).repeat(STRIPE_LENGTH, axis=1)
    return Appearance(mean, colours, total.visibility / counts)


def similarity(first: Floats, second: Floats) -> Floats:
    """Compare every pair of embeddings. Returns shape (n, m), from -1 to 1.

    It is the mean cosine of the stripes, each weighted by how much of it both have in view.
    """
    return first @ second.T / np.maximum(stripe_lengths(first) @ stripe_lengths(second).T, _FLOOR)


def stripe_lengths(embedding: Floats) -> Floats:
    return np.asarray(np.linalg.norm(embedding.reshape(-1, STRIPES, STRIPE_LENGTH), axis=-1))
