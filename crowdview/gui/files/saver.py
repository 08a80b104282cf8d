"""Naming the project, and what the user is asked when saving fails."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from crowdview.gui.files.dialogs import choose_output, output_guard
from crowdview.gui.preferences import remember_footage
from crowdview.gui.session import Session
from crowdview.gui.widgets import Answers, ask
from crowdview.project import SUFFIX


class Saver(QObject):
    """Saves and names the project, and asks the user what to do when saving fails."""

    named = Signal()

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._project, self._parent = session, session.project, parent
        session.project.saving_failed.connect(self._warn)

    def title(self, footage_name: str) -> str:
        path = self._project.file.path
        title = " - ".join([*([path.name] if path else []), footage_name, "crowdview"])
        return f"Unsaved changes - {title}" if self._project.problem else title

    def save(self) -> None:
        if self._project.file.path:
            self._try_again()
        else:
            self.save_as()

    def save_as(self) -> None:
        name = (self._project.file.path or self._session.footage.path.resolve()).stem
        choose_output(self._parent, "Save the project as", self._save_to, name + SUFFIX)

    @property
    def may_leave(self) -> bool:
        project, file = self._project, self._project.file
        return not (project.busy or (project.problem and (file.path or file.has_work)))

    def ask_to_leave(self, leave: Callable[[], object], stay: Callable[[], object]) -> None:
        """Call `leave` once nothing would be lost or the user accepts the loss, or else `stay`."""

        def save_elsewhere() -> None:
            stay()
            self.save_as()

        def decide() -> None:
            if self.may_leave:
                leave()
            elif self._project.busy:
                self._project.when_idle(decide)
            else:
                question = "Some changes could not be saved. If you close now, they are lost."
                answers: Answers = {"Save elsewhere…": save_elsewhere, "Lose the changes": leave}
                ask(self._parent, question, answers, refused=stay)

        decide()

    def _warn(self, problem: str) -> None:
        answers: Answers = {"Try again": self._try_again, "Save elsewhere…": self.save_as}
        ask(self._parent, problem, answers, "Later")

    def _try_again(self) -> None:
        self._project.save(self._say_saved)

    def _save_to(self, chosen: Path) -> None:
        """The dialog has asked about replacing `chosen`, but only a project is ever replaced."""
        path = chosen if chosen.suffix.lower() == SUFFIX else Path(f"{chosen}{SUFFIX}")

        def finish() -> None:
            remember_footage(path)
            self._say_saved()
            self.named.emit()

        self._project.save_as(path, output_guard(self._session), finish, replace=path == chosen)

    def _say_saved(self) -> None:
        path = self._project.file.path
        place = f" in {path}" if path else ""
        self._session.notes.say(f"Saved{place}. Every further change is saved as you make it.")
