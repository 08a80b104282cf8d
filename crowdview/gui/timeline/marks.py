"""A lane of single moments, which takes no room while there are none."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from crowdview.gui.session import Session
from crowdview.gui.timeline.lane import Axis, Lane

_HEIGHT, _REACH = 12, 5


class MarkLane(Lane):
    """A click near a mark goes to its very frame."""

    def __init__(
        self, session: Session, title: str, colour: str, marks: Callable[[], list[tuple[int, str]]]
    ) -> None:
        super().__init__(session)
        self.title, self._colour, self._marks = title, colour, marks
        self._playhead, self._reach = session.playhead, 0.0
        self.refresh()

    def refresh(self) -> None:
        self.height = _HEIGHT if self._marks() else 0
        self.changed.emit()

    def paint(self, painter: QPainter, area: QRectF, axis: Axis) -> None:
        self._reach = _REACH / axis.frame_width
        for frame, _ in self._marks():
            mark = QRectF(axis.x(frame + 0.5) - 3, area.top() + 1, 6, area.height() - 2)
            painter.fillRect(mark, QColor(self._colour))

    def describe(self, frame: int) -> str:
        return "".join(text for _, text in self._nearest(frame))

    def press(self, frame: int, place: QPointF) -> None:
        for marked, _ in self._nearest(frame):
            self._playhead.seek(marked)

    def _nearest(self, frame: int) -> list[tuple[int, str]]:
        near = [mark for mark in self._marks() if abs(mark[0] - frame) <= self._reach]
        return sorted(near, key=lambda mark: abs(mark[0] - frame))[:1]
