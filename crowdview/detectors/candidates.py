"""Another detector's raw boxes, read from a label file, in place of a detector."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from crowdview.core.arrays import Floats, Image
from crowdview.core.boxes import from_corners, iou, to_corners
from crowdview.core.detections import Detections
from crowdview.core.errors import CrowdviewError, file_errors
from crowdview.core.files import file_digest
from crowdview.core.labels import with_analysed_frames
from crowdview.core.scores import clipped
from crowdview.core.table import BoxTable
from crowdview.detectors.base import Detector, ScanRequest, Source
from crowdview.formats import PersonClassNeeded, read_labels
from crowdview.formats.classes import used_classes
from crowdview.formats.registry import recognise
from crowdview.formats.values import counted

if TYPE_CHECKING:
    from crowdview.footage import Footage

_MOST_LOG_ODDS = 12
"""Scores that reach farther are scaled down, so that the best ones stay apart."""
_SAME_BOX, _SCORE_WEIGHT = 0.8, 0.7
"""The IoU above which a final box may be a raw one that was rounded, and how much a difference in
score counts against that. Neighbouring raw boxes often differ by less than the rounding."""


class Candidates(Detector):
    """The file is read in `attach`, since some formats need the footage to place their boxes."""

    name = "candidates"

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.path = Path(source)
        self._footage: Path | None = None
        self._raw = BoxTable.build()

    @classmethod
    def accepts(cls, source: Source) -> bool:
        return False  # It is never a model.

    @classmethod
    def digest_of(cls, source: Source) -> str:
        path = Path(source)
        files = recognise(path, "detections")[1]
        with file_errors("read", path):
            named = [(file.name * path.is_dir(), file_digest(file)) for file in files]
        return hashlib.sha256(repr(named).encode()).hexdigest()

    def attach(self, footage: "Footage") -> None:
        if self._footage is None:
            self._load(footage)
            self._footage = footage.path
        elif self._footage != footage.path:
            raise CrowdviewError(
                f"{self.path} holds the boxes of one footage, not of both {self._footage.name} "
                f"and {footage.path.name}. Give each its own candidates."
            )

    def scan(self, image: Image, request: ScanRequest) -> Detections:
        assert self._footage, "It has not been attached."
        assert request.frame, "It has not been told the frame."
        found = self._on_frame(request.frame, image.shape[1::-1])
        return found.take(request.heights.allows(found.box[:, 3]))

    def _on_frame(self, frame: int, size: tuple[int, ...]) -> Detections:
        raw = self._raw.on_frame(frame)
        return Detections.build(raw.box, raw.score)

    def _load(self, footage: "Footage") -> None:
        raw = self._read(self.path, self.digest, footage)
        self._raw = replace(raw, score=self._probabilities(raw.score))

    def _read(self, path: Path, digest: str, footage: "Footage") -> BoxTable:
        """The people in a file, which must still have this digest."""
        imported = read_labels(
            path, footage=footage, role="detections", allow_empty=True, need_people=False
        )
        if Candidates.digest_of(path) != digest:
            raise CrowdviewError(f"{path} has changed since this run began. Start a new run.")
        labels, notes = imported.labels, list(imported.notes[1:])
        wanted = labels.is_person()
        if not labels.person_classes and len(classes := used_classes(labels)) == 1:
            wanted[:] = True
            notes.append(f"Its only class, '{classes[0]}', is taken to mean a person.")
        elif not labels.person_classes and classes:
            cause = PersonClassNeeded(path, classes).args[0].window
            raise CrowdviewError(
                f"{cause} 'crowdview convert {path.name} people.txt --person NAME' does that."
            )
        wanted &= ~labels.boxes.ignore
        if flat := int((wanted & (labels.boxes.box[:, 2:] <= 0).any(axis=1)).sum()):
            notes.append(f"Left out {counted(flat, 'box')} with no area.")
        boxes = labels.boxes.take(wanted & (labels.boxes.box[:, 2:] > 0).all(axis=1))
        if len(boxes) and boxes.frame[0] > footage.frame_count:
            raise CrowdviewError(
                f"{path} starts at frame {boxes.frame[0]:,}, after the last frame of "
                f"{footage.name}. Give the candidates of this footage."
            )
        covered = with_analysed_frames(labels).covered
        if covered is not None and len(covered) < footage.frame_count / 2 + 1:
            notes.append(
                f"It covers {len(covered):,} of {footage.frame_count:,} frames. "
                "Nobody is seen on the others."
            )
        for note in notes:
            self.note(f"{path.name}: {note}")
        return boxes

    def _probabilities(self, scores: Floats) -> Floats:
        """Scores on any scale as probabilities, in the same order."""
        known = scores[~np.isnan(scores)]
        low, high = known.min(initial=0), known.max(initial=0)
        if low >= 0 and 10 < high <= 100:
            self.note(f"{self.path.name}: Its scores reach {high:g}, so are read as percentages.")
            scores = scores / 100
        elif low < 0 or high > 1:
            self.note(
                f"{self.path.name}: Its scores run from {known.min():g} to {known.max():g}, so are "
                "read as log-odds: 0 becomes 0.5, and their order is kept."
            )
            scores = 1 / (1 + np.exp(-scores / max(1, max(high, -low) / _MOST_LOG_ODDS)))
        if unscored := len(scores) - len(known):
            self.note(f"{self.path.name}: 1 stands in for {counted(unscored, 'missing score')}.")
        return clipped(np.nan_to_num(scores, nan=1))


class CandidatesAndFinal(Candidates):
    """The raw boxes, marked with the scores of those that the detector's own suppression kept.

    `final_score` is NaN for the others. A final box that is none of the raw ones is added to them.
    """

    columns = frozenset({"final_score"})

    def __init__(self, source: Source, final: Path) -> None:
        super().__init__(source)
        self._final_path, self._final = final, BoxTable.build()
        self._digests = self.digest, self.digest_of(final)
        self.digest = " ".join(self._digests)

    def empty(self) -> Detections:
        return Detections.build(final_score=[])

    def warm_up(self, image: Image) -> Detections:
        return replace(super().warm_up(image), extra={"final_score": np.array([0.99])})

    def _load(self, footage: "Footage") -> None:
        raw = self._read(self.path, self._digests[0], footage)
        final = self._read(self._final_path, self._digests[1], footage)
        scores = self._probabilities(np.r_[raw.score, final.score])
        self._raw = replace(raw, score=scores[: len(raw)])
        self._final = replace(final, score=scores[len(raw) :])

    def _on_frame(self, frame: int, size: tuple[int, ...]) -> Detections:
        from scipy.optimize import linear_sum_assignment

        raw, final = self._raw.on_frame(frame), self._final.on_frame(frame)
        # Many detectors cut their final boxes at the border, and not their raw ones.
        theirs, ours = (from_corners(np.clip(to_corners(t.box), 0, size * 2)) for t in (final, raw))
        overlaps = np.maximum(iou(theirs[:, None], ours), iou(final.box[:, None], raw.box))
        likeness = overlaps - _SCORE_WEIGHT * abs(final.score[:, None] - raw.score)
        kept, rows = linear_sum_assignment(likeness * (overlaps > _SAME_BOX), maximize=True)
        same = overlaps[kept, rows] > _SAME_BOX
        kept, rows = kept[same], rows[same]
        boxes, final_score = raw.box.copy(), np.full(len(raw), np.nan)
        boxes[rows], final_score[rows] = final.box[kept], final.score[kept]
        new = final.take(np.setdiff1d(np.arange(len(final)), kept))
        return Detections.build(
            np.r_[boxes, new.box],
            np.r_[raw.score, new.score],
            final_score=np.r_[final_score, new.score],
        )
