"""The Tracks panel: the selected track error, and the links that competed on the frame in view."""

from functools import partial

from PySide6.QtGui import QHideEvent, QShowEvent

from crowdview.diagnose.track_errors import TrackErrorKind
from crowdview.gui.debug.controller import DebugController
from crowdview.gui.debug.tracks import TrackStudy
from crowdview.gui.debug.widgets import TracePanel, icon_button, small_button
from crowdview.gui.session import Session
from crowdview.gui.widgets import STRETCH, column, label, row

WIDTH = 58
"""In letters."""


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
        words = column(heading, self.title, self.sentence, row(*self._ends, STRETCH), spacing=4)
        words.setContentsMargins(8, 0, 8, 6)
        self.content.setLayout(column(words, STRETCH, spacing=0))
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
        return ""

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._study.set_shown(True)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._study.set_shown(False)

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
