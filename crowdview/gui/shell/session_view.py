"""The widget of one session, and the frame and workspace that it returns to."""

import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs
from PySide6.QtCore import QByteArray, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabWidget, QToolBar, QWidget

from crowdview.core.arrays import Image
from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output
from crowdview.footage import Footage
from crowdview.gui import scoring, workspaces
from crowdview.gui.actions import Action
from crowdview.gui.canvas.canvas import Canvas
from crowdview.gui.canvas.legend import Legend
from crowdview.gui.canvas.toasts import Toasts
from crowdview.gui.canvas.tool import SelectTool
from crowdview.gui.files.exporter import Exporter
from crowdview.gui.files.importer import Importer
from crowdview.gui.files.saver import Saver
from crowdview.gui.preferences import preferences
from crowdview.gui.review import flags
from crowdview.gui.scoring.two_runs import TwoRuns
from crowdview.gui.session import Session
from crowdview.gui.shell.detect_dialog import ask_to_download
from crowdview.gui.shell.top_bar import TopBar
from crowdview.gui.tasks import Task, Throttle, retire
from crowdview.gui.timeline.lane import PeopleLane
from crowdview.gui.timeline.transport import Transport
from crowdview.gui.widgets import column, row, show_error
from crowdview.gui.workspace import Panel, Workspace
from crowdview.project import Project
from crowdview.project.files import close_in_background

_ANY_HEIGHT = 2**24 - 1
_MOST_PROJECTS = 200
_writing = threading.Lock()


class PanelTabs(QTabWidget):
    """A workspace's panels as tabs, each made when it is first shown."""

    def __init__(self, panels: Sequence[Panel]) -> None:
        super().__init__()
        self.panels = panels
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


