"""The trace of the frame in view, with any what-if, shared by the Debug panels and the canvas."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from crowdview.core.detections import FrameResult
from crowdview.core.errors import CrowdviewError, window_text
from crowdview.core.parts import PartType
from crowdview.diagnose.causes import Cause, ScoredFrame, why_false, why_missed
from crowdview.diagnose.differences import Changes, compare_detections
from crowdview.diagnose.traces import Pin, accepted_at
from crowdview.draw.debugging import heat_map
from crowdview.draw.scene import Scene
from crowdview.gui.debug.reloading import plugin_of
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task
from crowdview.methods.trace import NOBODY, Trace
from crowdview.pipeline.runs import DetectedRun

if TYPE_CHECKING:
    from crowdview.detectors.base import ScoreMaps
    from crowdview.diagnose.links import Link
    from crowdview.diagnose.what_if import WhatIf
    from crowdview.pipeline.settings import Settings

WORKSPACE = "Debug"


@dataclass(frozen=True)
class _TraceRequest:
    run: DetectedRun
    frame: int
    settings: "Settings"
    pins: tuple[Pin, ...]
    maps: bool
    heat: PartType | None
    links: bool


@dataclass(frozen=True, eq=False)
class FrameTraces:
    """One frame's traces, with the score maps and heat map if they were asked for."""

    original: Trace
    trace: Trace
    """The same as `original`, unless there is a what-if."""
    maps: "ScoreMaps | None"
    heat: QImage | None
    links: "list[Link] | None"
    """The run's own, whatever the what-if."""


class DebugController(QObject):
    """Computes the trace of the frame in view, in the background.

    It works only while something on the screen needs a trace, and never during playback.
    """

    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.run: DetectedRun | None = None
        self.settings: Settings | None = None
        self.pins: tuple[Pin, ...] = ()
        self.traces: FrameTraces | None = None
        self.heat: PartType | None = None
        self.shows_prior = self.wants_links = False
        self._session, self._task = session, Task(self)
        self._watchers: set[object] = set()
        self._frame, self._wants_maps, self._problem = 0, False, ""
        self.closed = False
        self._asked: _TraceRequest | None = None
        self._what_if: WhatIf | None = None
        self._scene: tuple[Scene, Trace, Scene] | None = None
        session.playhead.moved.connect(self._update)
        session.playhead.state_changed.connect(self._update)
        session.runs.shown_changed.connect(self._update)
        session.view.workspace_changed.connect(self._update)
        session.closing.connect(self._close)

    @property
    def trace(self) -> Trace | None:
        return self.traces.trace if self.traces else None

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
    def has_what_if(self) -> bool:
        """Whether settings or forced hypotheses differ from the run's."""
        return bool(self.run and (self.pins or self.settings != self.run.settings))

    @property
    def status_text(self) -> str:
        """What to show in place of a trace that is not there."""
        if self.run is None:
            if plugin_of(self._session.runs.shown):
                return "A plug-in made this run. Choose Debug > Reload the method to follow it."
            if self._session.runs.shown:
                return (
                    "These detections have no record of how they were decided. To follow another "
                    "detector's decisions, give its raw boxes under Detect > New run."
                )
            return "Choose Detect > New run, and its decisions can be followed here."
        if self._session.playhead.playing:
            return "Pause to see how a frame was decided."
        around = " and the seconds around it" * self.run.settings.method.tracks
        return self._problem or f"Deciding frame {self._frame}{around}…"

    def scene(self) -> Scene:
        """Return the session's scene, with the what-if's detections if there is one."""
        shown, trace = self._session.scene(), self.trace
        if not (trace and self.has_what_if and shown.frame == self._frame):
            return shown
        if self._scene is None or self._scene[:2] != (shown, trace):
            found = trace.detections
            table = FrameResult(shown.frame, found).table()
            matches = shown.matches and self._session.score.matches(shown.frame, shown.truth, table)
            other = replace(shown, detections=table, hypotheses=found, matches=matches)
            self._scene = shown, trace, other
        return self._scene[2]

    def changes(self) -> Changes | None:
        """Compare the what-if's detections with the run's. None without a what-if."""
        if not (self.traces and self.has_what_if):
            return None
        before, after = self.traces.original.detections, self.traces.trace.detections
        return compare_detections(before, after, self._session.runs.cutoff)

    def watch(self, watcher: object, watching: bool) -> None:
        """Record whether a panel that needs the trace is in view."""
        (self._watchers.add if watching else self._watchers.discard)(watcher)
        self._update()

    def want_maps(self) -> None:
        """Ask for the score maps of this frame, which are costly."""
        if not self._wants_maps:
            self._wants_maps = True
            self._update()

    def show_heat(self, part_type: PartType | None) -> None:
        self.heat = part_type
        self._update()

    def show_prior(self, shown: bool) -> None:
        self.shows_prior = shown
        self._update()

    def try_settings(self, settings: "Settings") -> None:
        """Decide frames with these settings in place of the run's."""
        self.settings = settings
        if run := self.run:
            self._session.runs.set_what_if(run, None if settings == run.settings else settings)
        self._update()

    def force(self, hypothesis: int, accepted: bool) -> None:
        """Force a hypothesis in or out on this frame. Doing the same again releases it."""
        if trace := self.trace:
            own = [pin for pin in self.pins if hypothesis in pin.ids_in(trace)]
            self.pins = tuple(pin for pin in self.pins if pin not in own)
            if not own or own[0].accepted != accepted:
                self.pins += (Pin.of(trace, hypothesis, accepted),)
            self._update()

    def reset(self) -> None:
        self.pins = ()
        if self.run:
            self.try_settings(self.run.settings)

    def _update(self) -> None:
        if self.closed:
            return
        shown, playhead = self._session.runs.shown, self._session.playhead
        run = shown if isinstance(shown, DetectedRun) else None
        before = self._display_state()
        if (run, playhead.frame) != (self.run, self._frame):
            if run is not self.run:
                self._retire_what_if(run)
                self.run = run
                self.settings = (
                    (self._session.runs.what_if_of(run) or run.settings) if run else None
                )
                self.heat = self.heat if self.has_parts else None
                self.shows_prior &= self.has_parts
            self._frame, self.traces, self.pins = playhead.frame, None, ()
            self._wants_maps, self._problem = False, ""
        request = self._request()
        if request != self._asked:
            self._asked = request
            if request:
                self._task.submit(partial(self._work, request), self._deliver, self._fail)
            else:
                self._task.cancel()
        if request or before != self._display_state():
            self._announce()

    def _retire_what_if(self, following: DetectedRun | None) -> None:
        """Once it is a run of its own, the run that it was tried on shows its own result again."""
        tried = self.settings.to_json() if self.settings else None
        if self.run and following and following.settings.to_json() == tried:
            self._session.runs.set_what_if(self.run, None)

    def _display_state(self) -> object:
        return self.traces, self.status_text, self.settings, self.heat, self.shows_prior

    def _request(self) -> _TraceRequest | None:
        needed = self.watched or self.has_what_if or self.shows_prior or self.heat is not None
        idle = self._session.playhead.playing or self._session.view.workspace != WORKSPACE
        if not (self.run and self.settings and needed) or idle:
            return None
        maps = self._wants_maps or self.heat is not None
        return _TraceRequest(
            self.run, self._frame, self.settings, self.pins, maps, self.heat, self.wants_links
        )

    def _work(self, request: _TraceRequest) -> FrameTraces:
        from crowdview.diagnose.what_if import WhatIf

        if self._what_if is None or self._what_if.run is not request.run:
            self._release()
            self._what_if = WhatIf(self._session.footage, request.run)
        what_if, frame = self._what_if, request.frame
        trace = what_if.trace(frame, request.settings, request.pins)
        maps = what_if.study(frame).score_maps if request.maps else None
        picture = None
        if maps is not None and request.heat is not None:
            picture = heat_map(maps, request.heat, trace.inputs.frame_size)
        links = what_if.links(frame) if request.links else None
        return FrameTraces(what_if.original(frame), trace, maps, picture, links)

    def _deliver(self, traces: FrameTraces) -> None:
        self.traces = traces
        self._announce()

    def _fail(self, error: CrowdviewError) -> None:
        self.traces, self._problem = None, window_text(error)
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


