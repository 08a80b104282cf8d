"""The links between tracks and detections that competed on one frame, under a run's numbers."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from crowdview.core.boxes import iou
from crowdview.core.detections import Detections
from crowdview.core.table import NO_TRACK
from crowdview.pipeline.runs import Run

if TYPE_CHECKING:  # It imports numba, which the window must not wait for.
    from crowdview.tracking.tracker import Tracking


class Link(NamedTuple):
    track: int
    """As the run numbers it, or `NO_TRACK` if the run has none of its boxes."""
    detection: int
    """Its id on the frame."""
    motion: float
    size: float
    appearance: float
    total: float
    taken: bool


def links_on(
    frame: int, span: range, tracking: "Tracking", run: Run, found: Detections
) -> list[Link]:
    """From the cheapest up. `tracking` covers the frames of `span`, with its own numbers.

    `found` are the frame's detections. On a frame that the run skips, the links are those of the
    nearest scan, and each is given to the detection at its place.
    """
    index, found_on = span.index(frame), cache(run.hypotheses)

    @cache
    def number(track: int) -> int:
        rows = np.flatnonzero(tracking.tracks == track)
        for row in rows[np.argsort(abs(tracking.frame_index[rows] - index), kind="stable")]:
            if (there := found_on(span[tracking.frame_index[row]])) is not None:
                for known in there.track[there.id == tracking.found.id[row]].tolist():
                    return int(known)
        return NO_TRACK

    links = []
    for track, box, motion, size, unlike, taken in tracking.link_costs(index):
        if (overlap := iou(box, found.box)).any():
            detection, total = int(found.id[overlap.argmax()]), motion + size + unlike
            links.append(Link(number(track), detection, motion, size, unlike, total, taken))
    return sorted(links, key=lambda link: link.total)


def contested(
    links: Sequence[Link], tracks: Collection[int], detections: Collection[int] = ()
) -> list[Link]:
    """The links of these tracks and detections, and their rivals for the same detections."""
    wanted = {*detections, *(link.detection for link in links if link.track in tracks)}
    return [link for link in links if link.detection in wanted]
