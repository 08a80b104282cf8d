"""Go on from a track's end, through the detections that belong to nobody else.

It is greedy and reads no pixels, since it runs from every end in the file. `tracking.following` is
the careful search for one person.
"""

import numpy as np

from crowdview.audit.evidence import Evidence
from crowdview.audit.rows import centres, steady_path
from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.boxes import iou
from crowdview.core.progress import check_cancelled
from crowdview.core.table import NO_TRACK, BoxTable

_FITS, _LOYALTY = 0.45, 0.25
"""The overlap that a detection needs, and what it gains by being on the same detector's track."""
_PATIENCE, _MEMORY = 20, 12
"""Frames without a sighting before giving up, and sightings that the pace is taken from."""
_HOLDS = 0.3
"""The score of a detection on which a track may end."""


def trail(
    evidence: Evidence, free: Flags, own: BoxTable, way: int, until: int | None = None
) -> Ints:
    """The rows of the detections that go on from the last of `own`, which is in order of travel."""
    found, slot = evidence.found, int(np.searchsorted(evidence.frames, own.frame[-1]))
    times, places = own.frame[-_MEMORY:].tolist(), list(centres(own.box[-_MEMORY:]))
    size, rows = own.box[-1, 2:], []
    here = found.on_frame(times[-1])
    fit = iou(here.box, own.box[-1])
    track = here.track[np.argmax(fit * here.score)] if np.any(fit > _FITS) else NO_TRACK
    for frame in map(int, evidence.frames[slot::way][1:]):
        check_cancelled()
        expected = np.r_[_expected(times[-_MEMORY:], places[-_MEMORY:], frame) - size / 2, size]
        if abs(frame - times[-1]) > _PATIENCE or evidence.in_picture(expected) < 0.3:
            break
        span = found.rows_on(frame)
        loyal = (found.track[span] == track) & (track != NO_TRACK)
        fit = (iou(found.box[span], expected) + _LOYALTY * loyal) * free[span]
        if np.any(fit > _FITS):
            row = span.start + int(np.argmax((fit > _FITS) * fit * (1 + found.score[span])))
            track = track if found.track[row] == NO_TRACK else found.track[row]
            size = 0.8 * size + 0.2 * found.box[row, 2:]
            times.append(frame)
            places.append(centres(found.box[row]))
            rows.append(row)
        if frame == until:
            break
    held = np.flatnonzero(found.score[rows] >= _HOLDS)
    return np.array(rows[: held.max(initial=-1) + 1], int)


def path(evidence: Evidence, rows: Ints, start: BoxTable) -> tuple[Ints, Boxes]:
    """A steady box on each frame along a trail, leaving out the one box that it starts from."""
    seen = BoxTable.concatenate([start, evidence.found.take(rows)]).in_frame_order()
    frames = between(evidence.frames, seen.frame[0], seen.frame[-1])
    boxes, new = steady_path(frames, seen.frame, seen.box), frames != start.frame[0]
    return frames[new], boxes[new]


def between(frames: Ints, first: int, last: int) -> Ints:
    return frames[slice(*np.searchsorted(frames, [first, last + 1]))]


def _expected(times: list[int], places: list[Floats], frame: int) -> Floats:
    """On the line through the sightings. A pace seen only briefly is not trusted in full."""
    when, where = np.array(times, float), np.array(places)
    spread = when - when.mean()
    pace = spread @ where / (spread @ spread + 1)
    return np.asarray(where.mean(axis=0) + pace * (frame - when.mean()))
