"""Another detector's raw boxes, read from a label file, in place of a detector."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from crowdview.core.arrays import Floats, Image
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
        raw = self._raw.on_frame(request.frame)
        found = Detections.build(raw.box, raw.score)
        return found.take(request.heights.allows(found.box[:, 3]))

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