def cause_of_selection(controller: DebugController) -> Cause | None:
    """Explain why the selected box was found, missed or false.

    The answer grows more exact when the trace and the score maps arrive.
    """
    scene = controller.scene()
    for pick, row in scene.selected():
        return (_truth_cause if pick.kind == "truth" else _detection_cause)(controller, scene, row)
    return None


def _evidence(controller: DebugController, scene: Scene) -> ScoredFrame | None:
    if scene.matches is None:
        return None
    if not (controller.traces and controller.settings):
        return ScoredFrame(scene.matches, scene.cutoff)
    heights, maps = controller.settings.heights, controller.traces.maps
    return ScoredFrame(scene.matches, scene.cutoff, controller.trace, heights, maps)


def _truth_cause(controller: DebugController, scene: Scene, row: int) -> Cause:
    evidence = _evidence(controller, scene)
    if evidence is None:
        return Cause("Not scored", "This frame is not analysed yet.")
    if scene.missed[row]:
        return why_missed(evidence, row)
    if scene.ignored[row]:
        return Cause("Ignored", "The labels or the protocol leave this box out of the score.")
    return _detection_cause(controller, scene, evidence.matches.truth_row.tolist().index(row))


def _detection_cause(controller: DebugController, scene: Scene, row: int) -> Cause:
    filled = scene.hypotheses is not None and bool(scene.hypotheses.filled[row])
    if scene.false_alarms[row] and (evidence := _evidence(controller, scene)):
        return why_false(evidence, row, filled)
    found = accepted_at(controller.trace, scene.detections.box[row]) if controller.trace else NOBODY
    return Cause("Detected", f"Its score is {scene.detections.score[row]:.2f}.", found)
