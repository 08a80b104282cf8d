"""Stateless painters, shared by the canvas and by exports."""

from collections.abc import Callable, Iterable

import numpy as np
from PySide6.QtGui import QPainter

from crowdview.draw import strokes
from crowdview.draw.colours import TRUTH_COLOUR, TYPE_COLOURS
from crowdview.draw.scene import Pick, Scene, Viewport
from crowdview.draw.strokes import Stroke, draw_boxes, draw_tag

Overlay = Callable[[QPainter, Viewport, Scene], None]

_SUMMED_PART = Stroke(1, halo=0.25, fill=0.1)
_OTHER_PART = Stroke(1, (2, 3), opacity=0.8, halo=0.25)
_FILLED = Stroke(1, halo=0.2, fill=0.25)
_FILLED_FALSE_ALARM = Stroke(1, (6, 5), halo=0.2, fill=0.25)
_HOVERED = Stroke(2, fill=0.18)


def paint_truth(painter: QPainter, viewport: Viewport, scene: Scene) -> None:
    """Draw truth boxes. The line style tells found, missed and ignored apart."""
    if not scene.shows_truth:
        return
    _recede_behind_parts(painter, scene)
    boxes, counted = viewport.boxes(scene.truth.box), ~scene.ignored
    for rows, stroke in (
        (scene.ignored, strokes.IGNORED),
        (counted & scene.found, strokes.FOUND),
        (counted & ~scene.found & ~scene.missed, strokes.TRUTH),
        (scene.missed, strokes.MISSED),
    ):
        draw_boxes(painter, boxes[rows], TRUTH_COLOUR, stroke)


def paint_detections(painter: QPainter, viewport: Viewport, scene: Scene) -> None:
    """Draw detections in their part type's colour. False alarms are dashed."""
    _recede_behind_parts(painter, scene)
    boxes, false = viewport.boxes(scene.detections.box), scene.false_alarms
    filled = np.zeros(len(boxes), bool) if scene.hypotheses is None else scene.hypotheses.filled
    for kind in np.unique(scene.types[scene.shown]).tolist():
        rows, colour = scene.shown & (scene.types == kind), TYPE_COLOURS[kind]
        draw_boxes(painter, boxes[rows & ~filled & ~false], colour, strokes.DETECTION)
        draw_boxes(painter, boxes[rows & ~filled & false], colour, strokes.FALSE_ALARM)
        draw_boxes(painter, boxes[rows & filled & ~false], colour, _FILLED)
        draw_boxes(painter, boxes[rows & filled & false], colour, _FILLED_FALSE_ALARM)


def _recede_behind_parts(painter: QPainter, scene: Scene) -> None:
    if scene.layout and any(p.kind == "detection" for p, _ in scene.selected()):
        painter.setOpacity(painter.opacity() * 0.4)


def paint_parts(painter: QPainter, viewport: Viewport, scene: Scene) -> None:
    """Draw the parts of selected detections, faintly where their part type does not use them."""
    if scene.hypotheses is None or scene.layout is None:
        return
    for pick, row in scene.selected():
        if pick.kind == "detection":
            kind, parts = scene.types[row], viewport.boxes(scene.hypotheses.part_boxes[row])
            summed = scene.layout.membership[kind, scene.layout.parts]
            draw_boxes(painter, parts[~summed], TYPE_COLOURS[kind], _OTHER_PART)
            draw_boxes(painter, parts[summed], TYPE_COLOURS[kind], _SUMMED_PART)


def paint_selection(painter: QPainter, viewport: Viewport, scene: Scene) -> None:
    """Highlight and label the selected and hovered boxes."""
    selected = scene.selected()
    for pick, row in selected:
        _highlight(painter, viewport, scene, pick, row, strokes.SELECTED, len(selected) == 1)
    hover = None if scene.hover in scene.selection else scene.hover
    if hover and (hovered := scene.row(hover)) is not None:
        _highlight(painter, viewport, scene, hover, hovered, _HOVERED, True)


def _highlight(
    painter: QPainter,
    viewport: Viewport,
    scene: Scene,
    pick: Pick,
    row: int,
    stroke: Stroke,
    labelled: bool,
) -> None:
    box, name, colour = scene.table(pick).box[row], scene.name(pick, row), TRUTH_COLOUR
    if pick.kind == "detection":
        name, colour = f"{name} {scene.detections.score[row]:.2f}", TYPE_COLOURS[scene.types[row]]
    draw_boxes(painter, viewport.boxes(box[None]), colour, stroke)
    if labelled:
        text = " · ".join(filter(None, [name, scene.outcome(pick, row)]))
        draw_tag(painter, viewport, viewport.rect(box), text, colour)


STANDARD: tuple[Overlay, ...] = (paint_truth, paint_detections, paint_parts, paint_selection)


def paint_overlays(
    painter: QPainter, viewport: Viewport, scene: Scene, overlays: Iterable[Overlay]
) -> None:
    """Call the overlays in order, restoring the painter's state after each."""
    for overlay in overlays:
        painter.save()
        overlay(painter, viewport, scene)
        painter.restore()
