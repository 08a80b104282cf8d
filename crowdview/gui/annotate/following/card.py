"""What following has come to: a card for the bench, and the proposal on the canvas."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPen
from PySide6.QtWidgets import QWidget

from crowdview.draw.scene import Scene
from crowdview.draw.strokes import INK, Stroke, draw_boxes, draw_tag, faded
from crowdview.draw.viewport import Viewport
from crowdview.formats.values import counted
from crowdview.gui import theme
from crowdview.gui.annotate.following.follower import Following
from crowdview.gui.session import Session
from crowdview.gui.widgets import button, column, label, row
from crowdview.track.following.view import Stop

_COLOUR = "#B6FF3C"
_PROPOSED = Stroke(2, (4, 2), halo=0.7, fill=0.1)
_PATH_FRAMES = 250
"""The path is drawn for so many frames on either side."""
_REASONS = {
    Stop.FOOTAGE: "end of the footage",
    Stop.EDGE: "edge of the picture",
    Stop.KEY: "your keyframe",
    Stop.LOST: "lost from sight",
    Stop.TAKEN: "meets someone labelled",
    Stop.GUESSED: "unseen, so guessed",
}


class FollowingCard(QWidget):
    def __init__(self, session: Session, following: Following) -> None:
        super().__init__()
        self._session, self._following = session, following
        self.title, self.advice = label(role="strong"), label(role="muted", wrap=True)
        self.stops = [button("", partial(self._go_to, end), "card") for end in range(2)]
        self._accept, self._drop = (
            button("Accept", following.accept, "primary"),
            button("", following.drop),
        )
        for each in (*self.stops, self._accept, self._drop):
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        verdicts = row(self._accept, self._drop)
        self.setLayout(column(self.title, *self.stops, self.advice, verdicts, margin=5, spacing=4))
        following.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        following, offer = self._following, self._following.offer
        if following.busy:
            title, leave = f"Following, at frame {following.reached:,}", "Cancel"
        elif offer:
            keys = counted(int(offer.rows.keyframe.sum()), "keyframe")
            title, leave = f"{counted(len(offer.rows), 'box')}, {keys}", "Reject"
        else:
            title, leave = "Where following stopped", "Close"
        self.title.setText(title)
        self._drop.setText(leave)
        self._accept.setVisible(bool(offer))
        for stop, trail in zip(self.stops, following.trails, strict=False):
            at_start = trail.stop is Stop.FOOTAGE and stop is self.stops[0]
            reason = "start of the footage" if at_start else _REASONS[trail.stop]
            stop.setText(f"{trail.stop_frame:,}: {reason}")
            stop.setIcon(_icon(trail.stop, back=stop is self.stops[0]))
        for stop in self.stops:
            stop.setVisible(bool(following.trails))
        first = "Accept" if offer else "Go there"
        self.advice.setText(f"{first}, put a box on the person where they show, and follow again.")
        self.advice.setVisible(any(t.stop.is_unsure for t in following.trails))
        self.setVisible(following.busy or bool(following.trails))

    def _go_to(self, end: int) -> None:
        self._session.playhead.seek(self._following.trails[end].stop_frame)


def _icon(stop: Stop, *, back: bool) -> QIcon:
    if stop.is_unsure:
        return theme.icon("alert", "#E69F00")
    return theme.icon("arrow-collapse-left" if back else "arrow-collapse-right")


def paint_offer(following: Following, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
    """The path of the feet, and the box on this frame."""
    if (offer := following.offer) is None:
        return
    rows = offer.rows
    here = int(np.searchsorted(rows.frame, scene.frame))
    near = rows.box[max(here - _PATH_FRAMES, 0) : here + _PATH_FRAMES]
    feet = [viewport.point(x + width / 2, y + height) for x, y, width, height in near.tolist()]
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for pen in (QPen(faded(INK, 0.5), 4), QPen(faded(_COLOUR, 1), 2)):
        painter.setPen(pen)
        painter.drawPolyline(feet)
    painter.restore()
    if scene.frame != offer.proposal.start.frame[0]:
        for box in rows.on_frame(scene.frame).box:
            draw_boxes(painter, viewport.boxes(box[None]), _COLOUR, _PROPOSED)
            draw_tag(painter, viewport, viewport.rect(box), "Proposed", _COLOUR)
