"""A question with several answers."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from crowdview.gui.widgets import open_dialog

Answers = dict[str, Callable[[], object]]


def ask(
    parent: QWidget,
    question: str,
    answers: Answers,
    refusal: str = "Cancel",
    refused: Callable[[], object] = lambda: None,
) -> None:
    """Enter gives the first answer, which must therefore be safe. Esc gives `refusal`."""
    box = QMessageBox(QMessageBox.Icon.Warning, "crowdview", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(text, QMessageBox.ButtonRole.ActionRole) for text in answers]
    box.setDefaultButton(buttons[0])
    box.setEscapeButton(box.addButton(refusal, QMessageBox.ButtonRole.RejectRole))

    def answer() -> None:
        pressed = box.clickedButton()
        chosen = (run for run, b in zip(answers.values(), buttons, strict=True) if b is pressed)
        next(chosen, refused)()

    box.finished.connect(answer)
    open_dialog(box)
