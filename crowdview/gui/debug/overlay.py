"""What the canvas shows in Debug."""

from dataclasses import replace

from PySide6.QtGui import QPainter

from crowdview.draw import insight
from crowdview.draw.overlays import STANDARD, paint_overlays
from crowdview.draw.scene import Scene
from crowdview.draw.steps import paint_caption, paint_hypothesis, paint_step
from crowdview.draw.strokes import MISSED, draw_boxes
from crowdview.draw.viewport import Viewport
from crowdview.gui.debug.controller import DebugController
from crowdview.gui.debug.stepper import Stepper
from crowdview.gui.debug.tool import DebugTool


class DebugOverlay:
    def __init__(self, controller: DebugController, stepper: Stepper, tool: DebugTool) -> None:
        self._controller, self._stepper, self._tool = controller, stepper, tool

    def __call__(self, painter: QPainter, viewport: Viewport, given: Scene) -> None:
        controller, findings, step = self._controller, self._controller.findings, self._stepper.step
        if findings is None:
            paint_overlays(painter, viewport, given, STANDARD)
            waiting = controller.supposing or controller.shows_prior or controller.heat is not None
            insight.paint_notices(painter, viewport, [controller.waiting_for] * waiting)
            return
        trace, scene = findings.trace, replace(controller.scene(), hover=given.hover)
        size, hypothesis, changes = (
            trace.inputs.frame_size,
            self._stepper.hypothesis,
            controller.changes(),
        )
        if findings.heat and controller.heat is not None:
            insight.paint_heat(painter, viewport, findings.heat, size)
        if step and self._stepper.shown:
            paint_step(painter, viewport, trace, step)
            for pick, row in scene.selected():
                if pick.kind == "truth":
                    draw_boxes(painter, viewport.boxes(scene.truth.box[[row]]), "white", MISSED)
            marked = hypothesis != step.subject
        else:
            if controller.watched and self._stepper.has_left_selection:
                scene = replace(scene, selection=())
            paint_overlays(painter, viewport, scene, STANDARD)
            if changes:
                insight.paint_changes(painter, viewport, changes)
            marked = not any(pick.kind == "detection" for pick, _ in scene.selected())
        if hypothesis and marked:
            paint_hypothesis(painter, viewport, trace, hypothesis)
        notices = [f"What if: {changes.summary}"] if changes else []
        if controller.heat is not None:
            low, high = insight.HEAT_SPAN
            notices.append(f"Scores of {controller.heat.label}: dark {low:g} to bright {high:g}")
        if prior := self._tool.prior():
            insight.paint_prior(painter, viewport, *prior, size[0])
            state = "Size prior" if trace.prior else "No size prior here"
            notices.append(f"{state}: drag a white dot to set a height")
        insight.paint_notices(painter, viewport, notices)

    def caption(self, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
        """For an exported step, which has no panel beside it."""
        if step := self._stepper.step:
            paint_caption(painter, viewport, f"Frame {scene.frame}, {step.title}. {step.sentence}")
