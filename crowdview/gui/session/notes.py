"""What the window has to tell the user."""

from PySide6.QtCore import QObject, Signal


class Notes(QObject):
    told = Signal(str, bool)
    """The text, and whether it is a warning."""
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.all: list[str] = []

    def say(self, text: str) -> None:
        """Shown over the canvas for a few seconds."""
        self.all.append(text)
        self.told.emit(text, False)

    def warn(self, text: str) -> None:
        """Shown over the canvas until it is dismissed. The same warning is given only once."""
        if text not in self.all:
            self.all.append(text)
            self.told.emit(text, True)

    def fail(self, error: Exception | str) -> None:
        """Shown in a dialog."""
        self.all.append(str(error))
        self.failed.emit(str(error))
