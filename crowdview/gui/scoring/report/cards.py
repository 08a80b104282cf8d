"""A row of large buttons, each with its figures, of which one is chosen."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QPushButton, QWidget

from crowdview.gui.widgets import row


class Cards(QWidget):
    def __init__(self, count: int) -> None:
        super().__init__()
        self.group = QButtonGroup(self)
        self.buttons = [QPushButton() for _ in range(count)]
        for index, card in enumerate(self.buttons):
            card.setCheckable(True)
            card.setProperty("role", "card")
            card.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.group.addButton(card, index)
        self.buttons[0].setChecked(True)
        self.setLayout(row(*self.buttons, spacing=8))

    @property
    def chosen(self) -> int:
        return self.group.checkedId()
