"""A run's tracks in Debug: their errors, their recent paths, and the ones being looked at."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from crowdview.core.errors import CrowdviewError, window_text
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.diagnose.track_errors import TrackError, TrackErrors, find_track_errors
from crowdview.draw.scene import Pick
from crowdview.evaluate.matching import match
from crowdview.gui.debug.controller import WORKSPACE
from crowdview.gui.scoring.error_lane import TRACKS, reveal
from crowdview.gui.session import Session
from crowdview.gui.session.truth import people_on
from crowdview.gui.tasks import Task, Throttle

_TRAIL_SECONDS, _MOST_TRAIL_FRAMES = 3.0, 100
_LONGEST_UNASKED = 10_000
"""In frames. A longer run is read whole only once the Tracks panel is opened."""
_SHARE_OF_VIEW = 0.3


class TrackStudy(QObject):
    """Finds the shown run's track errors in the background, and keeps what the trails need."""

    changed = Signal()
    errors_changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.errors: TrackErrors | None = None
        self.problem = ""
        """Why the errors could not be found."""
        self.shown = False
        """Whether the canvas shows tracks, which it does while the Tracks panel is in front."""
        self.marked = 0
        """The id, on its frame, of the detection whose link was clicked."""
        self._session, self._is_stale = session, True
        self._followed: TrackError | None = None
        self._history, self._history_frames = BoxTable.build(), range(0)
        self._finding, self._reading = Task(self), Task(self)
        self._soon = Throttle(self, 1000, self._find_errors)
        runs = session.runs
        for signal in (runs.shown_changed, session.truth.replaced):
            signal.connect(self._forget)
        for signal in (session.score.changed, runs.cutoff_changed):
            signal.connect(self._outdate)
        session.view.workspace_changed.connect(self._soon.ask)
        session.playhead.moved.connect(self._move)
        session.view.selected.connect(self._take_selection)
        runs.filled.connect(self._outdate_history)

    @property
    def busy(self) -> bool:
        return self._finding.busy

    @property
    def error(self) -> TrackError | None:
        """The one that was selected last. It stays while the frames around it are looked at."""
        return self._followed

    @property
    def focus(self) -> set[int]:
        """The tracks of the error, or else of the selected detections."""
        if error := self._followed:
            return {error.old_track, error.new_track}
        scene = self._session.scene()
        rows = [row for pick, row in scene.selected() if pick.kind == "detection"]
        return set(scene.detections.track[rows].tolist()) - {NO_TRACK}

    def history(self, frame: int) -> BoxTable:
        """The run's boxes in the seconds up to a frame, as far as they have been read."""
        frames = self._history.frame
        return self._history.take((frames <= frame) & (frames > frame - self._trail_length))

    def set_shown(self, shown: bool) -> None:
        self.shown = shown
        if not self._session.signalsBlocked():  # Panels are hidden after the project is gone.
            self._soon.ask()
            self._move()

    def mark(self, detection: int) -> None:
        self.marked = detection
        self._announce()

    def step(self, way: int) -> None:
        """Go to the next error, or with -1 to the one before."""
        session, errors = self._session, self.errors.errors[::way] if self.errors else []
        frame = session.playhead.wanted
        if self._followed in errors and self._followed.frame == frame:
            onward = errors[errors.index(self._followed) + 1 :]
        else:
            onward = [error for error in errors if (error.frame - frame) * way >= 0]
        if not (onward and self.errors):
            session.notes.say(f"There is no {'later' if way > 0 else 'earlier'} track error.")
            return
        error = onward[0]
        session.view.panel_wanted.emit(TRACKS)
        reveal(session, error.frame, Pick("truth", error.truth_id))
        box = self.errors.boxes.box[self.errors.errors.index(error)]
        session.camera.close_in_on(box, _SHARE_OF_VIEW)
        self._followed = error
        self._announce()

    @property
    def _trail_length(self) -> int:
        return int(np.clip(_TRAIL_SECONDS * self._session.footage.fps, 2, _MOST_TRAIL_FRAMES))

    def _take_selection(self) -> None:
        ids = {pick.id for pick in self._session.view.selection if pick.kind == "truth"}
        here = self.errors.on_frame(self._session.playhead.wanted) if self.errors else []
        self._followed = next((error for error in here if error.truth_id in ids), None)
        self.mark(0)

    def _forget(self) -> None:
        self._finding.cancel()
        self._history = BoxTable.build()
        self._store(None)
        self._outdate_history()
        self._outdate()

    def _outdate(self) -> None:
        self._is_stale = True
        self._soon.ask()

    def _find_errors(self) -> None:
        session = self._session
        run, source, frames = (
            session.runs.shown,
            session.truth.source,
            session.playhead.all_frames(),
        )
        is_wanted = self.shown or len(frames) <= _LONGEST_UNASKED
        if not (self._is_stale and is_wanted and session.view.workspace == WORKSPACE):
            return
        if not (run and run.finished and source):
            return
        rules, cutoff, self._is_stale = session.score.rules, session.runs.cutoff, False

        def work() -> TrackErrors | None:
            people, labelled = people_on(source, frames)
            scored, classes = (
                frames[labelled & run.analysed(frames)],
                source.labels(frames[:0]).classes,
            )
            matches = match(people, run.on_frames(scored), scored, rules, classes)
            return find_track_errors(matches, classes, cutoff)

        self._finding.submit(work, self._store, self._fail)

    def _store(self, errors: TrackErrors | None, problem: str = "") -> None:
        self.errors, self.problem = errors, problem
        if not (errors and self._followed in errors.errors):
            self._take_selection()
        self.errors_changed.emit()
        self._announce()

    def _fail(self, error: CrowdviewError) -> None:
        self._store(None, window_text(error))

    def _outdate_history(self) -> None:
        self._history_frames = range(0)
        self._read_history()

    def _move(self) -> None:
        self.marked = 0
        self._read_history()
        self._announce()

    def _read_history(self) -> None:
        """Read well past the frame in view, so that playback seldom has to wait."""
        run, frame, length = (
            self._session.runs.shown,
            self._session.playhead.frame,
            self._trail_length,
        )
        known = self._history_frames
        if self.shown and run and not (frame in known and max(1, frame - length) in known):
            self._history_frames = range(max(1, frame - 2 * length), frame + 2 * length)
            self._reading.submit(partial(run.on_frames, np.array(self._history_frames)), self._keep)

    def _keep(self, history: BoxTable) -> None:
        self._history = history
        self._announce()

    def _announce(self) -> None:
        self.changed.emit()
        self._session.changed.emit()
