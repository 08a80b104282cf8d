"""Overlays for editing: truth of every class, handles, and what is being drawn."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from crowdview.core.arrays import Boxes, Flags
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.draw import strokes
from crowdview.draw.colours import TRUTH_COLOUR
from crowdview.draw.overlays import paint_detections, paint_selection
from crowdview.draw.scene import Pick, Scene, Viewport
from crowdview.draw.strokes import INK, Stroke, draw_boxes, draw_tag, faded

_OTHER_CLASS_COLOUR = "#9FB0C3"
_REGION = Stroke(1, (4, 3), opacity=0.8, halo=0.2, fill=0.14)
_VISIBLE_PART = Stroke(1, (2, 2), halo=0.2, fill=0.15)
_HOVERED = Stroke(2, fill=0.12)
_GHOST = Stroke(1, (5, 4), halo=0.6, fill=0.1)
_HANDLE = 6
_ROOM_FOR_SIDE_HANDLES = 24


@dataclass(frozen=True, eq=False)
class EditableTruth:
    """One frame's truth for editing: boxes of every class, with their selection and locks."""

    rows: BoxTable
    classes: tuple[str, ...]
    selected: Flags
    locked: Flags
    ghosts: BoxTable
    """For each selected track with no box on this frame, its nearest one."""

    def name(self, row: int) -> str:
        rows = self.rows
        kind = "Region" if rows.region[row] else self.classes[rows.class_index[row]].capitalize()
        return kind if rows.track[row] == NO_TRACK else f"{kind} {rows.track[row]}"


def paint_faint_detections(painter: QPainter, viewport: Viewport, scene: Scene) -> None:
    """Draw detections faintly, as a backdrop to the truth."""
    painter.setOpacity(0.65)
    paint_detections(painter, viewport, scene)
    painter.setOpacity(1)
    paint_selection(painter, viewport, replace(scene, shows_truth=False))


def paint_editable_truth(
    painter: QPainter, viewport: Viewport, scene: Scene, truth: EditableTruth
) -> None:
    """Draw truth boxes by outcome, with handles on those that are selected."""
    rows, boxes = truth.rows, viewport.boxes(truth.rows.box)
    scored, missed, ignored = (
        np.isin(rows.id, ids)
        for ids in (scene.truth.id, scene.truth.id[scene.missed], scene.truth.id[scene.ignored])
    )
    # In a crowd, the box in hand must stand out.
    painter.setOpacity(0.6 if truth.selected.any() or len(truth.ghosts) else 1)
    draw_boxes(painter, boxes[~scored], _OTHER_CLASS_COLOUR, strokes.TRUTH)
    draw_boxes(painter, boxes[rows.region], TRUTH_COLOUR, _REGION)
    draw_boxes(painter, boxes[ignored & ~rows.region], TRUTH_COLOUR, strokes.IGNORED)
    draw_boxes(painter, boxes[scored & ~ignored & ~missed], TRUTH_COLOUR, strokes.TRUTH)
    draw_boxes(painter, boxes[missed & ~truth.selected], TRUTH_COLOUR, strokes.MISSED)
    _paint_occlusion_marks(painter, boxes[rows.occluded])

    painter.setOpacity(1)
    draw_boxes(painter, boxes[truth.selected & ~missed], TRUTH_COLOUR, strokes.SELECTED)
    draw_boxes(painter, boxes[truth.selected & missed], TRUTH_COLOUR, Stroke(2, (1, 1), halo=0.9))
    parts = rows.visible_box[truth.selected & ~np.isnan(rows.visible_box[:, 0])]
    draw_boxes(painter, viewport.boxes(parts), TRUTH_COLOUR, _VISIBLE_PART)
    draw_boxes(painter, viewport.boxes(truth.ghosts.box), TRUTH_COLOUR, _GHOST)
    free = truth.selected & ~truth.locked
    _paint_handles(painter, boxes[free & rows.keyframe], solid=True)
    _paint_handles(painter, boxes[free & ~rows.keyframe], solid=False)
    _paint_handles(painter, viewport.boxes(truth.ghosts.box), solid=False)


def paint_tags(
    painter: QPainter, viewport: Viewport, scene: Scene, truth: EditableTruth, every_id: bool
) -> None:
    """Label the hovered and selected boxes. With `every_id`, number all other tracks too."""
    rows = truth.rows

    def tag(box: Boxes, text: str) -> None:
        if viewport.shows(box):
            draw_tag(painter, viewport, viewport.rect(box).translated(0, -2), text, TRUTH_COLOUR)

    hovered = rows.id == (scene.hover.id if scene.hover and scene.hover.kind == "truth" else -1)
    draw_boxes(painter, viewport.boxes(rows.box[hovered & ~truth.selected]), TRUTH_COLOUR, _HOVERED)
    described = hovered | (truth.selected & (truth.selected.sum() == 1))
    numbered = (truth.selected | every_id) & ~described & (rows.track != NO_TRACK)
    for row in np.flatnonzero(numbered).tolist():
        tag(rows.box[row], str(rows.track[row]))
    for box, track in zip(truth.ghosts.box, truth.ghosts.track, strict=True):
        tag(box, f"{track} · not on this frame")
    for row in np.flatnonzero(described).tolist():
        pick = Pick("truth", int(rows.id[row]))
        outcome = "" if (place := scene.row(pick)) is None else scene.outcome(pick, place)
        flags = ("occluded" * int(rows.occluded[row]), "locked" * int(truth.locked[row]))
        tag(rows.box[row], " · ".join(filter(None, [truth.name(row), *flags, outcome])))


def paint_crosshair(painter: QPainter, viewport: Viewport, at: tuple[float, float]) -> None:
    x, y = viewport.point(*at).toPoint().toTuple()
    lines = [QLineF(x, 0, x, viewport.height), QLineF(0, y, viewport.width, y)]
    for pen in (QPen(faded(INK, 0.3), 3), QPen(faded(TRUTH_COLOUR, 0.8), 1)):
        painter.setPen(pen)
        painter.drawLines(lines)


def paint_rubber_band(painter: QPainter, viewport: Viewport, box: Boxes) -> None:
    """Draw the rectangle that is being dragged out."""
    draw_boxes(painter, viewport.boxes(box[None]), TRUTH_COLOUR, _GHOST)


def _paint_handles(painter: QPainter, boxes: Boxes, *, solid: bool) -> None:
    """Draw resize handles: solid on a keyframe, and hollow elsewhere."""
    white = QColor(TRUTH_COLOUR)
    painter.setPen(INK if solid else white)
    painter.setBrush(white if solid else INK)
    for left, top, width, height in boxes.tolist():
        across, down = (
            (0, 0.5, 1) if side > _ROOM_FOR_SIDE_HANDLES else (0, 1) for side in (width, height)
        )
        for x, y in ((x, y) for x in across for y in down if (x, y) != (0.5, 0.5)):
            corner = round(left + x * width - _HANDLE / 2), round(top + y * height - _HANDLE / 2)
            painter.drawRect(QRectF(*corner, _HANDLE - 1, _HANDLE - 1))


def _paint_occlusion_marks(painter: QPainter, boxes: Boxes) -> None:
    """A filled corner, since line style already tells the outcome."""
    painter.setPen(faded(INK, 0.5))
    painter.setBrush(QColor(TRUTH_COLOUR))
    for left, top, width, _ in boxes.tolist():
        right, side = left + width, min(13, width / 2)
        corners = ((right - side, top), (right, top), (right, top + side))
        painter.drawPolygon([QPointF(*corner) for corner in corners])
