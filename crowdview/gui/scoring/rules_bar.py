"""The choice of protocol and IoU."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QWidget

from crowdview.evaluate import PROTOCOLS
from crowdview.gui.session.score import Score
from crowdview.gui.widgets import give_back_keys, row


class RulesBar(QWidget):
    def __init__(self, score: Score) -> None:
        super().__init__()
        self._score = score
        self.protocol = choice("Protocol")
        self.protocol.setToolTip("Protocol: the rules by which detections are scored")
        for index, protocol in enumerate(PROTOCOLS.values()):
            self.protocol.addItem(protocol.name)
            self.protocol.setItemData(index, protocol.summary, Qt.ItemDataRole.ToolTipRole)
        self.iou = QDoubleSpinBox(prefix="IoU ", minimum=0.05, maximum=1, singleStep=0.05)
        self.iou.setAccessibleName("IoU")
        self.iou.setFixedWidth(self.fontMetrics().horizontalAdvance("IoU 0.00") + 44)
        give_back_keys(self.iou)
        self.setLayout(row(self.protocol, self.iou))
        self.protocol.textActivated.connect(score.set_rules)
        self.iou.valueChanged.connect(lambda iou: score.set_rules(score.rules.name, iou))
        score.rules_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        rules = self._score.rules
        self.protocol.setCurrentText(rules.name)
        with QSignalBlocker(self.iou):
            self.iou.setValue(rules.ious[0])


def choice(name: str, *items: str) -> QComboBox:
    """A list to choose from, which leaves the window its keys."""
    box = QComboBox()
    box.setAccessibleName(name)
    box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    box.addItems(items)
    return box
