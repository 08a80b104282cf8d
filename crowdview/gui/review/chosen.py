"""The one person who is chosen, and the view that follows them."""

import numpy as np
from PySide6.QtCore import QObject

from crowdview.analytics.found import Found
from crowdview.core.arrays import Boxes
from crowdview.core.boxes import iou
from crowdview.core.table import NO_TRACK
from crowdview.gui.review.tally import Tally
from crowdview.gui.session import Session

_SAME_PERSON, _SHARE_OF_VIEW, _STEADYING_SECONDS = 0.5, 0.35, 0.5


class ChosenPerson(QObject):
    """Remembered by one box, since people are numbered anew as analysis goes on."""

    def __init__(self, session: Session, tally: Tally) -> None:
        super().__init__(session)
        self.path = Found.none()
        """Their boxes, in frame order."""
        self.following = False
        self._session, self._tally = session, tally
        self._anchor: tuple[int, Boxes] | None = None
        tally.changed.connect(self._find_again)
        session.playhead.moved.connect(self._keep_up)

    def in_view(self) -> Found:
        """Everyone on the frame in view."""
        frame, counts = self._session.playhead.frame, self._tally.counts
        return counts.people.everyone.between(frame, frame) if counts else Found.none()

    def box(self) -> Boxes | None:
        """On the frame in view."""
        frame = self._session.playhead.frame
        return next(iter(self.path.between(frame, frame).box), None)

    def choose(self, box: Boxes | None) -> None:
        self._anchor = None if box is None else (self._session.playhead.frame, box)
        self._find_again()
        if box is None and self.following:
            self.toggle_following()
        self._session.changed.emit()

    def choose_next(self, step: int, at: tuple[float, float] | None = None) -> None:
        """From left to right among those in view, or among those at a point."""
        boxes, now = self.in_view().box, self.box()
        if at:
            boxes = boxes[((boxes[:, :2] <= at) & (at <= boxes[:, :2] + boxes[:, 2:])).all(axis=1)]
        boxes = boxes[np.argsort(boxes[:, 3 if at else 0], kind="stable")]
        places = [] if now is None else np.flatnonzero((boxes == now).all(axis=1)).tolist()
        place = places[0] + step if places else min(step, 0)
        self.choose(boxes[place % len(boxes)] if len(boxes) else None)

    def toggle_following(self) -> None:
        if not self.following and self.box() is None:
            self.choose_next(1)
        self.following = not self.following and self.box() is not None
        if self.following and (box := self.box()) is not None:
            self._session.camera.look_at(box, _SHARE_OF_VIEW)
        else:
            self._session.camera.fit()

    def _find_again(self) -> None:
        self.path, counts = Found.none(), self._tally.counts
        if not (self._anchor and counts):
            return
        frame, box = self._anchor
        there = counts.people.everyone.between(frame, frame)
        overlap = iou(there.box, box)
        if len(there) and overlap.max() > _SAME_PERSON:
            self.path = there.take(np.array([overlap.argmax()]))
            if (person := int(self.path.track[0])) != NO_TRACK:
                self.path = counts.people.paths.take(counts.people.rows_of(person))

    def _keep_up(self) -> None:
        playhead = self._session.playhead
        reach = round(_STEADYING_SECONDS * playhead.fps)
        near = self.path.between(playhead.frame - reach, playhead.frame + reach)
        if self.following and len(near):
            self._session.camera.look_at(near.box.mean(axis=0))
