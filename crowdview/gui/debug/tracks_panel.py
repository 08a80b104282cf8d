"""The Tracks panel: the selected track error, and the links that competed on the frame in view."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from crowdview.core.boxes import iou
from crowdview.core.table import NO_TRACK
from crowdview.diagnose.links import Link, contested
from crowdview.diagnose.track_errors import TrackErrorKind
from crowdview.draw.colours import track_colour
from crowdview.gui.debug.controller import DebugController
from crowdview.gui.debug.tracks import TrackStudy
from crowdview.gui.debug.widgets import TracePanel, icon_button, small_button
from crowdview.gui.session import Session
from crowdview.gui.widgets import STRETCH, column, label, row, swatch

WIDTH = 58
"""In letters."""
_ON_THE_PERSON = 0.5
_COSTS = ("motion", "size", "appearance", "total")


class LinkTable(QTreeWidget):
    """Links with their costs. Those that were taken are bold."""

    def __init__(self) -> None:
        super().__init__()
        self.links: list[Link] = []
        self.setHeaderLabels(["Track", "Box", *map(str.capitalize, _COSTS), ""])
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)

    def display(self, links: list[Link]) -> None:
        if links == self.links:
            return
        self.links, bold = links, self.font()
        bold.setBold(True)
        self.clear()
        for link in links:
            names = ["" if link.track == NO_TRACK else str(link.track), f"#{link.detection}"]
            costs = [f"{getattr(link, name):z.2f}" for name in _COSTS]
            item = QTreeWidgetItem(self, [*names, *costs, "taken" * link.taken])
            item.setIcon(0, swatch(track_colour(link.track)))
            for position in range(self.columnCount()):
                item.setFont(position, bold if link.taken else self.font())
            for position in range(len(names), len(names) + len(costs)):
                right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                item.setTextAlignment(position, right)


class TracksPanel(TracePanel):
    """While it is in front, the canvas colours detections by track."""

    def __init__(self, session: Session, controller: DebugController, study: TrackStudy) -> None:
        super().__init__(controller)
        self._session, self._study = session, study
        self.totals = label(role="muted", wrap=True)
        self.title, self.sentence = label(role="strong", wrap=True), label(wrap=True)
        self._steps = [
            icon_button("chevron-left", "Previous track error", partial(study.step, -1)),
            icon_button("chevron-right", "Next track error", partial(study.step, 1)),
        ]
        self._ends = [small_button("", partial(self._go_to_end, end)) for end in range(2)]
        heading = row(self.totals, *self._steps, spacing=0)
        heading.setStretchFactor(self.totals, 1)
        self.caption, self.table = label(role="muted", wrap=True), LinkTable()
        ends = row(*self._ends, STRETCH)
        words = column(heading, self.title, self.sentence, ends, 4, self.caption, spacing=4)
        words.setContentsMargins(8, 0, 8, 6)
        layout = column(words, self.table, spacing=0)
        layout.setStretchFactor(self.table, 1)
        self.content.setLayout(layout)
        self.table.itemClicked.connect(self._mark)
        study.changed.connect(self.refresh)

    def fill(self) -> str:
        study, error = self._study, self._study.error
        if self._session.runs.shown is None:
            return "Detect people or import tracks, and their identities are shown here."
        self.totals.setText(self._totals())
        for button in self._steps:
            button.setEnabled(bool(study.errors and study.errors.errors))
        tracks = " and ".join(map(str, sorted(study.focus)))
        self.title.setText(error.title if error else f"Track {tracks}" if tracks else "All tracks")
        advice = "Click a box to pick out its track." * (not tracks)
        self.sentence.setText(error.sentence if error else advice)
        self.sentence.setVisible(bool(self.sentence.text()))
        for end in self._ends:
            end.setVisible(error is not None)
        if error:
            self._ends[0].setText(f"Last found: {error.last_found:,}")
            self._ends[1].setText(f"Found again: {error.found_again:,}")
        links, caption = self._links()
        self.table.display(links)
        self.table.setHeaderHidden(not links)
        self.caption.setText(caption)
        return ""

    def showEvent(self, event: QShowEvent) -> None:
        self.controller.wants_links = True
        super().showEvent(event)
        self._study.set_shown(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.controller.wants_links = False
        super().hideEvent(event)
        self._study.set_shown(False)

    def _links(self) -> tuple[list[Link], str]:
        """Those to list, and the words above them."""
        controller, study, scene = self.controller, self._study, self._session.scene()
        if controller.run and not controller.run.settings.method.tracks:
            return [], "This method does not link detections into tracks."
        if controller.traces is None or (links := controller.traces.links) is None:
            return [], controller.status_text
        if study.focus and scene.hypotheses is not None:
            person = scene.truth.box[scene.truth.track == study.error.person] if study.error else []
            near = [iou(box, scene.hypotheses.box) >= _ON_THE_PERSON for box in person]
            on_person = {id for rows in near for id in scene.hypotheses.id[rows].tolist()}
            links = contested(links, study.focus, on_person)
        if not links:
            return [], f"No link competed here on frame {scene.frame:,}."
        return links, f"Links that competed on frame {scene.frame:,}. Click one to see its box."

    def _mark(self, item: QTreeWidgetItem) -> None:
        self._study.mark(self.table.links[self.table.indexOfTopLevelItem(item)].detection)

    def _totals(self) -> str:
        session, study = self._session, self._study
        if errors := study.errors:
            return ", ".join(k.counted(len(errors.of_kind(k).errors)) for k in TrackErrorKind)
        if session.truth.source is None:
            return "Import truth with tracks to find switches."
        if study.busy or not (session.runs.shown and session.runs.shown.finished):
            return "Switches are found once the run is finished and scored."
        return study.problem or "To find switches, both the run and the truth need tracks."

    def _go_to_end(self, end: int) -> None:
        if error := self._study.error:
            self._session.playhead.seek((error.last_found, error.found_again)[end])
