"""Bringing label files into the session, one after another."""

from collections import deque
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from crowdview.core.errors import CrowdviewError, window_text
from crowdview.formats.base import Role
from crowdview.gui.files.choosing import choose_file, choose_folder
from crowdview.gui.files.import_dialog import ImportDialog
from crowdview.gui.files.reading import Reading, read
from crowdview.gui.files.request import Request
from crowdview.gui.session import Session
from crowdview.gui.tasks import Failed, Task
from crowdview.gui.widgets import open_dialog
from crowdview.pipeline.label_files import Choices
from crowdview.pipeline.runs import ImportedRun
from crowdview.project.exchange import means_project

_KINDS = "Labels (*.txt *.csv *.xml *.json *.odgt *.crowdview)"


@dataclass(frozen=True)
class _Wish:
    choices: Choices
    preview: bool
    """Even if nothing is in doubt."""
    failed: Failed | None = None


class Importer(QObject):
    """Nothing that is open changes until a file has been read whole and, if in doubt, approved."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._parent = session, parent
        self._task = Task(self)
        self._queue: deque[_Wish] = deque()

    def choose(self, role: Role) -> None:
        choose_file(self._parent, f"Import {role}", lambda path: self.offer([path], role), _KINDS)

    def choose_folder(self) -> None:
        choose_folder(self._parent, "Import a folder of labels", lambda path: self.offer([path]))

    def offer(self, paths: list[Path], role: Role | None = None) -> None:
        for path in paths:
            self._add(_Wish(Choices(path, role), preview=True))

    def read_request(self, request: Request, failed: Failed | None) -> None:
        person, offset = request.person, request.frame_offset
        own = None if means_project(request.footage) else self._session.footage.truth_path
        if truth := request.truth or own:
            on_failure = failed if request.truth else None
            self._add(_Wish(Choices(truth, "truth", person, offset), False, on_failure))
        if request.truth:
            offset = None
        for path in request.detections:
            self._add(_Wish(Choices(path, "detections", person, offset), False, failed))
        self.offer(list(request.unsorted))

    def _add(self, wish: _Wish) -> None:
        self._queue.append(wish)
        if len(self._queue) == 1:
            self._read()

    def _read(self) -> None:
        session = self._session
        work = partial(read, self._queue[0].choices, session.footage, session.truth.source)
        self._task.submit(work, self._consider, self._refuse)

    def _go_on(self) -> None:
        self._queue.popleft()
        if self._queue:
            self._read()

    def _refuse(self, error: CrowdviewError) -> None:
        failed = self._queue[0].failed or self._session.notes.fail
        self._go_on()
        failed(error)

    def _consider(self, reading: Reading) -> None:
        replaces = reading.choices.role == "truth" and self._session.truth.source is not None
        in_doubt = reading.needs_person or reading.imported.ambiguous
        go_on = partial(self._session.project.when_idle, self._go_on)
        if self._queue[0].preview or replaces or in_doubt:
            dialog = ImportDialog(self._session, reading, self._parent)
            dialog.approved.connect(self._apply)
            dialog.finished.connect(lambda: go_on())
            open_dialog(dialog)
        else:
            self._apply(reading)
            go_on()

    def _apply(self, reading: Reading) -> None:
        name = reading.choices.path.name
        self._session.inputs[reading.choices.path.absolute()] = "labels"
        if isinstance(run := reading.result, ImportedRun):
            runs = self._session.runs
            if same := next(filter(run.repeats, runs.all), None):
                runs.show(same)
            else:
                runs.add(run)
        else:
            self._session.project.import_truth(reading.imported.labels, name)
        self._session.notes.say(f"{name}: {' '.join(map(window_text, reading.imported.notes))}")
