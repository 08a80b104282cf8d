"""Small dialogs that ask for a number or two."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QDoubleSpinBox, QSpinBox, QWidget

from crowdview.gui.annotate.editor import Editor
from crowdview.gui.widgets import STRETCH, column, label, open_dialog, row


class Question(QDialog):
    def __init__(self, editor: Editor, title: str, verb: str, *parts: QWidget | str) -> None:
        super().__init__(editor.widget)
        editor.session.playhead.pause()
        self.setWindowTitle(title)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        line = row(*(label(part) if isinstance(part, str) else part for part in parts), STRETCH)
        self.setLayout(column(line, buttons, margin=14, spacing=14))

    def ask(self, first: QSpinBox | QDoubleSpinBox, then: Callable[[], object]) -> None:
        self.accepted.connect(then)
        first.setFocus()
        first.selectAll()
        open_dialog(self)


def ask_frame(editor: Editor, verb: str, frame: int, then: Callable[[int], object]) -> None:
    box = frame_box(editor, frame)
    question = Question(editor, verb, verb, "Hold the selection still as far as frame", box)
    question.ask(box, lambda: then(box.value()))


def ask_frames(
    editor: Editor, title: str, verb: str, frames: range, then: Callable[[range], object]
) -> None:
    first, last = frame_box(editor, frames[0]), frame_box(editor, frames[-1])
    question = Question(editor, title, verb, f"{title}, from frame", first, "to", last)
    question.ask(first, lambda: then(frames_between(first, last)))


def ask_tolerance(editor: Editor, then: Callable[[float], object]) -> None:
    box = QDoubleSpinBox(decimals=1, maximum=100, singleStep=0.5, value=1, suffix=" px")
    question = Question(editor, "Thin to keyframes", "Thin", "Let no edge move by more than", box)
    question.ask(box, lambda: then(box.value()))


def frame_box(editor: Editor, frame: int) -> QSpinBox:
    box = QSpinBox(minimum=1, maximum=editor.session.playhead.frame_count)
    box.setValue(frame)
    return box


def frames_between(first: QSpinBox, last: QSpinBox) -> range:
    start, end = sorted((first.value(), last.value()))
    return range(start, end + 1)
