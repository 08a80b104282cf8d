"""Which run Review counts."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from crowdview.gui.session.runs import Runs
from crowdview.gui.widgets import column, label, row


class Source(QWidget):
    """It takes no room while there is one run, with its usual cut-off."""

    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self._runs = runs
        self.choice, self.cutoff = QComboBox(minimumContentsLength=8), label(role="muted")
        self.choice.setAccessibleName("People found by")
        self.choice.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.choice.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.choice.activated.connect(lambda index: runs.show(runs.all[index]))
        line = row(label("People found by", "muted"), self.choice, self.cutoff, margin=8)
        line.setStretchFactor(self.choice, 1)
        self._line = QWidget(self)
        self._line.setLayout(line)
        self.setLayout(column(self._line))
        for signal in (runs.listed, runs.shown_changed, runs.cutoff_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        runs, shown = self._runs, self._runs.shown
        self.choice.clear()
        self.choice.addItems([run.name for run in runs.all])
        self.choice.setCurrentIndex(runs.all.index(shown) if shown in runs.all else -1)
        is_unusual = bool(shown and runs.cutoff != shown.scores.cutoff)
        self.cutoff.setText(f"cut-off {runs.cutoff:g}" if is_unusual else "")
        self._line.setVisible(len(runs.all) > 1 or is_unusual)
