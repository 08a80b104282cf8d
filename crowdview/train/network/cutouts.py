"""People cut out of photos, to paste crowds from."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from crowdview.core.arrays import Boxes, Floats, Image
from crowdview.train.network.people import FACE, HIPS, SHOULDERS, People

_LONGEST_SIDE = 224
_GRABCUT_SIDE = 128
_LIMBS = (
    *[(5, 7, 0.7), (7, 9, 0.55), (6, 8, 0.7), (8, 10, 0.55)],
    *[(11, 13, 1.1), (13, 15, 0.8), (12, 14, 1.1), (14, 16, 0.8), (5, 11, 1.0), (6, 12, 1.0)],
)
"""Two COCO keypoints, and the limb's thickness in tenths of the person's size."""


@dataclass(frozen=True)
class Cutout:
    pixels: NDArray[np.uint8]
    """Shape (height, width, 4): blue, green, red and opacity."""
    person: People
    """One row, in the cut-out's pixels."""
    weight: float
    """How often it is drawn, relative to other cut-outs."""


def cut_out(photo: Image, mask: NDArray[np.uint8], person: People, weight: float = 1.0) -> Cutout:
    """The person whose pixels are 1 in `mask`."""
    x, y, width, height = cv2.boundingRect(mask)
    window = np.s_[y : y + height, x : x + width]
    scale = min(1.0, _LONGEST_SIDE / max(width, height))
    pixels = np.dstack([photo[window], mask[window] * 255])
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    moved = person.transformed(scale * np.array([[1.0, 0, -x], [0, 1, -y]]))
    stands = height > 1.9 * width
    return Cutout(np.asarray(small, np.uint8), moved, weight if stands else weight / 5)


def outline_from_keypoints(photo: Image, box: Boxes, keypoints: Floats) -> NDArray[np.uint8]:
    """A person's mask by GrabCut (Rother et al. 2004), seeded with a stick figure."""
    scale = min(1.0, _GRABCUT_SIDE / box[2:].max())
    margin = 8
    matrix = np.hstack([scale * np.eye(2), margin - scale * box[:2, None]])
    width, height = (np.ceil(box[2:] * scale).astype(int) + 2 * margin).tolist()
    crop = cv2.warpAffine(photo, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    points = np.round(keypoints[:, :2] * scale + matrix[:, 2]).astype(np.int32)
    labelled = keypoints[:, 2] > 0
    unit = scale * box[2:].max() / 10

    neck = points[SHOULDERS].mean(axis=0)
    face = points[FACE][labelled[FACE]]
    head = face.mean(axis=0) if len(face) else neck - (0, unit)
    strokes = [(neck, head, 1.1)]
    strokes += [(points[a], points[b], thick) for a, b, thick in _LIMBS if labelled[[a, b]].all()]
    trunk = [index for index in SHOULDERS + HIPS if labelled[index]]
    seeds = np.full((height, width), cv2.GC_BGD, np.uint8)
    for label, spread in ((cv2.GC_PR_BGD, 2.6), (cv2.GC_PR_FGD, 1.15), (cv2.GC_FGD, 0.4)):
        cv2.fillConvexPoly(seeds, cv2.convexHull(points[trunk]), (label,))
        for start, end, thick in strokes:
            ends = np.round([start, end]).astype(int).tolist()
            cv2.line(seeds, ends[0], ends[1], (label,), max(1, round(unit * thick * spread)))
    seeds[:margin] = seeds[-margin:] = seeds[:, :margin] = seeds[:, -margin:] = cv2.GC_BGD
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(crop, seeds, (0, 0, 0, 0), *models, 2, cv2.GC_INIT_WITH_MASK)
    mask = np.isin(seeds, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.uint8)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(mask, matrix, photo.shape[1::-1], flags=flags), np.uint8)
