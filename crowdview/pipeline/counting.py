"""Count a whole footage, from its pixels or from labels."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from crowdview.analytics.counts import Counts
from crowdview.analytics.geometry import ScoredBoxes
from crowdview.analytics.people import SearchedHeights, find_people
from crowdview.analytics.places import Place
from crowdview.core.arrays import Floats
from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import Labels, covers, with_analysed_frames
from crowdview.core.progress import Report
from crowdview.core.table import NO_TRACK
from crowdview.footage import Footage
from crowdview.pipeline.runs import score_range

if TYPE_CHECKING:
    from crowdview.pipeline.settings import Settings


def count_labels(
    labels: Labels, times: Floats, places: Sequence[Place], cutoff: float | None = None
) -> Counts:
    """Count the tracks of a label file, leaving out ignored boxes."""
    found = ScoredBoxes.of(labels.boxes.take(labels.is_person() & ~labels.boxes.ignore))
    linked = found.track[found.track != NO_TRACK]
    if len(np.unique(found.frame)) > 1 and len(np.unique(linked)) == len(linked):
        raise CrowdviewError(
            "Its boxes are not linked into tracks, so nobody can be followed. "
            "Leave out --tracks to find the people in the footage."
        )
    if cutoff is None:
        cutoff = score_range(found.score[np.isfinite(found.score)]).cutoff
    people = find_people(found, times, cutoff, places)
    analysed = covers(with_analysed_frames(labels), np.arange(1, len(times) + 1))
    return Counts.of(people, places, analysed)


def count_footage(
    footage: Footage,
    settings: "Settings",
    places: Sequence[Place],
    cutoff: float | None,
    report: Report,
) -> Counts:
    """Detect and track people on every frame, and count them."""
    from crowdview.pipeline.frame import FramePipeline
    from crowdview.pipeline.runner import find_boxes

    if not settings.method.tracks:
        raise CrowdviewError(
            f"The {settings.method_name} method makes no tracks to count. Use crowd or neural."
        )
    pipeline = FramePipeline(settings)
    found = find_boxes(footage, range(1, footage.frame_count + 1), pipeline, report)
    cutoff = settings.method.scores.cutoff if cutoff is None else cutoff
    people = find_people(found, footage.times(), cutoff, places)
    searched = pipeline.detector.height_range(settings.heights, (footage.width, footage.height))
    return Counts.of(people, places, np.ones(footage.frame_count, bool), SearchedHeights(*searched))
