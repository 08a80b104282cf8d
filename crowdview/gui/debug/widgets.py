"""What the Debug panels share: their base class, small buttons and text with links."""

import html
import re
from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QFrame,
    QLabel,
    QLayout,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QToolButton,
    QWidget,
)

from crowdview.gui import theme
from crowdview.gui.debug.controller import DebugController
from crowdview.gui.widgets import button, column, hint, tooltip
from crowdview.methods.trace import Trace


class TracePanel(QWidget):
    """Base of the panels that need a trace kept ready while in view. Subclasses write `fill`."""

    def __init__(self, controller: DebugController) -> None:
        super().__init__()
        self.controller = controller
        self.content, self.hint = QWidget(), hint()
        self.progress = QProgressBar(maximum=0, textVisible=False)
        policy = self.progress.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.progress.setSizePolicy(policy)
        self.body = layout = column(self.progress, self.hint, self.content, spacing=0)
        layout.setStretchFactor(self.hint, 1)
        layout.setStretchFactor(self.content, 1)
        self.setLayout(layout)
        controller.changed.connect(self.refresh)

    def fill(self) -> str:
        """Bring `content` up to date, or give the words to show in its place."""
        raise NotImplementedError

    def refresh(self) -> None:
        if self.isVisible():
            instead = self.fill()
            self.hint.setText(instead)
            self.hint.setVisible(bool(instead))
            self.content.setVisible(not instead)
            self.progress.setVisible(self.controller.busy)

    def showEvent(self, event: QShowEvent) -> None:
        self.controller.watch(self, True)
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.controller.watch(self, False)


def scrolling(layout: QLayout) -> QScrollArea:
    """Wrap a layout in a frameless area that scrolls vertically."""
    inner, area = QWidget(), QScrollArea(widgetResizable=True)
    inner.setLayout(layout)
    area.setWidget(inner)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    inner.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area


def small_button(text: str, run: Callable[[], object]) -> QPushButton:
    widget = button(text, run)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setStyleSheet("padding: 3px 8px")
    return widget


def icon_button(icon: str, text: str, run: Callable[[], object]) -> QToolButton:
    widget = QToolButton()
    widget.setText(text)
    widget.setIcon(theme.icon(icon))
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setToolTip(tooltip(text))
    widget.clicked.connect(lambda: run())
    return widget


class LinkLabel(QLabel):
    """Plain text in which each hypothesis's number is a link."""

    followed = Signal(int)

    def __init__(self, role: str = "") -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self._plain = ""
        self.setProperty("role", role)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        flags = Qt.TextInteractionFlag
        self.setTextInteractionFlags(flags.LinksAccessibleByMouse | flags.TextSelectableByMouse)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.linkActivated.connect(lambda id: self.followed.emit(int(id)))

    def say(self, text: str, trace: Trace | None) -> None:
        """Show text, with links for the numbers that the trace knows."""

        def link(number: re.Match[str]) -> str:
            is_known = trace is not None and int(number[1]) in trace.hypotheses.id
            return f'<a href="{number[1]}">{number[0]}</a>' if is_known else number[0]

        self._plain, escaped = text, html.escape(text, quote=False)
        self.setText(re.sub(r"#([0-9]{1,9})\b", link, escaped).replace("\n", "<br>"))

    def text(self) -> str:
        return self._plain
