"""Find the people who look like someone, or who wear something, in a whole footage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from crowdview.analytics.colours import Garment
from crowdview.analytics.corrections import seen_together
from crowdview.analytics.gallery import Gallery
from crowdview.analytics.geometry import ScoredBoxes
from crowdview.core.arrays import Flags, Floats
from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import Labels
from crowdview.core.progress import Report, unreported
from crowdview.core.table import NO_TRACK
from crowdview.footage import Footage
from crowdview.pipeline.describing import Describer
from crowdview.pipeline.runs import score_range

Match = dict[str, Any]
"""As in the JSON of `crowdview find`."""


@dataclass(eq=False)
class Search:
    """Some people to search among. The footage is read at the first query."""

    footage: Footage
    boxes: ScoredBoxes
    """In frame order. Each has a track."""
    has_tracks: bool
    """If not, as in stills, each box is a person, under a number that is never shown."""
    describer: Describer
    report: Report = unreported

    @classmethod
    def of_boxes(
        cls, footage: Footage, found: ScoredBoxes, describer: Describer, report: Report = unreported
    ) -> Self:
        found = found.take(found.frame <= footage.frame_count).in_frame_order()
        tracked = found.take(found.track != NO_TRACK)
        boxes = tracked if len(tracked) else replace(found, track=np.arange(len(found)))
        return cls(footage, boxes, bool(len(tracked)), describer, report)

    def like(self, track: int) -> list[Match]:
        """Rank everyone else by their similarity to this track."""
        path = self.boxes.take(self.boxes.track == track)
        if not len(path):
            raise CrowdviewError(f"Nobody has the track number {track}.")
        gallery = self._gallery
        is_query = gallery.track == track
        if not gallery.described[is_query].all():
            raise CrowdviewError("That person's boxes all lie outside the picture.")
        scores = gallery.likeness(gallery.embedding[is_query])
        together = set(seen_together(path, self.boxes).tolist())
        matches = self._matches(scores, ~is_query)
        return [match | {"together": match["track"] in together} for match in matches]

    def wearing(self, clothes: Sequence[tuple[Garment | None, str]]) -> list[Match]:
        """Rank those who may be wearing all of these clothes."""
        scores = self._gallery.wearing(clothes)
        return self._matches(scores, scores > 0)

    @cached_property
    def _gallery(self) -> Gallery:
        paths = self.boxes.take(np.argsort(self.boxes.track, kind="stable"))
        return self.describer.whole_gallery(self.footage, paths, self.boxes, self.report)

    def _matches(self, scores: Floats, among: Flags) -> list[Match]:
        gallery, rows = self._gallery, np.flatnonzero(among)
        return [
            {
                "track": int(gallery.track[row]) if self.has_tracks else NO_TRACK,
                "first": int(gallery.first[row]),
                "last": int(gallery.last[row]),
                "frame": int(gallery.frame[row]),
                "box": gallery.box[row].round(2).tolist(),
                "score": round(float(scores[row]), 4),
            }
            for row in rows[np.argsort(-scores[rows], kind="stable")]
        ]


def labelled_boxes(labels: Labels, cutoff: float | None = None) -> ScoredBoxes:
    """The people in a label file. Without a cut-off every track stays, however weak."""
    found = ScoredBoxes.of(labels.boxes.take(labels.is_person() & ~labels.boxes.region))
    if cutoff is not None:
        return found.take(found.score >= cutoff)
    usual = score_range(found.score[np.isfinite(found.score)]).cutoff
    return found.take((found.track != NO_TRACK) | (found.score >= usual))
