"""Which run Review counts."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from crowdview.gui.session.runs import Runs
from crowdview.gui.widgets import column, label, row


class Source(QWidget):
    """It takes no room while there is one run, of this footage, with its usual cut-off."""

    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self._runs = runs
        self.choice, self.cutoff = QComboBox(minimumContentsLength=8), label(role="muted")
        self.warning = label(role="strong", wrap=True)
        self.warning.setContentsMargins(8, 0, 8, 8)
        self.choice.setPlaceholderText("None yet")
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
        self.setLayout(column(self._line, self.warning, spacing=0))
        for signal in (runs.listed, runs.renamed, runs.shown_changed, runs.cutoff_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self, *_: object) -> None:
        runs, shown = self._runs, self._runs.shown
        self.choice.clear()
        self.choice.addItems([run.name for run in runs.all])
        self.choice.setCurrentIndex(runs.all.index(shown) if shown in runs.all else -1)
        is_unusual = bool(shown and runs.cutoff != shown.scores.cutoff)
        self.cutoff.setText(f"cut-off {runs.cutoff:g}" if is_unusual else "")
        warning = self._warning()
        self.warning.setText(warning)
        self.warning.setVisible(bool(warning))
        self._line.setVisible(len(runs.all) > 1 or is_unusual or bool(warning))

    def _warning(self) -> str:
        if shown := self._runs.shown:
            return "These people were found in other footage." * shown.of_other_footage
        if self._runs.all and not self._runs.fitting():
            return "This footage has not been analysed. Choose Detect to find its people."
        return ""
