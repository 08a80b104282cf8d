"""The bar under the canvas, and the preview that floats over its timeline."""

from PySide6.QtCore import QPoint, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QAbstractSpinBox, QFrame, QLabel, QSpinBox, QToolBar

from crowdview.draw.pictures import to_qimage
from crowdview.gui.session import Session
from crowdview.gui.thumbnails import Thumbnails
from crowdview.gui.timeline.timeline import Timeline
from crowdview.gui.widgets import column, give_back_keys, label, row

_LONGER_SIDE = 200


class HoverPreview(QFrame):
    """The thumbnail and text that float over the timeline at the pointer."""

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
        if not (frame and bar and (session_view := bar.parentWidget())):
            self.hide()
            self.picture.clear()
            return
        if self.parent() is not session_view:
            self.setParent(session_view)
        self.text.setText(self._timeline.describe(frame))
        self._show_picture()
        self.adjustSize()
        foot = self._timeline.mapTo(
            session_view, QPoint(int(self._timeline.axis().x(frame + 0.5)), -8)
        )
        left = max(0, min(foot.x() - self.width() // 2, session_view.width() - self.width()))
        self.move(left, foot.y() - self.height())
        self.show()
        self.raise_()

    def _show_picture(self) -> None:
        if self._frame and (image := self._thumbnails.get(self._frame)) is not None:
            self.picture.setPixmap(QPixmap.fromImage(to_qimage(image)))


class Transport(QFrame):
    """The bar under the canvas: play controls, frame and clock, and the timeline."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("bottomBar")
        self._playhead = playhead = session.playhead
        self.buttons = QToolBar()
        self.buttons.setIconSize(QSize(22, 22))
        self.timeline = Timeline(playhead)
        self.hover_preview = HoverPreview(session, self.timeline)
        self.frame_box = QSpinBox(minimum=1, maximum=1)
        self.frame_box.setAccessibleName("Frame")
        self.frame_box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.frame_box.setAlignment(Qt.AlignmentFlag.AlignRight)
        give_back_keys(self.frame_box)
        self._total, self.clock = label("of …", "muted"), label(role="muted")
        # A fixed size spares the window a new layout on every frame.
        self.clock.setFixedSize(self.clock.fontMetrics().size(0, "00:00:00.00   0.25x"))
        position = column(row(self.frame_box, self._total, None), self.clock, spacing=2)
        layout = row(self.buttons, position, self.timeline, margin=6)
        layout.setAlignment(position, Qt.AlignmentFlag.AlignVCenter)
        layout.setStretchFactor(self.timeline, 1)
        self.setLayout(layout)

        self.frame_box.valueChanged.connect(playhead.seek)
        playhead.indexed.connect(self._show_length)
        playhead.moved.connect(self._show_position)
        playhead.clock_changed.connect(self._show_position)
        playhead.state_changed.connect(self._show_position)
        self._show_position()

    def ask_for_frame(self) -> None:
        self._playhead.pause()
        self.frame_box.setFocus()
        self.frame_box.selectAll()

    def _show_length(self) -> None:
        self.frame_box.setMaximum(self._playhead.frame_count)
        self._total.setText(f"of {self._playhead.frame_count}")

    def _show_position(self) -> None:
        playhead = self._playhead
        with QSignalBlocker(self.frame_box):
            self.frame_box.setValue(playhead.frame)
        speed = "" if playhead.speed == 1 else f"   {playhead.speed:g}x"
        seconds = playhead.times[playhead.frame - 1]
        time = playhead.clock.text(seconds) if playhead.clock.start else clock_text(seconds)
        self.clock.setText(time + speed)


def clock_text(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes // 60}:{minutes % 60:02}:{hundredths / 100:05.2f}"
