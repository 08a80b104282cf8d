"""The panels beside the canvas."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from crowdview.gui.widgets import column
from crowdview.gui.workspace import Panel


class PanelTabs(QTabWidget):
    def __init__(self, panels: Sequence[Panel]) -> None:
        super().__init__()
        self.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for panel in panels:
            self.addTab(_Page(panel), panel.title)

    def bring_forward(self, title: str) -> None:
        for index in range(self.count()):
            if self.tabText(index) == title:
                self.setCurrentIndex(index)


class _Page(QWidget):
    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel = panel

    def showEvent(self, event: QShowEvent) -> None:
        if self.layout() is None:
            self.setLayout(column(self._panel.make()))