class SessionView(QWidget):
    """Lays out one session: the bars, the canvas, and the panels of the workspace in front."""

    switched = Signal()
    """Another workspace is in front."""

    def __init__(
        self,
        parent: QWidget,
        footage: Footage,
        first: Image,
        file: Project | None = None,
        *,
        technical: bool = False,
    ) -> None:
        super().__init__(parent)
        self.session = session = Session(self, footage, first, file)
        self.importer = Importer(session, self)
        self.exporter = Exporter(session, self)
        self.saver = Saver(session, self)
        self.scoring = scoring.build(session, self)
        self.flags = flags.companion(session)
        built = [build(session, self) for build in workspaces.WORKSPACES]
        self.workspaces = {workspace.name: workspace for workspace in built}

        self.top_bar = TopBar(session, list(self.workspaces))
        self.canvas = Canvas(session)
        self.two_runs = TwoRuns(session)
        self.legend = Legend(session)
        self.transport = Transport(session)
        self.people = PeopleLane(session)
        Toasts(self.canvas, session.notes)
        self._tabs = {workspace.name: PanelTabs(workspace.panels) for workspace in built}
        self._scoring_tabs = PanelTabs(self.scoring.panels)
        self._scoring_tabs.setTabBarAutoHide(True)
        self._stack = QStackedWidget()
        for tabs in self._tabs.values():
            self._stack.addWidget(tabs)
            tabs.currentChanged.connect(self._give_room)
        self._usual_widths: list[int] = []
        self._lay_out()

        session.notes.failed.connect(lambda text: show_error(self, text))
        session.detection.download_wanted.connect(lambda *asked: ask_to_download(self, *asked))
        session.view.workspace_changed.connect(self._switch)
        session.view.panel_wanted.connect(self._bring_forward)
        session.truth.replaced.connect(self._reveal_truth)
        session.truth.replaced.connect(self._size_score)
        self._size_score()
        plain = [workspace.name for workspace in built if not workspace.technical]
        session.view.switch_to(plain[0] if plain and not technical else self._last_technical())

    @property
    def workspace(self) -> Workspace:
        return self.workspaces[self.session.view.workspace]

    def bars(self) -> dict[str, QToolBar]:
        """Return the toolbars in view, by the names that `Action.bar` uses."""
        bars = {"top": self.top_bar.buttons, "transport": self.transport.buttons}
        own = self.workspace.strip.findChildren(QToolBar) if self.workspace.strip else ()
        return bars | {bar.objectName(): bar for bar in own}

    def workspace_actions(self) -> list[Action]:
        own = [action for part in self._in_front() for action in part.actions]
        return [*own, *(self.two_runs.menu_actions() if self.workspace.technical else ())]

    def shut(self) -> None:
        """Remember the layout, close the session and delete this widget."""
        stored = preferences()
        self._widen(0)
        for name, splitter in self._splitters.items():
            stored.setValue(name, splitter.saveState())
        retire(self)
        self.session.close()

    def _lay_out(self) -> None:
        stage = QWidget()
        strips = [workspace.strip for workspace in self.workspaces.values() if workspace.strip]
        panes = row(self.canvas, self.two_runs.pane, spacing=2)
        stage.setLayout(
            column(self.two_runs, row(*strips, panes, spacing=0), self.legend, spacing=0)
        )
        side = _splitter(Qt.Orientation.Vertical, self._stack, self._scoring_tabs, [345, 285])
        across = _splitter(Qt.Orientation.Horizontal, stage, side, [1000, 350])
        across.setStretchFactor(0, 1)
        self._splitters = {"side": side, "across": across}
        for name, splitter in self._splitters.items():
            if isinstance(state := preferences().value(name), QByteArray):
                splitter.restoreState(state)
        layout = column(self.top_bar, across, self.transport, spacing=0)
        layout.setStretchFactor(across, 1)
        self.setLayout(layout)

    def _in_front(self) -> list[Workspace]:
        scoring = [self.scoring] if self.workspace.technical else []
        return [*scoring, self.flags, self.workspace]

    def _last_technical(self) -> str:
        last = self.workspaces.get(str(preferences().value("workspace")))
        return last.name if last and last.technical else workspaces.FIRST_SHOWN

    def _reveal_truth(self) -> None:
        if self.session.truth.source and not self.workspace.technical:
            self.session.view.switch_to(self._last_technical())

    def _size_score(self) -> None:
        """With no truth the score is only a hint, and the panels above need the room."""
        hint = 6 * self.fontMetrics().lineSpacing()
        self._scoring_tabs.setMaximumHeight(_ANY_HEIGHT if self.session.truth.source else hint)

    def _switch(self) -> None:
        workspace = self.workspace
        if workspace.technical:
            preferences().setValue("workspace", workspace.name)
        self._stack.setCurrentWidget(self._tabs[workspace.name])
        self._give_room()
        self.legend.setVisible(workspace.technical)
        self.top_bar.runs.setVisible(workspace.technical)
        for each in self.workspaces.values():
            if each.strip:
                each.strip.setVisible(each is workspace)
        overlays = [self.two_runs.instead_of(workspace.overlays), *self.flags.overlays]
        self.canvas.equip(workspace.tool or SelectTool(self.session), overlays)
        lanes = [lane for part in self._in_front() for lane in part.lanes]
        lanes = [workspace.people_lane or self.people, *lanes]
        self.transport.timeline.set_lanes(lanes, shows_clock=not workspace.technical)
        self.canvas.setFocus()
        self.switched.emit()

    def _give_room(self) -> None:
        tabs = self._tabs[self.workspace.name]
        letters = tabs.panels[tabs.currentIndex()].width if tabs.panels else 0
        self._scoring_tabs.setVisible(self.workspace.technical and not letters)
        self._widen(letters * self.fontMetrics().horizontalAdvance("0"))

    def _widen(self, width: int) -> None:
        """Give the panels this width, or at most half the window. With 0, what they had before."""
        across = self._splitters["across"]
        total = sum(across.sizes())
        if width:
            self._usual_widths = self._usual_widths or across.sizes()
            side = max(self._usual_widths[1], min(width, total // 2))
            across.setSizes([total - side, side])
        elif self._usual_widths:
            across.setSizes([total - self._usual_widths[1], self._usual_widths[1]])
            self._usual_widths = []

    def _bring_forward(self, title: str) -> None:
        self._tabs[self.workspace.name].bring_forward(title)
        self._scoring_tabs.bring_forward(title)


def _splitter(way: Qt.Orientation, first: QWidget, second: QWidget, sizes: list[int]) -> QSplitter:
    splitter = QSplitter(way)
    splitter.setHandleWidth(1)
    splitter.addWidget(first)
    splitter.addWidget(second)
    splitter.setSizes(sizes)
    return splitter


def keep_last_seen(session_view: SessionView) -> None:
    """Record the project's frame and workspace as they change, even if the program is killed.

    They are kept outside the project, so that looking at one does not change it.
    """
    session, task = session_view.session, Task(session_view)

    def store() -> None:
        with _writing:
            if project := session.project.file.location:
                _store(project, session.playhead.wanted, session.view.workspace)

    soon = Throttle(session_view, 1000, lambda: task.submit(store))
    for signal in (session.playhead.moved, session.view.workspace_changed, session.project.changed):
        signal.connect(soon.ask)
    session.closing.connect(lambda: close_in_background(store))


def return_to_last_seen(session_view: SessionView, *, technical: bool) -> None:
    """Go to the project's last frame and workspace. With `technical`, never to Review."""
    session = session_view.session
    project = session.project.file.location
    match _stored().get(str(project)) if project else None:
        case [int(frame), str(name)]:
            session.playhead.seek(frame)
            if name in session_view.workspaces and (
                session_view.workspaces[name].technical or not technical
            ):
                session.view.switch_to(name)


def _path() -> Path:
    return platformdirs.user_state_path("crowdview") / "last-seen.json"


def _stored() -> dict[str, object]:
    try:
        return dict(json.loads(_path().read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _store(project: Path, frame: int, workspace: str) -> None:
    stored = _stored()
    if stored.pop(str(project), None) == [frame, workspace]:
        return
    latest = [*stored.items(), (str(project), [frame, workspace])][-_MOST_PROJECTS:]
    with suppress(OSError, CrowdviewError):
        _path().parent.mkdir(parents=True, exist_ok=True)
        with atomic_output(_path(), replace=True) as scratch:
            scratch.write_text(json.dumps(dict(latest)), "utf-8")
