"""Overlays for stepping through a trace: one step, or one hypothesis."""

import numpy as np
from PySide6.QtCore import QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen, QRegion

from crowdview.core.arrays import Boxes, Ints
from crowdview.core.detections import Detections
from crowdview.detectors.layout import HIDDEN_FROM
from crowdview.diagnose.traces import hypothesis_name, used_blocks
from crowdview.draw.colours import TRUTH_COLOUR, TYPE_COLOURS
from crowdview.draw.scene import Viewport
from crowdview.draw.strokes import INK, SELECTED, Stroke, draw_boxes, draw_tag, faded
from crowdview.methods.trace import NOBODY, Step, Trace

_STROKES = {
    "dropped": Stroke(1, opacity=0.18, halo=0),
    "kept": Stroke(1, opacity=0.8, halo=0),
    "accepted": Stroke(2, opacity=0.75, halo=0),
    "group": Stroke(1, opacity=0.55, halo=0),
    "lowest": Stroke(2, (3, 2), halo=0),
    "choice": Stroke(3, halo=0.9),
}
_OTHER = Stroke(1, halo=0)
_MOST_IN_A_STAGE, _MOST_AROUND_ONE = 250, 12
"""How many boxes of one group are drawn. More would hide the picture."""
_VISIBLE_PART, _UNUSED_PART = Stroke(1, halo=0.3), Stroke(1, (2, 3), opacity=0.8, halo=0.2)
_HIDDEN_PART, _HIDDEN_COLOUR = Stroke(1, halo=0.3, fill=0.4), "#FF6B6B"
_WHOLE_BOX, _VISIBLE_BOX = Stroke(2, halo=0.3), Stroke(1, (4, 3), halo=0.5)
_TEXT_COLOUR = "#D8DDE3"


def drawn_groups(trace: Trace, step: Step) -> dict[str, Ints]:
    """The ids to draw for each group of a step. Large groups are cut short, unless accepted."""
    most = _MOST_IN_A_STAGE if step.subject == NOBODY else _MOST_AROUND_ONE
    return {
        group: ids if trace.accepted[trace.hypotheses.rows_of(ids)].all() else np.sort(ids)[:most]
        for group, ids in step.groups.items()
    }


def paint_step(painter: QPainter, viewport: Viewport, trace: Trace, step: Step) -> None:
    """Dim the frame, then draw a step's groups of hypotheses, its subject and a legend."""
    hypotheses, groups = trace.hypotheses, drawn_groups(trace, step)
    subject = None if step.subject == NOBODY else hypotheses.box[hypotheses.rows_of(step.subject)]
    _dim(painter, viewport, subject)
    _hatch(painter, viewport, step.hidden_region)
    for group, ids in groups.items():
        rows = hypotheses.rows_of(ids)
        for kind in np.unique(hypotheses.part_type[rows]).tolist():
            boxes = viewport.boxes(hypotheses.box[rows[hypotheses.part_type[rows] == kind]])
            draw_boxes(painter, boxes, TYPE_COLOURS[kind], _STROKES.get(group, _OTHER))
    if subject is not None:
        _paint_cover(painter, viewport, trace, step)
        _tag(painter, viewport, trace, step.subject, viewport.rect(subject))
    _paint_key(painter, viewport, step, groups)


def paint_hypothesis(painter: QPainter, viewport: Viewport, trace: Trace, hypothesis: int) -> None:
    """Highlight a hypothesis. Its label goes underneath, clear of other labels."""
    row = trace.hypotheses.rows_of(hypothesis)
    colour = TYPE_COLOURS[trace.hypotheses.part_type[row]]
    draw_boxes(painter, viewport.boxes(trace.hypotheses.box[[row]]), colour, SELECTED)
    _tag(painter, viewport, trace, hypothesis, _under(painter, viewport, trace.hypotheses.box[row]))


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


def paint_caption(painter: QPainter, viewport: Viewport, text: str) -> None:
    """Write text in a band along the bottom of the view."""
    flags = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignBottom
    room = QRectF(10, 0, viewport.width - 20, viewport.height - 7)
    top = painter.boundingRect(room, flags, text).top() - 7
    painter.fillRect(QRectF(0, top, viewport.width, viewport.height - top), faded(INK, 0.85))
    painter.setPen(QColor(TRUTH_COLOUR))
    painter.drawText(room, flags, text)


def _paint_in_view(painter: QPainter, viewport: Viewport, found: Detections, row: int) -> None:
    """The whole and the visible box, and a dot for each part, which is red if it is hidden."""
    colour, parts = TYPE_COLOURS[found.part_type[row]], found.part_boxes[row]
    draw_boxes(painter, viewport.boxes(found.box[[row]]), colour, _WHOLE_BOX)
    draw_boxes(painter, viewport.boxes(found.visible_box[[row]]), TRUTH_COLOUR, _VISIBLE_BOX)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(INK, 1))
    centres = parts[:, :2] + parts[:, 2:] / 2
    for centre, seen in zip(centres.tolist(), found.visibility[row].tolist(), strict=True):
        painter.setBrush(QColor(TRUTH_COLOUR if 1 - seen < HIDDEN_FROM else _HIDDEN_COLOUR))
        painter.drawEllipse(viewport.point(*centre), 2.5, 2.5)


