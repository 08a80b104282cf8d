"""The dialogs in which Review asks for a text, an interval or a rule."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QSpinBox, QWidget

from crowdview.analytics.events import Rule, RuleKind
from crowdview.analytics.places import of_kind
from crowdview.core.errors import CrowdviewError, window_text
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.widgets import STRETCH, button, column, label, open_dialog, row

_KINDS: dict[RuleKind, tuple[str, str, int]] = {
    "enters": ("Someone enters", "", 0),
    "more": ("More than", " people", 3),
    "stays": ("Someone stays over", " seconds", 30),
    "crosses": ("Someone crosses", "", 0),
}
_INTERVALS = {"10 seconds": 10, "minute": 60, "5 minutes": 300, "15 minutes": 900, "hour": 3600}
_MOST_LETTERS = 1000


class TextDialog(QDialog):
    """Asks for a line of text. It stays open, with the reason, if `then` refuses it."""

    def __init__(
        self, parent: QWidget, question: str, text: str, then: Callable[[str], object]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("crowdview")
        self.setMinimumWidth(400)
        self._then = then
        self.field, self.problem = QLineEdit(text, maxLength=_MOST_LETTERS), label(wrap=True)
        self.field.selectAll()
        done = button("OK", self._answer, "primary")
        done.setDefault(True)
        buttons = row(STRETCH, button("Cancel", self.reject), done)
        self.setLayout(column(label(question), self.field, self.problem, buttons, margin=16))

    def _answer(self) -> None:
        try:
            self._then(self.field.text().strip())
        except CrowdviewError as error:
            self.problem.setText(window_text(error))
        else:
            self.accept()


def ask_text(parent: QWidget, question: str, text: str, then: Callable[[str], object]) -> None:
    open_dialog(TextDialog(parent, question, text, then))


class IntervalDialog(QDialog):
    """Asks how many seconds each row of the counts covers."""

    def __init__(self, parent: QWidget, then: Callable[[int], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Save the counts")
        self.interval = QComboBox()
        self.interval.addItems(list(_INTERVALS))
        self.interval.setCurrentText("minute")
        save = button("Save…", self.accept, "primary")
        save.setDefault(True)
        question = row(label("One row for every"), self.interval, STRETCH)
        buttons = row(STRETCH, button("Cancel", self.reject), save)
        self.setLayout(column(question, 8, buttons, margin=16))
        self.accepted.connect(lambda: then(_INTERVALS[self.interval.currentText()]))


class RuleDialog(QDialog):
    """Asks for a rule that lists events."""

    def __init__(self, review: ReviewModel, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Add a rule")
        self._review = review
        self.kind, self.amount, self.place = QComboBox(), QSpinBox(maximum=86_400), QComboBox()
        for kind, (text, *_) in _KINDS.items():
            if kind != "crosses" or of_kind(review.places.all(), "line"):
                self.kind.addItem(text, kind)
        self.place.setMinimumWidth(170)
        add = button("Add", self._add, "primary")
        add.setDefault(True)
        sentence = row(self.kind, self.amount, self.place)
        buttons = row(STRETCH, button("Cancel", self.reject), add)
        self.setLayout(column(label("List an event when"), sentence, 8, buttons, margin=16))
        self.kind.currentIndexChanged.connect(self._fit_kind)
        self._fit_kind()

    def _fit_kind(self) -> None:
        kind = self.kind.currentData()
        _, unit, usual = _KINDS[kind]
        self.amount.setVisible(bool(unit))
        self.amount.setSuffix(unit)
        self.amount.setValue(usual)
        self.place.clear()
        within = "in " * bool(unit)
        for place in of_kind(self._review.places.all(), "line" if kind == "crosses" else "zone"):
            self.place.addItem(within + place.name, place.name)
        if kind != "crosses":
            self.place.addItem(within + "the picture", "")

    def _add(self) -> None:
        rule = Rule(self.kind.currentData(), self.place.currentData(), self.amount.value())
        self._review.rules.adopt(rule)
        self.accept()
