"""Errors per frame on the timeline, and going from one error to the next."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from crowdview.core.arrays import Ints
from crowdview.diagnose.track_errors import TrackError, TrackErrorKind, TrackErrors
from crowdview.draw.scene import Pick, Scene
from crowdview.gui import theme
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task, Throttle
from crowdview.gui.timeline.lane import FrameAxis, Lane

TRACKS = "Tracks"
"""The panel that explains a track error."""
_FALSE_ALARM_COLOUR, _SWITCH_COLOUR = "#D55E00", "#B03FC0"
_TRACK_LANE_HEIGHT, _REACH = 16, 5


class ErrorLane(Lane):
    """Errors per frame: false alarms rise from the middle, and misses hang from it."""

    title = "Errors"
    height = 22

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.counts: Ints = np.zeros((2, 0), np.int64)
        """Misses and false alarms, for every frame or for none."""
        self._session = session
        self._task, self._update = Task(self), Throttle(self, 100, self._recount)
        runs = session.runs
        for signal in (session.score.changed, runs.shown_changed, runs.cutoff_changed):
            signal.connect(self._update.ask)

    def paint(self, painter: QPainter, area: QRectF, axis: FrameAxis) -> None:
        if self.counts.shape[1] < axis.last:
            return
        middle, unit = round(area.center().y()), (area.height() / 2 - 1) / max(self.counts.max(), 1)
        colours = QColor(theme.current().muted), QColor(_FALSE_ALARM_COLOUR)
        for counts, colour, way in zip(self.counts, colours, (1, -1), strict=True):
            edges, tallest = axis.columns(counts)
            for left, right, count in zip(edges, edges[1:], tallest.tolist(), strict=False):
                if count:
                    bar = QRectF(round(left), middle, round(right) - round(left), 0)
                    bar.setHeight(way * max(count * unit, 2))
                    painter.fillRect(bar.normalized(), colour)

    def describe(self, frame: int) -> str:
        if frame > self.counts.shape[1] or not self.counts[:, frame - 1].any():
            return ""
        missed, false_alarms = self.counts[:, frame - 1].tolist()
        return f"{false_alarms} false {'alarm' if false_alarms == 1 else 'alarms'}, {missed} missed"

    def step(self, way: int) -> None:
        """Select the next error on this frame, or else the first on the next frame that has one."""
        session, frame = self._session, self._session.playhead.wanted
        picks = _error_picks(session.scene_of(frame))[::way]
        chosen = [index for index, pick in enumerate(picks) if pick in session.view.selection]
        picks = picks[chosen[0] + 1 :] if chosen else picks
        if not picks:
            frames = np.flatnonzero(self.counts.any(axis=0))[::way] + 1
            onward = frames[(frames - frame) * way > 0]
            if not len(onward):
                session.notes.say(f"There is no {'later' if way > 0 else 'earlier'} error.")
                return
            frame = int(onward[0])
            picks = _error_picks(session.scene_of(frame))[::way]
        if picks:
            reveal(session, frame, picks[0])

    def _recount(self) -> None:
        session = self._session
        if self._task.busy:
            self._update.ask()
        elif counts := session.score.frame_counts(session.runs.shown):
            count = partial(counts.errors, session.runs.cutoff, session.playhead.frame_count)
            self._task.submit(count, self._store)
        else:
            self._store(np.zeros((2, 0), np.int64))

    def _store(self, counts: Ints) -> None:
        if not np.array_equal(counts, self.counts):
            self.counts = counts
            self.changed.emit()


class TrackErrorLane(Lane):
    """Switches rise from the middle and breaks hang from it. Hidden while there are none."""

    title = TRACKS
    height = 0

    def __init__(self, session: Session, errors: Callable[[], TrackErrors | None]) -> None:
        super().__init__(session)
        self._session, self._errors, self._reach = session, errors, 0.0

    def refresh(self) -> None:
        errors = self._errors()
        self.height = _TRACK_LANE_HEIGHT if errors and errors.errors else 0
        self.changed.emit()

    def paint(self, painter: QPainter, area: QRectF, axis: FrameAxis) -> None:
        self._reach, half = _REACH / axis.frame_width, area.height() / 2
        if (errors := self._errors()) is None:
            return
        for kind, colour in zip(
            TrackErrorKind, (_SWITCH_COLOUR, theme.current().muted), strict=True
        ):
            frames = errors.of_kind(kind).boxes.frame
            in_view = frames[(frames >= axis.first) & (frames <= axis.last)]
            for x in {round(axis.x(frame + 0.5)) for frame in in_view.tolist()}:
                mark = QRectF(x - 1, area.top() + 1 + kind * (half - 1), 2, half - 1)
                painter.fillRect(mark, QColor(colour))

    def describe(self, frame: int) -> str:
        kinds = [error.kind for error in self._nearest(frame)]
        return ", ".join(kind.counted(kinds.count(kind)) for kind in sorted(set(kinds)))

    def press(self, frame: int, position: QPointF) -> None:
        wanted = TrackErrorKind(position.y() > self.height / 2)
        for error in sorted(self._nearest(frame), key=lambda each: each.kind is not wanted)[:1]:
            self._session.view.panel_wanted.emit(TRACKS)
            reveal(self._session, error.frame, Pick("truth", error.truth_id))

    def _nearest(self, frame: int) -> list[TrackError]:
        """The errors of the nearest frame that has any, if it is within reach of the pointer."""
        if not ((errors := self._errors()) and errors.errors):
            return []
        nearest = int(errors.boxes.frame[abs(errors.boxes.frame - frame).argmin()])
        return errors.on_frame(nearest) if abs(nearest - frame) <= self._reach else []


def reveal(session: Session, frame: int, pick: Pick) -> None:
    """Go to a box and select it, even if its kind was hidden or it lay outside the zoomed view."""
    scene, view = session.scene_of(frame), session.view
    table = scene.table(pick)
    session.playhead.seek(frame)
    for row in np.flatnonzero(table.id == pick.id)[:1]:
        if pick.kind == "truth" and not view.shows_truth:
            view.toggle_truth()
        if pick.kind == "detection" and scene.types[row] in view.hidden_types:
            view.toggle_type(int(scene.types[row]))
        if session.camera.zoom > 1:
            session.camera.look_at(table.box[row])
    view.select([pick])


def _error_picks(scene: Scene) -> list[Pick]:
    """The misses and false alarms, from left to right."""
    missed, strays = scene.truth.take(scene.missed), scene.detections.take(scene.false_alarms)
    picks = [Pick("truth", id) for id in missed.id.tolist()]
    picks += [Pick("detection", id) for id in strays.id.tolist()]
    lefts = np.append(missed.box[:, 0], strays.box[:, 0])
    return [picks[row] for row in np.argsort(lefts, kind="stable")]
