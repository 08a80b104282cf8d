"""The picture and words that float over the timeline at the pointer."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QFrame, QLabel

from crowdview.draw.pictures import to_qimage
from crowdview.gui.session import Session
from crowdview.gui.thumbnails import Thumbnails
from crowdview.gui.timeline.timeline import Timeline
from crowdview.gui.widgets import column, label

_LONGER_SIDE = 200


class Glimpse(QFrame):
    def __init__(self, session: Session, timeline: Timeline) -> None:
        super().__init__(timeline)
        self.setObjectName("toast")
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        sides = session.footage.width, session.footage.height
        width, height = (max(1, round(_LONGER_SIDE * side / max(sides))) for side in sides)
        self.picture, self.text = QLabel(), label(wrap=True)
        self.picture.setFixedSize(width, height)
        self.picture.setScaledContents(True)
        self.text.setFixedWidth(_LONGER_SIDE)
        self.setLayout(column(self.picture, self.text, margin=6, spacing=4))
        self.hide()
        self._timeline, self._frame = timeline, 0
        self._thumbnails = Thumbnails(self, session, (width, height), 1)
        self._thumbnails.arrived.connect(self._show_picture)
        timeline.pointed_at.connect(self._point_at)

    def _point_at(self, frame: int) -> None:
        self._frame = frame
        bar = self._timeline.parentWidget()
        if not (frame and bar and (desk := bar.parentWidget())):
            self.hide()
            self.picture.clear()
            return
        if self.parent() is not desk:
            self.setParent(desk)
        self.text.setText(self._timeline.describe(frame))
        self._show_picture()
        self.adjustSize()
        foot = self._timeline.mapTo(desk, QPoint(int(self._timeline.axis().x(frame + 0.5)), -8))
        left = max(0, min(foot.x() - self.width() // 2, desk.width() - self.width()))
        self.move(left, foot.y() - self.height())
        self.show()
        self.raise_()

    def _show_picture(self) -> None:
        if self._frame and (image := self._thumbnails.get(self._frame)) is not None:
            self.picture.setPixmap(QPixmap.fromImage(to_qimage(image)))
