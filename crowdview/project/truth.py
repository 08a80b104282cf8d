"""The truth at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from crowdview.core.arrays import Flags, Ints
from crowdview.core.frames import ALL_FRAMES
from crowdview.core.labels import FrameInfo, Labels
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.project.blocks import Blocks, TrackList, joined
from crowdview.project.edit import Edit, TruthState, owners

_REVISIONS = count()


@dataclass(frozen=True)
class TruthMetadata:
    """What came with the labels, which no edit changes."""

    frames: Mapping[int, FrameInfo]
    class_ids: Mapping[str, int]
    size: tuple[int, int] | None
    source: str | None
    """The file or the run that they came from."""


@dataclass(frozen=True, eq=False)
class Truth:
    """An immutable snapshot of the truth, for any thread. `after` gives the next one."""

    boxes: Blocks
    outside: Blocks
    state: TruthState
    details: TruthMetadata
    imported: "Truth | None" = None
    """None if this is the truth as it was imported."""
    revision: int = field(init=False, default_factory=lambda: next(_REVISIONS))

    @classmethod
    def of(cls, labels: Labels | None = None, source: str | None = None) -> "Truth":
        """Make a truth from labels. With none, no frame is labelled yet."""
        labels = labels or Labels(BoxTable.build(), covered=np.zeros(0, np.int64))
        return cls(
            Blocks.of(labels.boxes),
            Blocks.of(labels.outside),
            TruthState(labels.classes, labels.person_classes, labels.covered),
            TruthMetadata(labels.frames, labels.class_ids, labels.size, source),
        )

    def after(self, edit: Edit) -> "Truth":
        """What the edit would give. Nothing is saved, so this is also the preview of a drag."""
        return replace(
            self,
            boxes=self.boxes.patched(edit.boxes),
            outside=self.outside.patched(edit.outside),
            state=edit.states[1] if edit.states else self.state,
            imported=self.original,
        )

    @property
    def original(self) -> "Truth":
        return self.imported or self

    @property
    def is_blank(self) -> bool:
        """Whether no frame is labelled."""
        checked = self.state.checked
        return not self.boxes.blocks and checked is not None and not len(checked)

    @property
    def box_count(self) -> int:
        return len(self.boxes)

    @property
    def adopted_count(self) -> int:
        return sum(block.adopted for block in self.boxes.blocks.values())

    def labels(self, frames: ArrayLike | None = None) -> Labels:
        """All of it for export and scoring, or just the part on some frames."""
        state, details = self.state, self.details
        if frames is None:
            boxes, outside, covered = self.boxes.table(), self.outside.table(), state.checked
        else:
            boxes, outside = self.boxes.on_frames(frames), self.outside.on_frames(frames)
            covered = np.asarray(frames, np.int64)[self.is_checked(frames)]
        # A frame with a box counts as labelled, or that box would be shown but not scored.
        covered = None if covered is None else np.union1d(covered, boxes.frame)
        return Labels(
            boxes,
            state.classes,
            state.person_classes,
            outside,
            details.frames,
            covered,
            details.class_ids,
            details.size,
        )

    def on_frame(self, frame: int) -> BoxTable:
        return self.boxes.on_frames([frame])

    def pick(self, frame: int, ids: ArrayLike) -> BoxTable:
        """The rows with these ids on a frame."""
        rows = self.on_frame(frame)
        return rows.take(np.isin(rows.id, ids))

    def track(self, track: int, frames: range = ALL_FRAMES) -> BoxTable:
        return self.boxes.of_tracks([track], frames)

    def along(self, rows: BoxTable, frames: range = ALL_FRAMES) -> BoxTable:
        """The boxes on `frames` of these rows' tracks, and those of the rows that have no track."""
        tracked = self.boxes.of_tracks(rows.track.tolist(), frames)
        return joined([tracked, rows.take(rows.track == NO_TRACK)]).in_frame_order()

    def tracks(self) -> TrackList:
        return self.boxes.track_list()

    def keyframes_around(self, track: int, frame: int) -> tuple[int | None, int | None]:
        """The track's nearest keyframes or outside marks before and after a frame."""
        rows = self.boxes.around([track], frame, frame)
        keys = np.union1d(rows.frame[rows.keyframe], self.outside.of_tracks([track]).frame)
        earlier, later = keys[keys < frame].tolist(), keys[keys > frame].tolist()
        return max(earlier, default=None), min(later, default=None)

    def is_checked(self, frames: ArrayLike) -> Flags:
        wanted, checked = np.asarray(frames, np.int64), self.state.checked
        if checked is None:
            return np.ones(wanted.shape, bool)
        return np.searchsorted(checked, wanted, "right") > np.searchsorted(checked, wanted)

    def is_locked(self, rows: BoxTable) -> Flags:
        return np.isin(owners(rows), list(self.state.locked))

    def is_hidden(self, rows: BoxTable) -> Flags:
        return np.isin(owners(rows), list(self.state.hidden))

    @cached_property
    def step(self) -> int:
        """The stride of the labelled frames: above 1 where the import labelled one in so many."""
        given, checked = self.original.state.checked, self.state.checked
        if given is None or checked is None or len(given) < 3:
            return 1
        steps = np.diff(given)
        if steps.min() != steps.max():
            return 1
        return int(np.gcd.reduce(checked - given[0], initial=steps[0]))

    def new_ids(self, how_many: int) -> Ints:
        """Unused box ids. They pass the original's too, so none is that of a deleted box."""
        highest = (block.highest_id for part in self._parts() for block in part.blocks.values())
        taken = [NO_TRACK - 1 - owner for owner in self.state.hidden]
        return max([0, *highest, *taken]) + 1 + np.arange(how_many)

    def new_tracks(self, how_many: int) -> Ints:
        highest = (block.highest_track for part in self._parts() for block in part.blocks.values())
        return max([0, *highest, *self.state.hidden]) + 1 + np.arange(how_many)

    def _parts(self) -> tuple[Blocks, ...]:
        return self.boxes, self.outside, self.original.boxes, self.original.outside
