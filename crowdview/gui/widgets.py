"""Small pieces that many panels share. All of them show users' text as plain text."""

import html
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPainter, QPixmap
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QBoxLayout,
    QDialog,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from crowdview.core.errors import window_text

STRETCH = None
Item = QWidget | QLayout | int | None
"""A widget, a layout, a gap in pixels, or STRETCH."""
Answers = dict[str, Callable[[], object]]


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Make a plain-text label. `role` is muted, strong, figure or title."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    return widget


def hint(text: str = "") -> QLabel:
    """Make the centred label that an empty panel shows."""
    widget = label(text, "muted", wrap=True)
    widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    widget.setMargin(16)
    return widget


def button(text: str, run: Callable[[], object], role: str = "") -> QPushButton:
    widget = QPushButton(unmnemonic(text))
    widget.setProperty("role", role)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: run())
    return widget


def panel_button(text: str, run: Callable[[], object], role: str = "") -> QPushButton:
    """Make a button that never takes the focus, so that the window's keys go on working."""
    widget = button(text, run, role)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return widget


def swatch(colour: str) -> QIcon:
    """Make an icon of one colour."""
    pixmap = QPixmap(32, 32)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(colour).darker(170))
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(5, 5, 22, 22, 5, 5)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


def row(*items: Item, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, margin, spacing)


def column(*items: Item, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing)


def _filled(layout: QBoxLayout, items: tuple[Item, ...], margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, int):
            layout.addSpacing(item)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def give_back_keys(box: QAbstractSpinBox) -> None:
    """Apply a typed value on Enter, and then let the window's keys work again."""
    box.setKeyboardTracking(False)
    box.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
    box.editingFinished.connect(box.clearFocus)
    box.installEventFilter(_FieldKeys(box))


class _FieldKeys(QObject):
    """While a field has the focus, these keys are its own, even if an action has them too."""

    _KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Up, Qt.Key.Key_Down)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_own = isinstance(event, QKeyEvent) and event.key() in self._KEYS
        if is_own and event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return False


def unmnemonic(text: str) -> str:
    """Escape `&`, which Qt reads as markup in buttons and menus."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    """Escape text for a tooltip, which Qt might otherwise take for HTML."""
    return f"<p style='white-space:pre'>{html.escape(text)}</p>"


def resize_within_screen(window: QWidget, wanted: QSize) -> None:
    """Leaves room for the title bar and border, which are unknown until the window is shown."""
    window.resize(wanted.boundedTo(window.screen().availableSize() - QSize(40, 80)))


def open_dialog(dialog: QDialog) -> None:
    """Show a dialog modally, without a nested event loop. It is deleted when it closes."""
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def show_error(parent: QWidget | None, text: Exception | str) -> None:
    """Show an error in a dialog. Whatever follows a blank line is folded away as details."""
    summary, _, details = window_text(text).partition("\n\n")
    box = _message(parent, QMessageBox.Icon.Warning, summary)
    box.setDetailedText(details)
    box.addButton(QMessageBox.StandardButton.Ok)
    open_dialog(box)


def confirm(parent: QWidget, question: str, verb: str, then: Callable[[], object]) -> None:
    """Ask a question, and call `then` if the user clicks `verb`. Enter cancels."""
    box = _message(parent, QMessageBox.Icon.Question, question)
    box.addButton(verb, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: then())
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    open_dialog(box)


def _message(parent: QWidget | None, kind: QMessageBox.Icon, text: str) -> QMessageBox:
    box = QMessageBox(kind, "crowdview", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def ask(
    parent: QWidget,
    question: str,
    answers: Answers,
    refusal: str = "Cancel",
    refused: Callable[[], object] = lambda: None,
) -> None:
    """Ask a question with a button for each answer.

    Enter gives the first answer, which must therefore be safe. Esc gives `refusal`.
    """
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
