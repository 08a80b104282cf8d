"""The canvas in Debug: its mouse tool and its overlay."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QApplication

from crowdview.core.arrays import Floats
from crowdview.core.scores import MARGINS, rescaled
from crowdview.draw import debugging
from crowdview.draw.hypothesis import paint_hypothesis
from crowdview.draw.key import Key, paint_key
from crowdview.draw.overlays import STANDARD, paint_overlays
from crowdview.draw.scene import Pick, Scene, Viewport
from crowdview.draw.steps import paint_caption, paint_step, step_key, step_labels
from crowdview.draw.strokes import MISSED, draw_boxes
from crowdview.draw.tracks import paint_person, paint_tracks, tracks_key
from crowdview.gui.canvas.tool import Pointer, SelectTool
from crowdview.gui.debug.controller import DebugController
from crowdview.gui.debug.stepper import WHY, Stepper
from crowdview.gui.debug.tracks import TrackStudy
from crowdview.gui.session import Session
from crowdview.methods.size_prior import SizePrior
from crowdview.methods.trace import NOBODY

_GRAB, _REACH = 10, 3
_LEAST_HEIGHT = 8


class DebugTool(SelectTool):
    """Selects boxes, picks a step's candidates and drags the size prior's handles."""

    def __init__(
        self, session: Session, controller: DebugController, stepper: Stepper, tracks: TrackStudy
    ) -> None:
        super().__init__(session)
        self._controller, self._stepper, self._tracks = controller, stepper, tracks
        self.errors_first = False
        """Whether a click goes to a miss or a false alarm before other boxes under it."""
        self._handle: int | None = None
        self._dragged: SizePrior | None = None

    def prior(self) -> tuple[SizePrior, Floats] | None:
        """Return the size prior to draw, or a guess, and its handles' foot points (3, 2)."""
        traces, settings = self._controller.traces, self._controller.settings
        if not (self._controller.shows_prior and traces and settings):
            return None
        if not settings.constants.uses_prior:
            return None
        width, height = traces.trace.inputs.frame_size
        found = traces.original.detections
        boxes = found.box[found.score >= settings.method.scores.cutoff]
        feet = boxes[:, 1] + boxes[:, 3] if len(boxes) else np.array([0.6 * height])
        near = float(np.clip(feet.max(), 0.5 * height, 0.95 * height))
        far = min(float(feet.min()), near - 0.15 * height)
        handles = np.array([[0.5 * width, far], [0.2 * width, near], [0.8 * width, near]])
        prior = self._dragged or settings.size_prior or traces.trace.prior
        return prior or SizePrior(0.0, 0.25), handles

    def picks_at(self, pointer: Pointer) -> list[Pick]:
        if self._stepping():
            return []
        if self._tracks.shown:
            picks = self.session.scene().picks(pointer.at, _REACH / pointer.scale)
            return [pick for pick in picks if pick.kind == "detection"]
        picks = self._controller.scene().picks(pointer.at, _REACH / pointer.scale)
        return sorted(picks, key=self._is_error, reverse=True) if self.errors_first else picks

    def click(self, pointer: Pointer) -> None:
        if not (self._stepping() and (view := self._stepper.view())):
            self._stepper.choose(NOBODY)
            super().click(pointer)
            wrong = any(map(self._is_error, self.session.view.selection))
            if wrong and self._controller.run and not self._controller.watched:
                self.session.view.panel_wanted.emit(WHY)
            return
        viewport, metrics = self.session.camera.viewport(), QFontMetrics(QApplication.font())
        for callout, place in step_labels(view, viewport, metrics):
            if place.contains(viewport.point(*pointer.at)):
                is_rival = callout.id in view.rivals
                (self._stepper.choose if is_rival else self._stepper.follow_link)(callout.id)
                return
        drawn = view.all_drawn
        boxes = view.hypotheses.box[view.hypotheses.rows_of(drawn)]
        inside = (boxes[:, :2] <= pointer.at) & (pointer.at <= boxes[:, :2] + boxes[:, 2:])
        pile = list(dict.fromkeys(drawn[np.all(inside, axis=1)].tolist())) or [NOBODY]
        now = self._stepper.hypothesis
        self._stepper.choose(pile[(pile.index(now) + 1) % len(pile) if now in pile else 0])

    def press(self, pointer: Pointer) -> None:
        self._handle = self._handle_at(pointer)
        if self._handle is None:
            super().press(pointer)

    def move(self, pointer: Pointer) -> None:
        if self._handle is None or (shown := self.prior()) is None:
            if self.cursor == Qt.CursorShape.SizeVerCursor:
                self.cursor = Qt.CursorShape.ArrowCursor
            super().move(pointer)
            if self._handle_at(pointer) is not None:
                self.cursor = Qt.CursorShape.SizeVerCursor
            return
        prior, (x, y) = shown[0], shown[1].T
        heights = prior.height_at(x, y)
        heights[self._handle] = max(y[self._handle] - pointer.at[1], _LEAST_HEIGHT)
        plane = np.linalg.solve(np.column_stack([np.ones(3), y, x]), heights)
        self._dragged = SizePrior.from_plane(plane.tolist())
        self.session.changed.emit()

    def release(self, pointer: Pointer) -> None:
        if self._dragged and (settings := self._controller.settings):
            self._controller.try_settings(replace(settings, size_prior=self._dragged))
        super().release(pointer)

    def cancel(self) -> None:
        if self._held_at is None and self._handle is None:
            self._stepper.choose(NOBODY)  # Escape, and not the end of a gesture.
        self._handle = self._dragged = None
        super().cancel()

    def _is_error(self, pick: Pick) -> bool:
        scene = self._controller.scene()
        row = scene.row(pick)
        wrong = scene.missed if pick.kind == "truth" else scene.false_alarms
        return row is not None and bool(wrong[row])

    def _stepping(self) -> bool:
        return self._stepper.shown and self._stepper.step is not None

    def _handle_at(self, pointer: Pointer) -> int | None:
        if (shown := self.prior()) is None:
            return None
        x, y = shown[1].T
        away = np.hypot(x - pointer.at[0], y - shown[0].height_at(x, y) - pointer.at[1])
        return int(away.argmin()) if away.min() * pointer.scale <= _GRAB else None


