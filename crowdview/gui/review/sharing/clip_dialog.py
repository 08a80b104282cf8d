"""Choosing what a clip or a still shows."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFormLayout, QSpinBox, QWidget

from crowdview.analytics.clock import duration_text
from crowdview.gui.files.choosing import choose_output
from crowdview.gui.review.model import Choices, Review
from crowdview.gui.review.sharing.exporting import Exporting
from crowdview.gui.widgets import STRETCH, button, column, label, open_dialog, row

_PIXELATIONS = ("Nobody", "Everyone", "Everyone but the chosen person")


class ClipDialog(QDialog):
    def __init__(self, review: Review, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Save a clip or a still")
        self._review, self._parent, playhead = review, parent, review.session.playhead
        playhead.pause()
        frames, choices = review.frames_to_export(), review.choices
        self.first = QSpinBox(minimum=1, maximum=playhead.frame_count, value=frames[0])
        self.last = QSpinBox(minimum=1, maximum=playhead.frame_count, value=frames[-1])
        self.boxes, self.clock = QCheckBox("&Boxes around people"), QCheckBox("&Clock")
        self.boxes.setChecked(choices.boxes)
        self.clock.setChecked(choices.clock)
        self.pixelate, can_spare = QComboBox(), bool(len(review.person.path))
        self.pixelate.addItems(_PIXELATIONS[: 2 + can_spare])
        self.pixelate.setCurrentIndex(choices.pixelate * (1 + (choices.spare and can_spare)))
        self._span = label(role="muted")
        form = QFormLayout()
        form.addRow("Frames", row(self.first, label("to"), self.last, STRETCH))
        form.addRow("", self._span)
        form.addRow("&Pixelate", self.pixelate)
        if not can_spare:
            form.addRow("", label("To leave one person clear, click them first.", "muted"))
        form.addRow("Show", row(self.boxes, self.clock, STRETCH, spacing=14))
        self._save = button(
            "Save the clip…", lambda: self._export(self._frames(), ".mp4"), "primary"
        )
        self._save.setDefault(True)
        one = range(playhead.frame, playhead.frame + 1)
        still = button("Save this frame…", lambda: self._export(one, ".png"))
        look, cancel = button("Preview pixelation", self._preview), button("Cancel", self.reject)
        self.setLayout(column(form, 8, row(look, STRETCH, cancel, still, self._save), margin=16))
        for box in (self.first, self.last):
            box.valueChanged.connect(self._show_span)
        self._show_span()
        self.pixelate.setFocus()

    def _frames(self) -> range:
        return range(self.first.value(), self.last.value() + 1)

    def _show_span(self) -> None:
        frames, review, text = self._frames(), self._review, "The clip ends before it starts."
        if frames:
            length = duration_text(len(frames) / review.session.playhead.fps)
            text = f"{review.time_text(frames[0])} to {review.time_text(frames[-1])}, {length}"
        self._span.setText(text)
        self._save.setEnabled(bool(frames))

    def _keep_choices(self) -> None:
        who = self.pixelate.currentIndex()
        self._review.choices = Choices(
            self.boxes.isChecked(), self.clock.isChecked(), who > 0, who > 1
        )
        self.accept()

    def _preview(self) -> None:
        self._review.set_clip(self._frames() or None)
        self._keep_choices()
        if not self._review.previews:
            toggle_preview(self._review)

    def _export(self, frames: range, suffix: str) -> None:
        review, parent = self._review, self._parent
        self._keep_choices()

        def save(path: Path) -> None:
            open_dialog(Exporting(review, parent, frames, path))

        span = "-".join(map(str, dict.fromkeys([frames[0], frames[-1]])))
        name = f"{review.session.footage.path.resolve().stem}-{span}{suffix}"
        choose_output(parent, "Save as", save, name)


def toggle_preview(review: Review) -> None:
    """Whoever has previewed pixelation expects it in the export."""
    review.toggle("previews")
    review.choices.pixelate |= review.previews
