"""Notes, shown over the top of the canvas."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QLabel, QToolButton, QWidget

from crowdview.gui import theme
from crowdview.gui.session.notes import Notes
from crowdview.gui.widgets import label, row

_MILLISECONDS_SHOWN = 7000
_MOST_SHOWN = 3
_WIDEST = 620


class Toast(QFrame):
    """One message over the canvas. A warning stays until it is dismissed."""

    def __init__(self, canvas: QWidget, text: str, warning: bool) -> None:
        super().__init__(canvas)
        self.setObjectName("toast")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.text = label(text, wrap=True)
        sign, close = QLabel(), QToolButton()
        icon = theme.icon("alert", "#E69F00") if warning else theme.icon("information-outline")
        sign.setPixmap(icon.pixmap(18, 18))
        close.setIcon(theme.icon("close"))
        close.setAccessibleName("Dismiss")
        close.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        close.clicked.connect(self.hide)
        layout = row(4, sign, self.text, close, margin=6, spacing=8)
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        if not warning:
            QTimer.singleShot(_MILLISECONDS_SHOWN, self, self.hide)


class Toasts(QObject):
    """Stacks a session's messages over the top of a widget."""

    def __init__(self, canvas: QWidget, notes: Notes) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._toasts: list[Toast] = []
        canvas.installEventFilter(self)
        notes.told.connect(self._add)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.HideToParent and watched in self._toasts:
            self._toasts = [toast for toast in self._toasts if toast is not watched]
            watched.deleteLater()
            self._arrange()
        elif event.type() == QEvent.Type.Resize and watched is self._canvas:
            self._arrange()
        return False

    def _add(self, text: str, warning: bool) -> None:
        for repeated in [toast for toast in self._toasts if toast.text.text() == text]:
            repeated.hide()
        self._toasts.append(Toast(self._canvas, text, warning))
        self._toasts[-1].installEventFilter(self)
        self._arrange()

    def _arrange(self) -> None:
        """The newest are shown. Older ones wait out of sight, as hiding would dismiss them."""
        top = 10
        for toast in self._toasts[:-_MOST_SHOWN]:
            toast.move(0, -toast.height())
        for toast in self._toasts[-_MOST_SHOWN:]:
            wanted = toast.fontMetrics().boundingRect(toast.text.text()).width() + 100
            width = min(wanted, _WIDEST, self._canvas.width() - 20)
            left = (self._canvas.width() - width) // 2
            toast.setGeometry(left, top, width, toast.heightForWidth(width))
            toast.show()
            top += toast.height() + 6
