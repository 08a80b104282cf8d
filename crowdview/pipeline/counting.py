"""Count a whole footage, from its pixels or from labels, and read a run for counting."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from crowdview.analytics.corrections import Corrections
from crowdview.analytics.counts import Counts
from crowdview.analytics.geometry import ScoredBoxes
from crowdview.analytics.people import SearchedHeights, find_people
from crowdview.analytics.places import Place
from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import Labels, covers, with_analysed_frames
from crowdview.core.progress import Report
from crowdview.core.table import NO_TRACK
from crowdview.footage import Footage
from crowdview.pipeline.runs import DetectedRun, FrameByFrameRun, Run, score_range

if TYPE_CHECKING:
    from crowdview.pipeline.settings import Settings


def boxes_of(run: Run, frames: Ints) -> ScoredBoxes:
    """Return a run's boxes of any score on sorted frames, less the ignored ones."""
    table = run.on_frames(frames[run.counts(frames, -np.inf) > 0])
    return ScoredBoxes.of(table.take(~table.ignore))


def analysed_in(run: Run, frames: Ints) -> Flags:
    """Return, for each frame, whether having no box there means that nobody was found."""
    if isinstance(run, FrameByFrameRun):
        return run.analysed(frames)
    return covers(with_analysed_frames(run.labels()), frames)


def searched_in(run: Run | None, footage: Footage) -> SearchedHeights:
    """The sizes that a run searched for. They are unknown for a file or an earlier model."""
    if not isinstance(run, DetectedRun):
        return SearchedHeights()
    size = footage.width, footage.height
    return SearchedHeights(*run.detector.height_range(run.settings.heights, size))


def count_labels(
    labels: Labels,
    times: Floats,
    places: Sequence[Place],
    cutoff: float | None = None,
    corrections: Corrections | None = None,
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
    people = find_people(found, times, cutoff)
    analysed = covers(with_analysed_frames(labels), np.arange(1, len(times) + 1))
    return Counts.of(people, places, analysed, corrections=corrections)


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
            f"The {settings.method.name} method makes no tracks. Use crowd or neural."
        )
    pipeline = FramePipeline(settings)
    found = find_boxes(footage, range(1, footage.frame_count + 1), pipeline, report)
    cutoff = settings.method.scores.cutoff if cutoff is None else cutoff
    people = find_people(found, footage.times(), cutoff)
    searched = pipeline.detector.height_range(settings.heights, (footage.width, footage.height))
    return Counts.of(people, places, np.ones(footage.frame_count, bool), SearchedHeights(*searched))
