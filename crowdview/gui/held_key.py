"""Telling a key that is held down from one that is pressed again."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent


class HeldKey(QObject):
    """On a busy X11 machine Qt misses repeats. Each comes at the very time of a release."""

    def __init__(self, window: QObject) -> None:
        super().__init__(window)
        self.is_repeating = False
        self._released = (0, 0)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            stroke = event.key(), event.timestamp()
            if event.type() == QEvent.Type.KeyRelease:
                self._released, self.is_repeating = stroke, False
            elif event.type() == QEvent.Type.ShortcutOverride:
                self.is_repeating = stroke == self._released and event.timestamp() > 0
        return False
