"""What the canvas shows in Debug."""

from dataclasses import replace

from PySide6.QtGui import QPainter

from crowdview.draw import insight
from crowdview.draw.overlays import STANDARD, paint_overlays
from crowdview.draw.scene import Scene
from crowdview.draw.steps import paint_caption, paint_hypothesis, paint_step
from crowdview.draw.strokes import MISSED, draw_boxes
from crowdview.draw.viewport import Viewport
from crowdview.gui.debug.bench import Bench
from crowdview.gui.debug.stepper import Stepper
from crowdview.gui.debug.tool import DebugTool


class DebugOverlay:
    def __init__(self, bench: Bench, stepper: Stepper, tool: DebugTool) -> None:
        self._bench, self._stepper, self._tool = bench, stepper, tool

    def __call__(self, painter: QPainter, viewport: Viewport, given: Scene) -> None:
        bench, findings, step = self._bench, self._bench.findings, self._stepper.step
        if findings is None:
            paint_overlays(painter, viewport, given, STANDARD)
            waiting = bench.supposing or bench.shows_prior or bench.heat is not None
            insight.paint_notices(painter, viewport, [bench.waiting_for] * waiting)
            return
        trace, scene = findings.trace, replace(bench.scene(), hover=given.hover)
        size, hypothesis, changes = (
            trace.question.frame_size,
            self._stepper.hypothesis,
            bench.changes(),
        )
        if findings.heat and bench.heat is not None:
            insight.paint_heat(painter, viewport, findings.heat, size)
        if step and self._stepper.shown:
            paint_step(painter, viewport, trace, step)
            for pick, row in scene.selected():
                if pick.kind == "truth":
                    draw_boxes(painter, viewport.boxes(scene.truth.box[[row]]), "white", MISSED)
            marked = hypothesis != step.subject
        else:
            if bench.watched and self._stepper.has_left_selection:
                scene = replace(scene, selection=())
            paint_overlays(painter, viewport, scene, STANDARD)
            if changes:
                insight.paint_changes(painter, viewport, changes)
            marked = not any(pick.kind == "detection" for pick, _ in scene.selected())
        if hypothesis and marked:
            paint_hypothesis(painter, viewport, trace, hypothesis)
        notices = [f"What if: {changes.summary}"] if changes else []
        if bench.heat is not None:
            low, high = insight.HEAT_SPAN
            notices.append(f"Scores of {bench.heat.label}: dark {low:g} to bright {high:g}")
        if prior := self._tool.prior():
            insight.paint_prior(painter, viewport, *prior, size[0])
            state = "Size prior" if trace.prior else "No size prior here"
            notices.append(f"{state}: drag a white dot to set a height")
        insight.paint_notices(painter, viewport, notices)

    def caption(self, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
        """For an exported step, which has no panel beside it."""
        if step := self._stepper.step:
            paint_caption(painter, viewport, f"Frame {scene.frame}, {step.title}. {step.sentence}")
