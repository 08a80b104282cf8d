"""The trace of the frame in view, with any what-if, shared by the Debug panels and the canvas."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from crowdview.core.detections import FrameResult
from crowdview.core.errors import CrowdviewError
from crowdview.core.parts import PartType
from crowdview.diagnose.changes import Changes, compare
from crowdview.diagnose.pins import Pin
from crowdview.draw.insight import heat_picture
from crowdview.draw.scene import Scene
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task
from crowdview.gui.wording import for_window
from crowdview.methods.trace import Trace
from crowdview.pipeline.runs import DetectedRun

if TYPE_CHECKING:
    from crowdview.detectors.base import ScoreMaps
    from crowdview.diagnose.what_if import WhatIf
    from crowdview.pipeline.settings import Settings

WORKSPACE = "Debug"


@dataclass(frozen=True)
class _Request:
    run: DetectedRun
    frame: int
    settings: "Settings"
    pins: tuple[Pin, ...]
    maps: bool
    heat: PartType | None


@dataclass(frozen=True, eq=False)
class Findings:
    original: Trace
    trace: Trace
    """The same as `original`, unless there is a what-if."""
    maps: "ScoreMaps | None"
    heat: QImage | None


class DebugController(QObject):
    """It works only while something on the screen needs a trace, and never during playback."""

    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.run: DetectedRun | None = None
        self.settings: Settings | None = None
        self.pins: tuple[Pin, ...] = ()
        self.findings: Findings | None = None
        self.heat: PartType | None = None
        self.shows_prior = False
        self._session, self._task = session, Task(self)
        self._watchers: set[object] = set()
        self._frame, self._wants_maps, self._problem = 0, False, ""
        self.closed = False
        self._asked: _Request | None = None
        self._what_if: WhatIf | None = None
        self._scene: tuple[Scene, Trace, Scene] | None = None
        session.playhead.moved.connect(self._follow)
        session.playhead.state_changed.connect(self._follow)
        session.runs.shown_changed.connect(self._follow)
        session.view.workspace_changed.connect(self._follow)
        session.closing.connect(self._close)

    @property
    def trace(self) -> Trace | None:
        return self.findings.trace if self.findings else None

    @property
    def has_parts(self) -> bool:
        """Whether the run's detector gives parts, and score maps by part type."""
        return bool(self.run and self.run.detector.layout)

    @property
    def busy(self) -> bool:
        return self._task.busy

    @property
    def watched(self) -> bool:
        """Whether a panel that needs the trace is in view."""
        return bool(self._watchers)

    @property
    def supposing(self) -> bool:
        """Whether there is a what-if."""
        return bool(self.run and (self.pins or self.settings != self.run.settings))

    @property
    def waiting_for(self) -> str:
        """Why there is no trace."""
        if self.run is None:
            if self._session.runs.shown:
                return "Detections from a file have no record of how they were decided."
            return "Choose Detect > New run, and its decisions can be followed here."
        if self._session.playhead.playing:
            return "Pause to see how a frame was decided."
        around = " and the seconds around it" * self.run.settings.method.tracks
        return self._problem or f"Deciding frame {self._frame}{around}…"

    def scene(self) -> Scene:
        """The session's, or with the detections of the what-if."""
        shown, trace = self._session.scene(), self.trace
        if not (trace and self.supposing and shown.frame == self._frame):
            return shown
        if self._scene is None or self._scene[:2] != (shown, trace):
            found = trace.detections
            table = FrameResult(shown.frame, found).table()
            matches = shown.matches and self._session.score.matches(shown.frame, shown.truth, table)
            other = replace(shown, detections=table, hypotheses=found, matches=matches)
            self._scene = shown, trace, other
        return self._scene[2]

    def changes(self) -> Changes | None:
        if not (self.findings and self.supposing):
            return None
        before, after = self.findings.original.detections, self.findings.trace.detections
        return compare(before, after, self._session.runs.cutoff)

    def watch(self, watcher: object, watching: bool) -> None:
        (self._watchers.add if watching else self._watchers.discard)(watcher)
        self._follow()

    def want_maps(self) -> None:
        if not self._wants_maps:
            self._wants_maps = True
            self._follow()

    def show_heat(self, part_type: PartType | None) -> None:
        self.heat = part_type
        self._follow()

    def show_prior(self, shown: bool) -> None:
        self.shows_prior = shown
        self._follow()

    def suppose(self, settings: "Settings") -> None:
        self.settings = settings
        if run := self.run:
            self._session.runs.set_what_if(run, None if settings == run.settings else settings)
        self._follow()

    def force(self, hypothesis: int, accepted: bool) -> None:
        """Forcing it the same way again lets it go."""
        if trace := self.trace:
            own = [pin for pin in self.pins if hypothesis in pin.ids_in(trace)]
            self.pins = tuple(pin for pin in self.pins if pin not in own)
            if not own or own[0].accepted != accepted:
                self.pins += (Pin.of(trace, hypothesis, accepted),)
            self._follow()

    def reset(self) -> None:
        self.pins = ()
        if self.run:
            self.suppose(self.run.settings)

    def _follow(self) -> None:
        if self.closed:
            return
        shown, playhead = self._session.runs.shown, self._session.playhead
        run = shown if isinstance(shown, DetectedRun) else None
        before = self._appearance()
        if (run, playhead.frame) != (self.run, self._frame):
            if run is not self.run:
                self._retire_what_if(run)
                self.run = run
                self.settings = (
                    (self._session.runs.what_if_of(run) or run.settings) if run else None
                )
                self.heat = self.heat if self.has_parts else None
                self.shows_prior &= self.has_parts
            self._frame, self.findings, self.pins = playhead.frame, None, ()
            self._wants_maps, self._problem = False, ""
        request = self._request()
        if request != self._asked:
            self._asked = request
            if request:
                self._task.submit(partial(self._work, request), self._deliver, self._fail)
            else:
                self._task.cancel()
        if request or before != self._appearance():
            self._announce()

    def _retire_what_if(self, following: DetectedRun | None) -> None:
        """Once it is a run of its own, the run that it was tried on shows its own result again."""
        tried = self.settings.to_json() if self.settings else None
        if self.run and following and following.settings.to_json() == tried:
            self._session.runs.set_what_if(self.run, None)

    def _appearance(self) -> object:
        return self.findings, self.waiting_for, self.settings, self.heat, self.shows_prior

    def _request(self) -> _Request | None:
        needed = self.watched or self.supposing or self.shows_prior or self.heat is not None
        idle = self._session.playhead.playing or self._session.view.workspace != WORKSPACE
        if not (self.run and self.settings and needed) or idle:
            return None
        maps = self._wants_maps or self.heat is not None
        return _Request(self.run, self._frame, self.settings, self.pins, maps, self.heat)

    def _work(self, request: _Request) -> Findings:
        from crowdview.diagnose.what_if import WhatIf

        if self._what_if is None or self._what_if.run is not request.run:
            self._release()
            footage, check = self._session.footage, self._task.stop_if_cancelled
            self._what_if = WhatIf(footage, request.run, check)
        what_if, frame = self._what_if, request.frame
        trace = what_if.trace(frame, request.settings, request.pins)
        maps = what_if.study(frame).score_maps if request.maps else None
        picture = None
        if maps is not None and request.heat is not None:
            picture = heat_picture(maps, request.heat, trace.inputs.frame_size)
        return Findings(what_if.original(frame), trace, maps, picture)

    def _deliver(self, findings: Findings) -> None:
        self.findings = findings
        self._announce()

    def _fail(self, error: CrowdviewError) -> None:
        self.findings, self._problem = None, for_window(str(error))
        self._announce()

    def _announce(self) -> None:
        self.changed.emit()
        self._session.changed.emit()

    def _close(self) -> None:
        self.closed = True
        self._task.submit(self._release)

    def _release(self) -> None:
        if self._what_if:
            self._what_if.close()
        self._what_if = None