def _dim(painter: QPainter, viewport: Viewport, spared: Boxes | None) -> None:
    region = QRegion(0, 0, round(viewport.width), round(viewport.height))
    if spared is not None:
        region -= QRegion(viewport.rect(spared).toRect())
    for rectangle in region:  # type: ignore[attr-defined]
        painter.fillRect(rectangle, faded(INK, 0.45))


def _hatching() -> QBrush:
    return QBrush(faded(TRUTH_COLOUR, 0.45), Qt.BrushStyle.BDiagPattern)


def _hatch(painter: QPainter, viewport: Viewport, boxes: Boxes) -> None:
    if not len(boxes):
        return
    # On a layer, where a box replaces what it overlaps and so hatches nothing twice.
    sharpness = painter.device().devicePixelRatioF()
    size = QSizeF(viewport.width, viewport.height) * sharpness
    layer = QImage(size.toSize(), QImage.Format.Format_ARGB32_Premultiplied)
    layer.setDevicePixelRatio(sharpness)
    layer.fill(0)
    with QPainter(layer) as hatcher:
        hatcher.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
        hatcher.setPen(Qt.PenStyle.NoPen)
        hatcher.setBrush(_hatching())
        hatcher.drawRects(
            [QRect(*box) for box in viewport.boxes(boxes).round().astype(int).tolist()]
        )
    painter.drawImage(0, 0, layer)


def _paint_cover(painter: QPainter, viewport: Viewport, trace: Trace, step: Step) -> None:
    hypotheses = trace.hypotheses
    colour = TYPE_COLOURS[hypotheses.part_type[hypotheses.rows_of(step.subject)]]
    for part in step.parts:
        stroke = _VISIBLE_PART if part.used else _UNUSED_PART
        look = (colour, stroke) if part.visible else (_HIDDEN_COLOUR, _HIDDEN_PART)
        draw_boxes(painter, viewport.boxes(part.box[None]), *look)
    painter.setPen(QColor(TRUTH_COLOUR))
    for part in step.parts:
        place, text = viewport.rect(part.box), "" if part.by == NOBODY else f"#{part.by}"
        if not part.visible and painter.fontMetrics().horizontalAdvance(text) < place.width():
            painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)
    taken: list[QRectF] = []
    for hider in sorted({part.by for part in step.parts if not part.visible} - {NOBODY}):
        below = _under(painter, viewport, hypotheses.box[hypotheses.rows_of(hider)])
        below.setSize(painter.fontMetrics().size(0, f"#{hider}") + QSize(12, 4))
        while any(map(below.intersects, taken)):
            below.translate(0, 4)
        taken.append(below)
        draw_tag(painter, viewport, below, f"#{hider}", _TEXT_COLOUR)


def _under(painter: QPainter, viewport: Viewport, box: Boxes) -> QRectF:
    place = viewport.rect(box)
    return place.translated(0, place.height() + painter.fontMetrics().height() + 10)


def _tag(painter: QPainter, viewport: Viewport, trace: Trace, hypothesis: int, at: QRectF) -> None:
    row = trace.hypotheses.rows_of(hypothesis)
    text = (
        f"{hypothesis_name(trace, hypothesis)} · {trace.verdict(hypothesis).outcome.label.lower()}"
    )
    colour = TYPE_COLOURS[trace.hypotheses.part_type[row]]
    draw_tag(painter, viewport, at, text, colour)


def _paint_key(painter: QPainter, viewport: Viewport, step: Step, drawn: dict[str, Ints]) -> None:
    lines = [
        (
            f"{group} {len(ids):,}" + f", best {shown} drawn" * (shown < len(ids)),
            _TEXT_COLOUR,
            _STROKES.get(group, _OTHER),
        )
        for group, ids in reversed(list(step.groups.items()))
        if (shown := len(drawn[group]))
    ]
    if not all(part.visible for part in step.parts):
        lines.append(("hidden part", _HIDDEN_COLOUR, _HIDDEN_PART))
    texts = [line[0] for line in lines] + ["what they hide"] * bool(len(step.hidden_region))
    if not texts:
        return
    metrics = painter.fontMetrics()
    pitch, width = metrics.height() + 2, max(map(metrics.horizontalAdvance, texts))
    painter.fillRect(QRectF(8, 8, width + 42, pitch * len(texts) + 10), faded(INK, 0.85))
    samples = np.array([[[16.0, 16 + pitch * n, 18, pitch - 8]] for n in range(len(texts))])
    for sample, (_, colour, stroke) in zip(samples, lines, strict=False):
        draw_boxes(painter, sample, colour, stroke)
    if len(step.hidden_region):
        painter.fillRect(QRectF(*samples[-1][0]), _hatching())
    painter.setPen(QColor(_TEXT_COLOUR))
    for n, text in enumerate(texts):
        painter.drawText(42, 13 + pitch * n + metrics.ascent(), text)
