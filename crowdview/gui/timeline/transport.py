"""The bar under the canvas: play controls, frame and clock, and the timeline."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QAbstractSpinBox, QFrame, QSpinBox, QToolBar

from crowdview.gui.session import Session
from crowdview.gui.timeline.glimpse import Glimpse
from crowdview.gui.timeline.timeline import Timeline
from crowdview.gui.widgets import column, give_back_keys, label, row


class Transport(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("bottomBar")
        self._playhead = playhead = session.playhead
        self.buttons = QToolBar()
        self.buttons.setIconSize(QSize(22, 22))
        self.timeline = Timeline(playhead)
        self.glimpse = Glimpse(session, self.timeline)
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
