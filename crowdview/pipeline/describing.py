"""Describe the people of a footage from a few of their boxes, and keep what has been described."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from crowdview.analytics.colours import scene_light, white_balanced
from crowdview.analytics.gallery import Gallery, sample_rows
from crowdview.analytics.geometry import ScoredBoxes
from crowdview.analytics.people import first_rows
from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.errors import CrowdviewError
from crowdview.core.progress import Report, check_cancelled, unreported
from crowdview.footage import Footage
from crowdview.pipeline.recipe import code_identity
from crowdview.project import Project
from crowdview.project.appearances import StoredAppearances
from crowdview.tracking.appearance import Appearance, AppearanceModel, bundled_model

_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93, 0xA0761D6478BD642F])
"""Large odd numbers, which make one number of a box's four."""
_ROWS_A_BATCH = 2000
"""Few enough to write without holding up an edit."""


@dataclass(frozen=True, eq=False)
class Samples(Appearance):
    """Boxes that have been described. They name no track, so they outlast joins and splits."""

    frame: Ints
    box: Boxes
    light: Floats
    """The `scene_light` of the frame."""

    @classmethod
    def of(cls, boxes: ScoredBoxes, appearance: Appearance, light: Floats) -> Self:
        columns = appearance.columns() | {"light": np.broadcast_to(light, (len(boxes), 2, 3))}
        halved = {name: column.astype(np.float16) for name, column in columns.items()}
        return cls(frame=boxes.frame, box=boxes.box, **halved)

    def appearance(self) -> Appearance:
        """At full precision, and with the camera's tint taken out of the colours."""
        columns = self.embedding, self.colours, self.visibility, self.light
        embedding, colours, visibility, light = (each.astype(np.float32) for each in columns)
        if len(self):
            colours = white_balanced(colours, np.median(light, axis=0))
        return Appearance(embedding, colours, visibility)


class Describer:
    """Makes galleries of one footage's people, and describes no box twice.

    With a project it starts from the samples stored there. One thread at a time may use it.
    """

    def __init__(
        self, project: Project | None = None, model: AppearanceModel | None = None
    ) -> None:
        self._model, self._unsaved = model or bundled_model(), list[Samples]()
        self._batches = [Samples.of(ScoredBoxes.none(), Appearance.unseen(), np.zeros(3))]
        if project:
            with suppress(CrowdviewError):  # What is damaged is described again.
                self._batches += [Samples(**each) for each in self._stored_in(project).read()]

    def gallery(self, paths: ScoredBoxes, rows: Ints) -> Gallery:
        """Pool what is described so far of the `sample_rows` of `paths`."""
        found, known = self._look_up(paths.take(rows))
        return Gallery.of(paths, rows[known], self._batches[0].take(found[known]).appearance())

    def missing(self, paths: ScoredBoxes, rows: Ints) -> ScoredBoxes:
        """The boxes of these rows that are not described yet, in frame order."""
        wanted = paths.take(rows)
        return wanted.take(~self._look_up(wanted)[1]).in_frame_order()

    def describe(
        self, footage: Footage, boxes: ScoredBoxes, everyone: ScoredBoxes
    ) -> Iterator[int]:
        """Describe boxes frame by frame, and yield how many are done after each frame.

        Both tables are in frame order. Those in `everyone` may hide the others.
        """
        for start in first_rows(boxes.frame).tolist():
            check_cancelled()
            frame = int(boxes.frame[start])
            here, others = boxes.between(frame, frame), everyone.between(frame, frame)
            image = footage.read(frame)
            appearance = self._model.describe(image, here.box, others.box)
            samples = Samples.of(here, appearance, scene_light(image, here.box))
            self._batches.append(samples)
            self._unsaved.append(samples)
            yield start + len(here)

    def whole_gallery(
        self,
        footage: Footage,
        paths: ScoredBoxes,
        everyone: ScoredBoxes,
        report: Report = unreported,
    ) -> Gallery:
        """Describe whatever is missing, in one pass over the footage, and pool it."""
        missing = self.missing(paths, rows := sample_rows(paths))
        for done in self.describe(footage, missing, everyone):
            report(f"Describing the people in {footage.name}", done, len(missing))
        return self.gallery(paths, rows)

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def save(self, project: Project) -> None:
        """Add the new samples to a project."""
        if self._unsaved:
            new, self._unsaved = Samples.concatenate(self._unsaved), []
            for start in range(0, len(new), _ROWS_A_BATCH):
                batch = new.take(slice(start, start + _ROWS_A_BATCH))
                self._stored_in(project).add(batch.columns())

    def _stored_in(self, project: Project) -> StoredAppearances:
        maker = f"{self._model.digest} {project.fingerprint} {code_identity()}"
        return project.appearances(hashlib.sha256(maker.encode()).hexdigest()[:16])

    def _look_up(self, wanted: ScoredBoxes) -> tuple[Ints, Flags]:
        """Each box's row among the samples, and whether it has one."""
        if len(self._batches) > 1:
            self._batches = [Samples.concatenate(self._batches)]
        have, keys = _keys(self._batches[0]), _keys(wanted)
        if not len(have):
            return np.zeros(len(keys), np.int64), np.zeros(len(keys), bool)
        order = np.argsort(have)
        rows = order[np.searchsorted(have[order], keys) % len(have)]
        return rows, have[rows] == keys


def _keys(table: Samples | ScoredBoxes) -> Ints:
    """A hash of each row's frame and box, to a quarter of a pixel."""
    box = np.round(4 * table.box).astype(np.int64).astype(np.uint64)
    return np.asarray(box @ _MIXERS + table.frame.astype(np.uint64))
