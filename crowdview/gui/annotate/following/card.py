"""What following has come to, and what can be done about it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QWidget

from crowdview.formats.values import counted
from crowdview.gui import theme
from crowdview.gui.annotate.following.follower import Follower
from crowdview.gui.session import Session
from crowdview.gui.widgets import button, column, label, row
from crowdview.tracking.following import StopReason

_REASONS = {
    StopReason.FOOTAGE: "end of the footage",
    StopReason.EDGE: "edge of the picture",
    StopReason.KEY: "your keyframe",
    StopReason.LOST: "lost from sight",
    StopReason.TAKEN: "meets someone labelled",
    StopReason.GUESSED: "unseen, so guessed",
}


class FollowingCard(QWidget):
    def __init__(self, session: Session, follower: Follower) -> None:
        super().__init__()
        self._session, self._follower = session, follower
        self.title, self.advice = label(role="strong"), label(role="muted", wrap=True)
        self.stops = [button("", partial(self._go_to, end), "card") for end in range(2)]
        self._accept, self._drop = (
            button("Accept", follower.accept, "primary"),
            button("", follower.drop),
        )
        for each in (*self.stops, self._accept, self._drop):
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        verdicts = row(self._accept, self._drop)
        self.setLayout(column(self.title, *self.stops, self.advice, verdicts, margin=5, spacing=4))
        follower.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        follower, offer = self._follower, self._follower.offer
        if follower.busy:
            title, leave = f"Following, at frame {follower.reached:,}", "Cancel"
        elif offer:
            keys = counted(int(offer.rows.keyframe.sum()), "keyframe")
            title, leave = f"{counted(len(offer.rows), 'box')}, {keys}", "Reject"
        else:
            title, leave = "Where following stopped", "Close"
        self.title.setText(title)
        self._drop.setText(leave)
        self._accept.setVisible(bool(offer))
        for stop, trail in zip(self.stops, follower.trails, strict=False):
            at_start = trail.stop is StopReason.FOOTAGE and stop is self.stops[0]
            reason = "start of the footage" if at_start else _REASONS[trail.stop]
            stop.setText(f"{trail.stop_frame:,}: {reason}")
            stop.setIcon(_icon(trail.stop, back=stop is self.stops[0]))
        for stop in self.stops:
            stop.setVisible(bool(follower.trails))
        first = "Accept" if offer else "Go there"
        self.advice.setText(f"{first}, put a box on the person where they show, and follow again.")
        self.advice.setVisible(any(t.stop.is_unsure for t in follower.trails))
        self.setVisible(follower.busy or bool(follower.trails))

    def _go_to(self, end: int) -> None:
        self._session.playhead.seek(self._follower.trails[end].stop_frame)


def _icon(stop: StopReason, *, back: bool) -> QIcon:
    if stop.is_unsure:
        return theme.icon("alert", "#E69F00")
    return theme.icon("arrow-collapse-left" if back else "arrow-collapse-right")