class DebugOverlay:
    """Paints the step in view, the tracks or the detections, with any heat map and size prior."""

    def __init__(
        self,
        session: Session,
        controller: DebugController,
        stepper: Stepper,
        tracks: TrackStudy,
        tool: DebugTool,
    ) -> None:
        self._session, self._controller, self._stepper = session, controller, stepper
        self._tracks, self._tool = tracks, tool

    def __call__(self, painter: QPainter, viewport: Viewport, given: Scene) -> None:
        controller, traces = self._controller, self._controller.traces
        if self._tracks.shown:
            self._paint_tracks(painter, viewport, given)
            return
        if traces is None:
            paint_overlays(painter, viewport, given, STANDARD)
            waiting = (
                controller.has_what_if or controller.shows_prior or controller.heat is not None
            )
            debugging.paint_notices(painter, viewport, [controller.status_text] * waiting)
            return
        trace, scene = traces.trace, replace(controller.scene(), hover=given.hover)
        size, hypothesis, changes = (
            trace.inputs.frame_size,
            self._stepper.hypothesis,
            controller.changes(),
        )
        if traces.heat and controller.heat is not None:
            debugging.paint_heat(painter, viewport, traces.heat, size)
        if self._stepper.shown and (view := self._stepper.view()):
            for pick, row in scene.selected():
                if pick.kind == "truth":
                    draw_boxes(painter, viewport.boxes(scene.truth.box[[row]]), "white", MISSED)
            paint_step(painter, viewport, view)
        else:
            if controller.watched and self._stepper.has_left_selection:
                scene = replace(scene, selection=())
            paint_overlays(painter, viewport, scene, STANDARD)
            if changes:
                debugging.paint_changes(painter, viewport, changes)
            if hypothesis and not any(pick.kind == "detection" for pick, _ in scene.selected()):
                paint_hypothesis(painter, viewport, trace, hypothesis)
        notices = [f"What if: {changes.summary}"] if changes else []
        if controller.heat is not None:
            span = rescaled(np.array(debugging.HEAT_SPAN), MARGINS, trace.inputs.detector.scores)
            low, high = span.round(1)
            notices.append(f"Scores of {controller.heat.label}: dark {low:g} to bright {high:g}")
        if prior := self._tool.prior():
            debugging.paint_prior(painter, viewport, *prior, size[0])
            state = "Size prior" if trace.prior else "No size prior here"
            notices.append(f"{state}: drag a white dot to set a height")
        debugging.paint_notices(painter, viewport, notices)

    def key(self) -> Key | None:
        """What the legend is to list, where that is not the scene's boxes."""
        if self._tracks.shown:
            return tracks_key(self._session.scene())
        view = self._stepper.view() if self._stepper.shown else None
        return step_key(view) if view else None

    def caption(self, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
        """Paint the step's key and sentence, for an exported picture."""
        if (step := self._stepper.step) and (key := self.key()):
            paint_key(painter, key)
            paint_caption(painter, viewport, f"Frame {scene.frame}, {step.title}. {step.sentence}")

    def _paint_tracks(self, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
        tracks, hidden = self._tracks, self._session.view.hidden_groups
        paint_tracks(painter, viewport, scene, tracks.history(scene.frame), tracks.focus, hidden)
        traces = self._controller.traces
        if traces and tracks.marked in traces.original.hypotheses.id:
            paint_hypothesis(painter, viewport, traces.original, tracks.marked)
        elif tracks.error:
            paint_person(painter, viewport, scene, tracks.error.person)
