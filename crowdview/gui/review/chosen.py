"""The person who is chosen in Review."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from crowdview.analytics.corrections import NOT_FOUND, Anchor, rows_at
from crowdview.analytics.geometry import ScoredBoxes
from crowdview.core.arrays import Boxes
from crowdview.core.table import NO_TRACK
from crowdview.gui.review.live_counts import LiveCounts
from crowdview.gui.session import Session

_SHARE_OF_VIEW, _STEADYING_SECONDS = 0.35, 0.5


class ChosenPerson(QObject):
    """The person whom the operator has chosen, and whom the view may follow.

    They are remembered by one box, since people are numbered anew as analysis goes on.
    """

    chosen = Signal()
    clicked = Signal()
    """After `chosen`, if it was done with the mouse."""

    def __init__(self, session: Session, tally: LiveCounts) -> None:
        super().__init__(session)
        self.path = ScoredBoxes.none()
        """Their boxes, in frame order."""
        self.following = self.is_flagged = False
        self._session, self._tally = session, tally
        self.anchor: Anchor | None = None
        tally.changed.connect(self._find_again)
        session.playhead.moved.connect(self._keep_up)

    @property
    def number(self) -> int | None:
        """Their number, if they count and have a track."""
        track = int(next(iter(self.path.track), NO_TRACK))
        return None if track == NO_TRACK or self.is_flagged else track

    def in_view(self) -> ScoredBoxes:
        """Everyone who counts on the frame in view."""
        frame, counts = self._session.playhead.frame, self._tally.counts
        return counts.people.everyone.between(frame, frame) if counts else ScoredBoxes.none()

    def box(self) -> Boxes | None:
        """Return their box on the frame in view, if they have one."""
        frame = self._session.playhead.frame
        return next(iter(self.path.between(frame, frame).box), None)

    def choose(self, box: Boxes | None, frame: int | None = None) -> None:
        """Choose the person with this box, on this frame or else the one in view."""
        frame = frame or self._session.playhead.frame
        self.anchor = None if box is None else Anchor(frame, tuple(box.tolist()))
        self._find_again()
        if box is None and self.following:
            self.toggle_following()
        self.chosen.emit()
        self._session.changed.emit()

    def choose_next(self, step: int, at: tuple[float, float] | None = None) -> None:
        """Choose the next person from left to right, or the next of those at the point `at`."""
        boxes, now = self._choosable(self._session.playhead.frame).box, self.box()
        if at:
            boxes = boxes[((boxes[:, :2] <= at) & (at <= boxes[:, :2] + boxes[:, 2:])).all(axis=1)]
        boxes = boxes[np.argsort(boxes[:, 3 if at else 0], kind="stable")]
        indices = [] if now is None else np.flatnonzero((boxes == now).all(axis=1)).tolist()
        index = indices[0] + step if indices else min(step, 0)
        self.choose(boxes[index % len(boxes)] if len(boxes) else None)

    def toggle_following(self) -> None:
        if not self.following and self.box() is None:
            self.choose_next(1)
        self.following = not self.following and self.box() is not None
        if self.following and (box := self.box()) is not None:
            self._session.camera.look_at(box, _SHARE_OF_VIEW)
        else:
            self._session.camera.fit()

    def _choosable(self, frame: int) -> ScoredBoxes:
        """Those who count on a frame, followed by those who are flagged."""
        if not (counts := self._tally.counts):
            return ScoredBoxes.none()
        tables = counts.people.everyone, counts.people.flagged
        return ScoredBoxes.concatenate([table.between(frame, frame) for table in tables])

    def _find_again(self) -> None:
        self.path, self.is_flagged, counts = ScoredBoxes.none(), False, self._tally.counts
        if not (self.anchor and counts):
            return
        frame, people = self.anchor.frame, counts.people
        there = self._choosable(frame)
        if (row := rows_at(there, [self.anchor])[0]) == NOT_FOUND:
            return
        person, self.is_flagged = (
            there.track[row],
            row >= len(people.everyone.between(frame, frame)),
        )
        if person == NO_TRACK:
            self.path = there.take(slice(row, row + 1))
        elif self.is_flagged:
            self.path = people.flagged.take(people.flagged.track == person)
        else:
            self.path = people.path_of(person)

    def _keep_up(self) -> None:
        playhead = self._session.playhead
        reach = round(_STEADYING_SECONDS * playhead.fps)
        near = self.path.between(playhead.frame - reach, playhead.frame + reach)
        if self.following and len(near):
            self._session.camera.look_at(near.box.mean(axis=0))
