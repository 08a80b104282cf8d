"""What the window has to tell the user."""

from PySide6.QtCore import QObject, Signal

from crowdview.core.errors import window_text


class Notes(QObject):
    """Passes messages to the user, and keeps them all for View > Messages."""

    told = Signal(str, bool)
    """The text, and whether it is a warning."""
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.all: list[str] = []

    def say(self, text: str) -> None:
        """Show a message over the canvas for a few seconds."""
        self.told.emit(self._keep(text), False)

    def warn(self, text: str) -> None:
        """As `caution`, but the same warning is given only once."""
        if window_text(text) not in self.all:
            self.caution(text)

    def caution(self, text: str) -> None:
        """Show a warning over the canvas until it is dismissed."""
        self.told.emit(self._keep(text), True)

    def fail(self, error: Exception | str) -> None:
        """Show an error in a dialog."""
        self.failed.emit(self._keep(error))

    def _keep(self, text: Exception | str) -> str:
        self.all.append(window_text(text))
        return self.all[-1]
