"""Labelled frames of users' footage as training photos."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from crowdview.core.arrays import Image
from crowdview.core.boxes import iou, to_corners
from crowdview.core.labels import Labels
from crowdview.core.progress import Report
from crowdview.core.table import BoxTable
from crowdview.detectors.base import ScanRequest
from crowdview.detectors.heights import Heights
from crowdview.detectors.network import NetworkDetector
from crowdview.footage import Footage
from crowdview.train.network.people import People, transform_boxes
from crowdview.train.network.photos import Photo

MOST_FRAMES = 200
"""They are held in memory. More would not be seen in a short training anyway."""
_SAME_PERSON = 0.5
_AT_BORDER = 2
"""Pixels. If the box that reaches farthest ends this near the border, all were drawn up to it."""


def labelled_frames(
    footage: Footage,
    truth: Labels,
    frames: Sequence[int],
    detector: NetworkDetector,
    report: Report,
    heights: Heights,
) -> list[Photo]:
    """These frames, or `MOST_FRAMES` spread among them, at the size that `detector` sees them."""
    count, people = min(len(frames), MOST_FRAMES), truth.people()
    photos: list[Photo] = []
    for place in np.linspace(0, len(frames) - 1, count).round().astype(int).tolist():
        report("Reading the frames", len(photos), count)
        frame = int(frames[place])
        photos.append(_photo(footage.read(frame), people.on_frame(frame), detector, heights))
    boxes = people.box[np.isin(people.frame, frames) & ~people.ignore]
    beyond = np.hstack([-boxes[:, :2], to_corners(boxes)[:, 2:] - (footage.width, footage.height)])
    clipped = bool(abs(beyond.max(initial=-np.inf)) <= _AT_BORDER)
    return [replace(photo, clipped=clipped) for photo in photos]


def _photo(image: Image, boxes: BoxTable, detector: NetworkDetector, heights: Heights) -> Photo:
    rows, columns, _ = image.shape
    people = _with_parts(image, boxes.take(~boxes.ignore), detector, heights)
    inside = np.clip(people.visible, np.tile(people.full[:, :2], 2), np.tile(people.full[:, 2:], 2))
    people = replace(people, visible=np.clip(inside, 0, (columns, rows) * 2))
    scales = detector.scales(image, heights)
    shrink = min(1.0, scales[0])
    matrix = shrink * np.eye(2, 3)
    return Photo(
        np.array(cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)),
        people.transformed(matrix),
        transform_boxes(to_corners(boxes.box[boxes.ignore]), matrix),
        scales=tuple(scale / shrink for scale in scales),
    )


def _with_parts(
    image: Image, boxes: BoxTable, detector: NetworkDetector, heights: Heights
) -> People:
    """Truth has no parts, so the network's own are kept as labels, or it would forget them."""
    people = People.from_boxes(to_corners(boxes.box))
    people = replace(people, visible=people.full.copy(), visibility=people.visibility * np.nan)
    found = detector.scan(image, ScanRequest(np.zeros(1), heights))
    for row, box in enumerate(boxes.box):
        fit = np.where(iou(box, found.box) > _SAME_PERSON, found.score, 0)
        if fit.any():
            own = found.take(slice(fit.argmax(), fit.argmax() + 1))
            # The same shares of the true box as they are of the network's.
            stretch = box[2:] / own.box[0, 2:]
            matrix = np.column_stack([np.diag(stretch), box[:2] - stretch * own.box[0, :2]])
            centres = own.part_boxes[0, :, :2] + own.part_boxes[0, :, 2:] / 2
            people.parts[row], people.labelled[row] = centres * stretch + matrix[:, 2], True
            people.visibility[row] = own.visibility[0]
            people.visible[row] = transform_boxes(to_corners(own.visible_box), matrix)[0]
    return people
