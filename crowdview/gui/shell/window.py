"""The main window. It only composes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from crowdview.gui import theme
from crowdview.gui.actions import Action, ActionTable
from crowdview.gui.files.opener import Opener
from crowdview.gui.files.request import OpenedFootage, usual_settings
from crowdview.gui.preferences import preferences, recent_footage, remember_footage
from crowdview.gui.shell.common_actions import common_actions
from crowdview.gui.shell.crashes import log
from crowdview.gui.shell.help import KeysDialog, show_about
from crowdview.gui.shell.session_view import SessionView, keep_last_seen, return_to_last_seen
from crowdview.gui.shell.welcome import WelcomePage, offer_unnamed_work
from crowdview.gui.tasks import Failed, retire
from crowdview.gui.widgets import open_dialog, resize_within_screen

_USUAL_SIZE = QSize(1500, 900)


class MainWindow(QMainWindow):
    """Holds the welcome page or one open session, and the menus."""

    def __init__(self) -> None:
        super().__init__()
        self.session_view: SessionView | None = None
        self.opener = Opener(self, self._is_open)
        self._table = ActionTable(self)
        self.opener.opened.connect(self._switch_to)
        self.opener.labels_dropped.connect(self._import_dropped)
        self.setAcceptDrops(True)
        resize_within_screen(self, _USUAL_SIZE)
        if isinstance(geometry := preferences().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        elif self.size() != _USUAL_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def show_welcome(self) -> None:
        self.close_session()
        self._fill(WelcomePage(self.opener), "crowdview")

    def show_footage(self, opened: OpenedFootage, failed: Failed | None = None) -> None:
        """Replace what is open with this footage, then import its labels and start detecting.

        `failed` is told, in place of the user, if a file of the request cannot be used.
        """
        self.close_session()
        request = opened.request
        self.session_view = session_view = SessionView(
            self, opened.footage, opened.first, opened.project, technical=request.is_technical
        )
        session, is_project = session_view.session, opened.project.location is not None
        if opened.project.path or not is_project:
            remember_footage(request.footage)
        session_view.switched.connect(self._show_actions)
        for signal in (
            session.changed,
            session.project.changed,
            session.detection.changed,
            session.playhead.state_changed,
        ):
            signal.connect(self._table.refresh)
        name = request.title or opened.footage.name
        session.project.changed.connect(lambda: self.setWindowTitle(session_view.saver.title(name)))
        session_view.saver.named.connect(self._show_actions)
        self._fill(session_view, session_view.saver.title(name))
        session_view.canvas.setFocus()
        session.project.show_stored_truth()
        return_to_last_seen(session_view, technical=request.is_technical)
        keep_last_seen(session_view)
        session.detection.failed.connect(log)

        def begin() -> None:
            session_view.importer.read_request(request, failed)
            is_fresh = not (opened.project.path or len(opened.project.runs))
            if request.settings is usual_settings and not is_fresh:
                if run := session.detection.resumable():
                    session.detection.resume(run)
            elif request.settings:
                session.detection.start(request.settings, failed)

        session.run_saver.restore(begin)
        if not is_project:
            offer_unnamed_work(session_view, opened, self.opener)

    def close_session(self) -> None:
        """Close the open session, without asking about unsaved changes."""
        if self.session_view:
            self.session_view.shut()
            self.session_view = None

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.opener.open_dropped([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session_view and not self.session_view.saver.may_leave:
            event.ignore()
            self._leave(lambda: QTimer.singleShot(0, self, self.close))
            return
        preferences().setValue("geometry", self.saveGeometry())
        self.close_session()
        self._table.show([], {})
        retire(self.opener)

    def _fill(self, content: QWidget, title: str) -> None:
        if old := self.takeCentralWidget():
            old.setParent(self)
            old.deleteLater()
        self.setCentralWidget(content)
        self.setWindowTitle(title)
        self._show_actions()

    def _leave(
        self, then: Callable[[], object], otherwise: Callable[[], object] = lambda: None
    ) -> None:
        """Close the session, unless that would lose changes which the user wants."""

        def go() -> None:
            self.close_session()
            then()

        if self.session_view:
            self.session_view.saver.ask_to_leave(go, otherwise)
        else:
            then()

    def _switch_to(self, opened: OpenedFootage) -> None:
        self._leave(partial(self.show_footage, opened), opened.close)

    def _is_open(self, path: Path) -> bool:
        location = self.session_view and self.session_view.session.project.file.location
        return isinstance(location, Path) and location.resolve() == path.resolve()

    def _import_dropped(self, paths: list[Path]) -> None:
        if self.session_view:
            self.session_view.importer.offer(paths)
        else:
            self.opener.refuse(f"{paths[0].name} holds labels. Open their footage first.")

    def _show_actions(self) -> None:
        session_view = self.session_view
        own = session_view.workspace_actions() if session_view else []
        self._table.show(
            [*self._common_actions(), *own, *self._last_actions()],
            session_view.bars() if session_view else {},
        )

    def _common_actions(self) -> list[Action]:
        opener = self.opener
        return [
            Action(
                "File",
                "Open a video…",
                opener.choose_file,
                ("Ctrl+O",),
                "folder-open-outline",
                "top",
            ),
            Action("File", "Open a folder…", opener.choose_folder, ("Ctrl+Shift+O",)),
            Action("File", "Open a project…", opener.choose_project),
            *(
                Action("File/Open recent", str(path), partial(opener.open_path, path))
                for path in recent_footage()
            ),
            Action("File", "Open the demo", opener.open_demo),
            *(common_actions(self.session_view) if self.session_view else []),
        ]

    def _last_actions(self) -> list[Action]:
        def theme_action(name: str) -> Action:
            choose = partial(theme.choose, name)
            return Action("View/Theme", name, choose, checked=lambda: theme.chosen() == name)

        return [
            Action(
                "File",
                "Close",
                partial(self._leave, self.show_welcome),
                ("Ctrl+W",),
                enabled=lambda: self.session_view,
                starts_group=True,
            ),
            Action("File", "Quit", self.close, ("Ctrl+Q",)),
            *map(theme_action, theme.CHOICES),
            Action("Help", "Keys", self._show_keys, ("F1",)),
            Action("Help", "About crowdview", partial(show_about, self)),
        ]

    def _show_keys(self) -> None:
        session_view = self.session_view
        groups: dict[str, list[Action]] = {session_view.workspace.name: []} if session_view else {}
        for action in [*self._common_actions(), *self._last_actions()]:
            groups.setdefault(action.menu, []).append(action)
        if session_view:
            for workspace in (
                session_view.scoring,
                session_view.flags,
                *session_view.workspaces.values(),
            ):
                groups.setdefault(workspace.name, []).extend(workspace.actions)
        open_dialog(KeysDialog(groups, session_view.workspaces if session_view else (), self))
