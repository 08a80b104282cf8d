"""Overlays for one hypothesis: its box, and its parts."""

from PySide6.QtGui import QColor, QPainter, QPen

from crowdview.core.arrays import Boxes
from crowdview.core.detections import Detections
from crowdview.detectors.layout import HIDDEN_FROM
from crowdview.diagnose.traces import hypothesis_name, used_blocks
from crowdview.draw.colours import TRUTH_COLOUR, TYPE_COLOURS
from crowdview.draw.scene import Viewport
from crowdview.draw.strokes import INK, SELECTED, Stroke, draw_boxes, draw_tag_under
from crowdview.methods.trace import Trace

HIDDEN_COLOUR = "#FF4D4D"
_VISIBLE_PART, _UNUSED_PART = Stroke(1, halo=0.3), Stroke(1, (2, 3), opacity=0.8, halo=0.2)
_WHOLE_BOX, _VISIBLE_BOX = Stroke(2, halo=0.3), Stroke(1, (4, 3), halo=0.5)


def paint_hypothesis(painter: QPainter, viewport: Viewport, trace: Trace, hypothesis: int) -> None:
    """Highlight a hypothesis. Its label goes underneath, clear of other labels."""
    row = trace.hypotheses.rows_of(hypothesis)
    colour, box = TYPE_COLOURS[trace.hypotheses.part_type[row]], trace.hypotheses.box[row]
    draw_boxes(painter, viewport.boxes(box[None]), colour, SELECTED)
    outcome = trace.verdict(hypothesis).outcome.label.lower()
    text = f"{hypothesis_name(trace, hypothesis)} · {outcome}"
    draw_tag_under(painter, viewport, viewport.rect(box), text, colour)


def paint_inspected(painter: QPainter, viewport: Viewport, trace: Trace, hypothesis: int) -> None:
    """Draw a hypothesis's parts, with its visible box or with lines from the parts' anchors."""
    hypotheses, row = trace.hypotheses, trace.hypotheses.rows_of(hypothesis)
    parts, colour = hypotheses.part_boxes[row], TYPE_COLOURS[hypotheses.part_type[row]]
    if hypotheses.has("visibility"):
        _paint_in_view(painter, viewport, hypotheses, row)
        return
    used = used_blocks(trace, hypothesis)[trace.inputs.layout.parts]
    draw_boxes(painter, viewport.boxes(parts[~used]), colour, _UNUSED_PART)
    draw_boxes(painter, viewport.boxes(parts[used]), colour, _VISIBLE_PART)
    if not hypotheses.has("part_moves"):
        return
    centres = parts[:, :2] + parts[:, 2:] / 2
    rests = centres - hypotheses.part_moves[row]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(TRUTH_COLOUR), 1.5))
    painter.setBrush(QColor(TRUTH_COLOUR))
    for rest, centre in zip(rests.tolist(), centres.tolist(), strict=True):
        painter.drawLine(viewport.point(*rest), viewport.point(*centre))
        painter.drawEllipse(viewport.point(*rest), 1.5, 1.5)


def draw_part_mark(painter: QPainter, viewport: Viewport, part: Boxes, *, visible: bool) -> None:
    """A white dot for a part that is in view, and a red cross for one that is hidden."""
    centre = viewport.rect(part).center()
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if visible:
        painter.setPen(QPen(INK, 1))
        painter.setBrush(QColor(TRUTH_COLOUR))
        painter.drawEllipse(centre, 3, 3)
    else:
        painter.translate(centre)
        for pen in (QPen(INK, 4), QPen(QColor(HIDDEN_COLOUR), 2)):
            painter.setPen(pen)
            painter.drawLine(-3, -3, 3, 3)
            painter.drawLine(-3, 3, 3, -3)
    painter.restore()


def _paint_in_view(painter: QPainter, viewport: Viewport, found: Detections, row: int) -> None:
    """The whole and the visible box, and a mark for each part."""
    colour = TYPE_COLOURS[found.part_type[row]]
    draw_boxes(painter, viewport.boxes(found.box[[row]]), colour, _WHOLE_BOX)
    draw_boxes(painter, viewport.boxes(found.visible_box[[row]]), TRUTH_COLOUR, _VISIBLE_BOX)
    for part, seen in zip(found.part_boxes[row], found.visibility[row].tolist(), strict=True):
        draw_part_mark(painter, viewport, part, visible=1 - seen < HIDDEN_FROM)
